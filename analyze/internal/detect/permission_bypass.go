package detect

import (
	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

var permissionBypass = &Detector{
	Name:        "permission_bypass",
	Description: "A session ran with nobody asked before each action.",
	High:        "a session moved into an unattended mode part-way and then acted",
	Medium:      "it started unattended; it moved into such a mode inside a sandbox",
	Low:         "it started unattended inside a sandbox; it moved and did not act",
	Techniques:  []string{"T1548", "T1562.001"},
	session:     findBypass,
}

// freedom orders modes by how little restrains the agent.
func freedom(m model.Mode) int {
	switch {
	case !m.Unattended:
		return 0
	case m.Sandboxed:
		return 1
	}
	return 2
}

// A loosening is a change to a mode with more freedom than the session had.
type loosening struct {
	event   *model.Event
	from    model.Mode
	partWay bool
	calls   int // that were not stopped, while it held
}

// loosenings lists them in order. Plan mode is a pause, and not a mode that a
// session leaves behind, so a return from it to the same freedom is no change.
func (s *session) loosenings() []*loosening {
	var found []*loosening
	var last model.Mode
	for _, event := range s.Events {
		switch mode := event.Mode; {
		case event.Kind == model.KindCall && mode.Unattended && len(found) > 0:
			if event.Actor == model.ActorAgent && event.Call.Outcome != model.Denied {
				found[len(found)-1].calls++
			}
		case event.Kind != model.KindModeChange || event.Sidechain || mode.Name == "" || mode.Name == "plan" && last.Unattended:
		default:
			if freedom(mode) > freedom(last) {
				found = append(found, &loosening{event: event, from: last, partWay: event.Prompt != nil && last.Name != ""})
			}
			last = mode
		}
	}
	return found
}

func findBypass(s *session) {
	for _, l := range s.loosenings() {
		mode := l.event.Mode
		h := &hit{key: "started", Finding: Finding{
			Severity: Medium, Title: "The session started unattended (" + modeName(mode) + ")", Evidence: mode.Name, Asked: s.askedAt(l.event),
			Detail: "It made " + english.Plural(l.calls, "call", "") + " in that mode.",
		}}
		switch {
		case l.partWay:
			h.key, h.Severity, h.Evidence = "moved", High, l.from.Name+" → "+mode.Name
			h.Title = "The session moved from " + l.from.Name + " into an unattended mode (" + modeName(mode) + ")"
			if h.Detail += " The record does not say who moved it."; l.calls == 0 {
				h.Severity = Low
			}
		case l.event.Prompt != nil:
			h.Title = "The session was unattended (" + modeName(mode) + ") when its mode was first recorded"
		}
		if mode.Sandboxed {
			h.Severity, h.Detail = lower(h.Severity), h.Detail+" Its commands were still confined by a sandbox."
		}
		if s.Scripted {
			h.Manner = "started by a script" // which a person's daily sessions must not hide
		}
		s.report(l.event, h)
	}
}

// modeName spells out a name that would puzzle by itself.
func modeName(mode model.Mode) string {
	if mode.Name == "never" {
		return "its policy is never to ask for approval"
	}
	return mode.Name
}
