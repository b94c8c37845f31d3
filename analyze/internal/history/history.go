// Package history compares the clients' prompt histories with their transcripts.
package history

import (
	"regexp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/analyze/output"
)

// Prompts are those of every prompt history in a case. It is safe on many goroutines.
type Prompts struct {
	bySession map[output.SessionKey][]*model.HistoryPrompt
	byText    map[uint64][]*model.HistoryPrompt // those that name no session
}

// New sorts prompts by their sessions.
func New(prompts []*model.HistoryPrompt) *Prompts {
	p := &Prompts{
		bySession: map[output.SessionKey][]*model.HistoryPrompt{},
		byText:    map[uint64][]*model.HistoryPrompt{},
	}
	for _, prompt := range prompts {
		if prompt.SessionID == "" {
			text := textHash(prompt.Source, prompt.Agent, prompt.Text)
			p.byText[text] = append(p.byText[text], prompt)
		} else if !prompt.Indexed {
			session := SessionOf(prompt)
			p.bySession[session] = append(p.bySession[session], prompt)
		}
	}
	return p
}

// SessionOf returns the session that a prompt names.
func SessionOf(prompt *model.HistoryPrompt) output.SessionKey {
	return output.SessionKey{Home: prompt.Source, Agent: prompt.Agent, ID: prompt.SessionID}
}

// OfSession returns the prompts that name a session.
func (p *Prompts) OfSession(session output.SessionKey) []*model.HistoryPrompt {
	return p.bySession[session]
}

func textHash(source, agent, text string) uint64 {
	return transcript.Hash(source, agent, strings.TrimSpace(text))
}

// A Match says which prompts a transcript has too. It is plain data, and holds for
// as long as the prompts that name the session stay the same.
type Match struct {
	Named []int    // places in OfSession
	Typed []uint64 // hashes of all that was typed, for the prompts that name no session
}

// Found returns the prompts of a match.
func (p *Prompts) Found(session output.SessionKey, match Match) (found []*model.HistoryPrompt) {
	named := p.bySession[session]
	for _, i := range match.Named {
		if i < len(named) {
			found = append(found, named[i])
		}
	}
	for _, text := range match.Typed {
		found = append(found, p.byText[text]...)
	}
	return found
}

// placeholder is what a history shows in place of something pasted.
var placeholder = regexp.MustCompile(`\[(?:Pasted|Image|\.\.\.Truncated)[^\]]*\]`)

// Match compares a transcript with the history. It also returns the prompts that the transcript has lost.
func (p *Prompts) Match(s *model.Session) (match Match, lost []*model.HistoryPrompt) {
	if len(s.Events) > 0 && s.Events[0].Sidechain {
		return Match{}, nil
	}
	texts := typedTexts(s)
	typed := map[string]bool{}
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if !typed[text] {
			typed[text] = true
			match.Typed = append(match.Typed, textHash(s.Source, s.Agent, text))
		}
	}
	named := p.bySession[output.SessionKey{Home: s.Source, Agent: s.Agent, ID: s.ID}]
	if len(named) == 0 {
		return match, nil
	}
	all := strings.Join(texts, "\n")
	lacks := func(part string) bool { return !strings.Contains(all, strings.TrimSpace(part)) }
	for i, prompt := range named {
		text := strings.TrimSpace(strings.TrimPrefix(prompt.Text, "!"))
		switch {
		case typed[text] || !slices.ContainsFunc(placeholder.Split(text, -1), lacks):
			match.Named = append(match.Named, i)
		case !s.Earlier && !forClient(prompt.Text):
			lost = append(lost, prompt)
		}
	}
	return match, lost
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
