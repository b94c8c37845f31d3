package transcript

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A Backup is a transcript's word on a file that the client may have backed up.
type Backup struct {
	Path string    // absolute
	Name string    // of the backup, where the transcript gives it
	Time time.Time // when that backup was made
}

// A Builder gathers the events of one session.
type Builder struct {
	*model.Session
	// Lineage is set by a client that copies calls into a fork under new times. It
	// is the session in which they were first made.
	Lineage string

	reader  *Reader
	uses    map[string]int // how many calls have had each ID or place
	seen    map[uint64]*model.Event
	calls   map[string]*model.Call
	spilled map[*model.File]bool
	mode    model.Mode
}

// NewSession starts the session whose main file is f.
func (r *Reader) NewSession(f *model.File, causality model.Causality) *Builder {
	return &Builder{
		Session: &model.Session{Agent: r.Agent, Source: f.Source, Causality: causality, Cite: f.Cite()},
		reader:  r,
		uses:    map[string]int{},
		seen:    map[uint64]*model.Event{},
		calls:   map[string]*model.Call{},
		spilled: map[*model.File]bool{},
	}
}

// Count records that the files hold a session with this ID.
func (b *Builder) Count(id string) {
	if id != "" && !slices.Contains(b.IDs[max(0, len(b.IDs)-8):], id) {
		b.IDs = append(b.IDs, id)
	}
}

// Add appends e under the current mode. If the session has that event already,
// Add returns the first instead, with e's citation among its repeats.
func (b *Builder) Add(e model.Event) *model.Event {
	e.Fingerprint = fingerprint(b.reader.Key, &e)
	if e.ID != "" || e.Call != nil {
		if first := b.seen[e.Fingerprint]; first != nil {
			if first.Cite != e.Cite {
				first.Repeats = append(first.Repeats, e.Cite)
			}
			first.Salvaged = first.Salvaged && e.Salvaged
			return first
		}
	}
	added := new(e)
	added.Mode = b.mode
	b.seen[e.Fingerprint] = added
	b.Events = append(b.Events, added)
	return added
}

// fingerprint covers an event's content as well as its ID, so that reusing an ID hides nothing.
func fingerprint(key HashKey, e *model.Event) uint64 {
	id := e.ID
	if id == "" && e.Call == nil {
		// Its time stands in for an ID, since a line's number changes when an earlier one is cut.
		place := int64(e.Cite.Line)
		if !e.Time.IsZero() {
			place = e.Time.UnixNano()
		}
		id = e.SessionID + e.AgentID + strconv.FormatInt(place, 36)
	}
	switch e.Kind {
	case model.KindCall:
		return key.Hash(string(e.Kind), e.Call.Key, e.Call.Tool, e.Call.Input)
	case model.KindResult:
		return key.Hash(string(e.Kind), e.Call.Key, e.Call.Output)
	case model.KindHookRun:
		return key.Hash(string(e.Kind), id, e.Hook.Command, e.Hook.Output)
	case model.KindWithdrawal:
		return key.Hash(string(e.Kind), id, string(e.Withdrawal.Kind))
	}
	return key.Hash(string(e.Kind), id, e.Text)
}

// Prompt adds text that came into the conversation.
func (b *Builder) Prompt(e model.Event, origin model.Origin, text string) *model.Event {
	e.Kind, e.Text = model.KindPrompt, text
	Attribute(&e, origin)
	return b.Add(e)
}

// Attribute says where a prompt came from.
func Attribute(prompt *model.Event, origin model.Origin) {
	prompt.Origin, prompt.Actor = origin, model.ActorClient
	if prompt.Human() {
		prompt.Actor = model.ActorUser
	} else if origin == model.OriginDelegation {
		prompt.Actor = model.ActorAgent
	}
}

// Message adds what the agent or the client said.
func (b *Builder) Message(e model.Event, actor model.Actor, text string) *model.Event {
	e.Kind, e.Actor, e.Text = model.KindMessage, actor, text
	return b.Add(e)
}

// Withdraw adds a withdrawal.
func (b *Builder) Withdraw(e model.Event, withdrawal model.Withdrawal) *model.Event {
	e.Kind, e.Actor, e.Withdrawal = model.KindWithdrawal, model.ActorClient, &withdrawal
	return b.Add(e)
}

// Mode returns the mode in force.
func (b *Builder) Mode() model.Mode { return b.mode }

// Assume puts a mode in force with no event.
func (b *Builder) Assume(mode model.Mode) { b.mode = mode }

// State puts in force the mode that e states. It returns the change, or nil if it is none.
func (b *Builder) State(e model.Event, mode model.Mode) *model.Event {
	if mode == b.mode {
		return nil
	}
	b.mode = mode
	e.Kind, e.Actor = model.KindModeChange, model.ActorClient
	return b.Add(e)
}

// Finish completes the session and emits it. Events must by now be in their final order.
func (b *Builder) Finish() {
	var prompt *model.Event // the newest so far
	for i, e := range b.Events {
		e.Index = i
		if e.SessionID == "" {
			e.SessionID = b.ID
		}
		if e.Recovered.Origin == "" {
			e.Recovered = b.Recovered
		}
		switch {
		case e.Human():
			e.Prompt, prompt = e, e
		case e.Parent != nil:
			e.Prompt = e.Parent.Prompt
		case !e.Sidechain || b.Causality == model.Ordered:
			e.Prompt = prompt
		}
		if e.Kind == model.KindResult && e.Call.SpillPath != "" {
			b.readSpill(e)
		}
		b.widen(e)
	}
	b.Home = HomeOf(b.Cwd)
	b.reader.Emit(b.Session)
}

// widen makes the session's span and folders take in e.
func (b *Builder) widen(e *model.Event) {
	if b.Cwd == "" {
		b.Cwd = e.Cwd
	}
	if e.Time.IsZero() {
		return
	}
	if b.Start.IsZero() || e.Time.Before(b.Start) {
		b.Start = e.Time
	}
	if e.Time.After(b.End) {
		b.End = e.Time
	}
}

func (b *Builder) readSpill(e *model.Event) {
	f := b.reader.Files.Find(b.Source, e.Call.SpillPath)
	if f == nil {
		b.reader.Gap(model.GapMissing, e.Cite, errors.New("the case lacks the output that was saved to "+e.Call.SpillPath))
		return
	}
	if b.spilled[f] { // no client reuses one, and reading it for every call would have no bound
		return
	}
	b.spilled[f] = true
	text, err := f.Text()
	if err != nil {
		b.reader.Gap(model.GapDamaged, f.Cite(), err)
		return
	}
	e.Call.Spill, e.Call.SpillCite = text, f.Cite()
}

// HomeOf returns the home folder that path lies in, or "".
func HomeOf(path string) string {
	parts := strings.SplitN(strings.ReplaceAll(path, `\`, "/"), "/", 4)
	switch {
	case len(parts) > 1 && parts[0] == "" && parts[1] == "root":
		return "/root"
	case len(parts) > 2 && (parts[1] == "home" || strings.EqualFold(parts[1], "Users")):
		return path[:len(parts[0])+len(parts[1])+len(parts[2])+2]
	}
	return ""
}
