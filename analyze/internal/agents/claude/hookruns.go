package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// hookRuns joins the several records that a client may write for one run.
type hookRuns struct {
	byRun  map[[3]string]*model.HookRun // by tool use, event and command
	events []*model.Event
	goals  []string
}

func hookOf(v *record.Value) model.HookRun {
	return model.HookRun{Event: v.Get("hookEvent").Str(), Name: v.Get("hookName").Str(), Command: v.Get("command").Str()}
}

// hookRun adds a run, or completes the one that an earlier record began.
func (s *session) hookRun(toolUse string, run model.HookRun) {
	key := [3]string{toolUse, run.Event, run.Command}
	if begun := s.hooks.byRun[key]; begun != nil && toolUse != "" && run.Command != "" {
		begun.Failed = begun.Failed || run.Failed
		begun.Stopped = begun.Stopped || run.Stopped
		begun.Output = cmp.Or(run.Output, begun.Output)
		begun.Context = cmp.Or(run.Context, begun.Context)
		return
	}
	if run.Command == "callback" {
		run.Command = ""
	}
	e := s.next
	e.Kind = model.KindHookRun
	e.Actor = model.ActorClient
	e.Hook = &run
	added := s.chain(s.Add(e))
	if s.hooks.byRun == nil {
		s.hooks.byRun = map[[3]string]*model.HookRun{}
	}
	s.hooks.byRun[key] = added.Hook
	s.hooks.events = append(s.hooks.events, added)
}

func (s *session) readHookAttachment(kind string, a *record.Value) {
	run, content := hookOf(a), strings.Join(a.Get("content").Strings(), "\n")
	run.Output = cmp.Or(a.Get("stderr").Str(), a.Get("stdout").Str())
	switch kind {
	case "hook_success":
		run.Context = content
	case "hook_additional_context":
		run.Context = content
		if source := s.hooks.sourceOfContext(run.Event); source != nil {
			source.Context = content
			return
		}
	case "hook_blocking_error":
		run.Failed = true
		run.Output = a.Get("blockingError", "blockingError").Str()
		run.Command = cmp.Or(run.Command, a.Get("blockingError", "command").Str())
	case "hook_stopped_continuation":
		run.Stopped = true
		run.Output = a.Get("message").Str()
	case "hook_non_blocking_error", "hook_error_during_execution":
		run.Failed = true
		run.Output = cmp.Or(run.Output, content)
	default:
		run.Output = cmp.Or(run.Output, content)
	}
	s.hookRun(a.Get("toolUseID").Str(), run)
}

// sourceOfContext finds, among the last few runs, the one that printed context for an event.
func (h *hookRuns) sourceOfContext(event string) *model.HookRun {
	for _, e := range slices.Backward(h.events[max(0, len(h.events)-8):]) {
		if e.Hook.Event == event && e.Hook.Context == "" && strings.Contains(e.Hook.Output, "additionalContext") {
			return e.Hook
		}
	}
	return nil
}

// readStopHooks reads a summary, which gives one outcome for all the hooks that ran.
func (s *session) readStopHooks(summary *record.Value) {
	failures := summary.Get("hookErrors").Strings()
	outcome := model.HookRun{
		Event: "Stop", Failed: len(failures) > 0, Stopped: summary.Get("preventedContinuation").True(),
		Output:  strings.TrimSpace(strings.Join(append(failures, summary.Get("stopReason").Str()), "\n")),
		Context: strings.Join(summary.Get("hookAdditionalContext").Strings(), "\n"),
	}
	if s.next.Sidechain {
		outcome.Event = "SubagentStop"
	}
	var commands []string
	for info := range summary.Get("hookInfos").All() {
		commands = append(commands, info.Get("command").Str())
	}
	toolUse, placed := summary.Get("toolUseID").Str(), false
	for _, command := range commands {
		run := model.HookRun{Event: outcome.Event}
		if len(commands) == 1 || !placed && strings.Contains(outcome.Output, "["+command+"]") {
			run, placed = outcome, true
		}
		run.Command = command
		s.hookRun(toolUse, run)
	}
	if !placed && outcome != (model.HookRun{Event: outcome.Event}) {
		s.hookRun(toolUse, outcome) // the record does not say which of them it was
	}
}

var unbold = strings.NewReplacer("\x1b[1m", "", "\x1b[22m", "")

// readHookText reads the oldest shape: "PostToolUse:Edit [command] completed successfully: output".
func (s *session) readHookText(text string) {
	name, rest, found := strings.Cut(unbold.Replace(text), " [")
	if !found || strings.ContainsAny(name, " \n") {
		return
	}
	end, failed := len(rest), false
	for _, ending := range []string{"] completed", "] failed", "] cancelled"} {
		if i := strings.Index(rest[:end], ending); i >= 0 {
			end = i
			failed = ending == "] failed"
		}
	}
	if end < len(rest) {
		event, _, _ := strings.Cut(name, ":")
		s.hookRun("", model.HookRun{Event: event, Name: name, Command: rest[:end], Failed: failed, Output: rest[end+2:]})
	}
}

// dropGoals removes the runs of /goal, which the client records as a stop hook.
func (h *hookRuns) dropGoals() {
	goals := map[string]bool{}
	for _, goal := range h.goals {
		goals[goal] = goal != ""
	}
	for _, e := range h.events {
		if e.Hook != nil && goals[e.Hook.Command] {
			e.Kind = model.KindLink
			e.Hook = nil
		}
	}
}
