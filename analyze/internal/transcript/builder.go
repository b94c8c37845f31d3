package transcript

import (
	"cmp"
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
	untimed map[uint64]int // how many events with no ID and no time have had each content
	seen    map[uint64]*model.Event
	calls   map[string]*model.Call
	spilled map[*model.File]bool
	mode    model.Mode

	recoveries map[model.Citation]model.Recovery // of the deleted rows that events may cite

	subagent, subagentType string // whose events these are, if the files hold a subagent's alone
}

// NewSession starts the session whose main file is f.
func (r *Reader) NewSession(f *model.File, causality model.Causality) *Builder {
	return &Builder{
		Session: &model.Session{Agent: r.Agent, Source: f.Source, Causality: causality, Cite: f.Cite(), Recovered: r.Recovered},
		reader:  r,
		uses:    map[string]int{},
		untimed: map[uint64]int{},
		seen:    map[uint64]*model.Event{},
		calls:   map[string]*model.Call{},
		spilled: map[*model.File]bool{},
	}
}

// Delegate says that the events to come are those of a subagent of the session.
func (b *Builder) Delegate(subagent, kind string) {
	b.reader.SubagentFiles++
	b.subagent = subagent
	b.subagentType = kind
}

// IsSubagent reports whether Delegate has been called.
func (b *Builder) IsSubagent() bool { return b.subagent != "" }

// Name gives the session its ID, and counts it.
func (b *Builder) Name(id string) {
	b.ID = id
	b.Count(id)
}

// Count records that the files hold a session with this ID. One that was recovered is not counted.
func (b *Builder) Count(id string) {
	if id != "" && b.Recovered.Origin == "" && !slices.Contains(b.IDs[max(0, len(b.IDs)-8):], id) {
		b.IDs = append(b.IDs, id)
	}
}

// Add appends e under the current mode. If the session has that event already,
// Add returns the first instead, with e's citation among its repeats.
func (b *Builder) Add(e model.Event) *model.Event {
	if b.IsSubagent() {
		e.Sidechain = true
		e.AgentID = b.subagent
		e.AgentType = cmp.Or(e.AgentType, b.subagentType)
	}
	e.Fingerprint = b.fingerprint(&e)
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
func (b *Builder) fingerprint(e *model.Event) uint64 {
	key, id := b.reader.Key, cmp.Or(e.Identity, e.ID)
	if id == "" && e.Call == nil {
		// Its time stands in for an ID, since a line's number changes when an earlier one is cut.
		place := e.Time.UnixNano()
		if e.Time.IsZero() {
			content := key.Hash(string(e.Kind), e.Text)
			b.untimed[content]++
			place = int64(b.untimed[content])
		}
		id = cmp.Or(e.SessionID, b.ID) + e.AgentID + strconv.FormatInt(place, 36)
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

// Prompt adds text that came into the conversation. What a subagent gets in the user's name is a task from its agent.
func (b *Builder) Prompt(e model.Event, origin model.Origin, text string) *model.Event {
	if origin == model.OriginHuman && b.IsSubagent() {
		origin = model.OriginDelegation
	}
	e.Kind = model.KindPrompt
	e.Text = text
	Attribute(&e, origin)
	return b.Add(e)
}

// Attribute says where a prompt came from.
func Attribute(prompt *model.Event, origin model.Origin) {
	prompt.Origin = origin
	prompt.Actor = model.ActorClient
	if prompt.Human() {
		prompt.Actor = model.ActorUser
	} else if origin == model.OriginDelegation {
		prompt.Actor = model.ActorAgent
	}
}

// Message adds what the agent or the client said.
func (b *Builder) Message(e model.Event, actor model.Actor, text string) *model.Event {
	e.Kind = model.KindMessage
	e.Actor = actor
	e.Text = text
	return b.Add(e)
}

// Withdraw adds a withdrawal.
func (b *Builder) Withdraw(e model.Event, withdrawal model.Withdrawal) *model.Event {
	e.Kind = model.KindWithdrawal
	e.Actor = model.ActorClient
	e.Withdrawal = &withdrawal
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
	e.Kind = model.KindModeChange
	e.Actor = model.ActorClient
	return b.Add(e)
}

// Finish completes the session and emits it. Events must by now be in their final order.
func (b *Builder) Finish() {
	if b.Recovered.Origin != "" && len(b.Events) == 0 {
		return // clients delete their empty sessions by themselves
	}
	var prompt *model.Event // the newest so far
	for i, e := range b.Events {
		e.Index = i
		if e.SessionID == "" {
			e.SessionID = b.ID
		}
		e.Recovered = cmp.Or(e.Recovered, b.recoveries[e.Cite], b.Recovered)
		if e.Kind == model.KindCall && e.Recovered.Origin != "" {
			e.Call.Uncounted = true
		}
		switch {
		case e.Human():
			e.Prompt = e
			prompt = e
		case e.Parent != nil:
			e.Prompt = e.Parent.Prompt
		case !e.Sidechain || b.Causality == model.Ordered:
			e.Prompt = prompt
		}
		if e.Kind == model.KindResult && e.Call.SpillPath != "" {
			b.readSpill(e)
		}
		b.Cwd = cmp.Or(b.Cwd, e.Cwd)
		b.Span(e.Time)
	}
	b.Home = HomeOf(b.Cwd)
	b.Unparsed = b.reader.Unparsed
	b.reader.Unparsed = nil
	b.reader.Emit(b.Session)
}

// SortByTime puts in order events that came from more than one source.
func (b *Builder) SortByTime() {
	slices.SortStableFunc(b.Events, func(x, y *model.Event) int { return x.Time.Compare(y.Time) })
}

// Span makes the session's start and end take in these times. A zero time is none.
func (b *Builder) Span(times ...time.Time) {
	for _, t := range times {
		if !t.IsZero() && (b.Start.IsZero() || t.Before(b.Start)) {
			b.Start = t
		}
		if t.After(b.End) {
			b.End = t
		}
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
	e.Call.Spill = text
	e.Call.SpillCite = f.Cite()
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
