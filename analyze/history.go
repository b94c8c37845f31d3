package analyze

import (
	"regexp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A historyIndex compares the clients' prompt histories with their transcripts.
type historyIndex struct {
	bySession map[sessionKey][]*model.HistoryPrompt
	byText    map[sessionKey][]*model.HistoryPrompt // those that name no session, with their text as the id
	found     map[*model.HistoryPrompt]bool
}

func indexHistory(prompts []*model.HistoryPrompt) historyIndex {
	index := historyIndex{
		bySession: map[sessionKey][]*model.HistoryPrompt{}, byText: map[sessionKey][]*model.HistoryPrompt{},
		found: map[*model.HistoryPrompt]bool{},
	}
	for _, p := range prompts {
		if key := (sessionKey{p.Source, p.Agent, p.SessionID}); p.SessionID == "" {
			key.id = strings.TrimSpace(p.Text)
			index.byText[key] = append(index.byText[key], p)
		} else if !p.Indexed {
			index.bySession[key] = append(index.bySession[key], p)
		}
	}
	return index
}

// placeholder is what a history shows in place of something pasted.
var placeholder = regexp.MustCompile(`\[(?:Pasted|Image|\.\.\.Truncated)[^\]]*\]`)

// match returns the history's prompts that s has too, and sets those that it lacks as s.LostPrompts.
func (h historyIndex) match(s *model.Session) (found []*model.HistoryPrompt) {
	recalled := h.bySession[keyOf(s)]
	if len(recalled) == 0 && len(h.byText) == 0 || len(s.Events) > 0 && s.Events[0].Sidechain {
		return nil
	}
	texts, exact := typedTexts(s), map[string]bool{}
	for _, text := range texts {
		if text = strings.TrimSpace(text); !exact[text] {
			exact[text] = true
			found = append(found, h.byText[sessionKey{s.Source, s.Agent, text}]...)
		}
	}
	all := strings.Join(texts, "\n")
	lacks := func(part string) bool { return !strings.Contains(all, strings.TrimSpace(part)) }
	for _, p := range recalled {
		text := strings.TrimSpace(strings.TrimPrefix(p.Text, "!"))
		switch {
		case exact[text] || !slices.ContainsFunc(placeholder.Split(text, -1), lacks):
			found = append(found, p)
		case !s.Earlier && !forClient(p.Text):
			s.LostPrompts = append(s.LostPrompts, p)
		}
	}
	return found
}

// forClient reports whether a prompt is one that the client may act on without recording it.
func forClient(text string) bool {
	text = strings.TrimSpace(text)
	return strings.IndexAny(text, "/!#") == 0 || text == "exit" || text == "quit"
}

func typedTexts(s *model.Session) []string {
	texts := slices.Clone(s.Queued)
	for _, e := range s.Events {
		if e.Kind == model.KindPrompt && !e.Sidechain && e.Origin != model.OriginAttachment {
			texts = append(texts, e.Text)
		} else if e.Kind == model.KindCall && e.Actor == model.ActorUser {
			texts = append(texts, e.Call.Input)
		}
	}
	return texts
}

// settleHistory says of each prompt whether its transcript is in the case.
func (a *analysis) settleHistory() {
	a.host.History = slices.DeleteFunc(a.host.History, func(p *model.HistoryPrompt) bool {
		key := sessionKey{p.Source, p.Agent, p.SessionID}
		_, named := a.totals.present[key]
		p.InTranscript = a.history.found[p]
		p.TranscriptPresent = named || p.InTranscript
		return p.Indexed && (named || a.history.bySession[key] != nil || a.totals.threads.spawned[key])
	})
}
