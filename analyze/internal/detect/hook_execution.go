package detect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

var hookExecution = &Detector{
	Name:        "hook_execution",
	Description: "A transcript records that a hook ran.",
	High:        "a hook ran that no collected version of any file declares; a hook stopped the agent from continuing",
	Medium:      "a hook failed, or fed context to the model; an undeclared run over 7 days old of a harmless command inside the project",
	Techniques:  []string{"T1546", "T1070"},
	session:     findHookRuns,
	complete:    excuseOldRun,
}

// declaredHooks holds every text under which a declared hook's run may be recorded.
type declaredHooks map[string][]*model.Declared

func declaredHooksOf(host *model.Host) declaredHooks {
	declared := declaredHooks{}
	for _, hook := range host.Hooks {
		texts := []string{hook.Command, handlerText(hook), hook.StatusMessage}
		if hook.Plugin != nil {
			texts = append(texts, strings.ReplaceAll(hook.Command, "${CLAUDE_PLUGIN_ROOT}", hook.Plugin.Root))
		}
		for _, text := range texts {
			declared[strings.TrimSpace(text)] = append(declared[strings.TrimSpace(text)], &hook.Declared)
		}
	}
	return declared
}

func findHookRuns(s *session) {
	record, nth := "", 0
	undeclared := map[string]*hit{} // judged once for each command
	for _, event := range s.Events {
		run := event.Hook
		if event.Kind != model.KindHookRun {
			continue
		}
		if nth++; recordOf(event) != record { // one record may hold several runs
			record, nth = recordOf(event), 0
		}
		t := Tally{Record: s.recordHash("hook"+strconv.Itoa(nth), event), Counters: hookRun}
		switch {
		case run.Command == "":
			t.Counters |= hookRunUnmatched
		case slices.ContainsFunc(s.declared[strings.TrimSpace(run.Command)], func(d *model.Declared) bool { return s.reaches(d, s.Source) }):
			t.Counters |= hookRunDeclared
		default:
			if _, ok := undeclared[run.Command]; !ok {
				undeclared[run.Command] = s.undeclaredRun(event)
			}
			if h := undeclared[run.Command]; h != nil {
				again := *h
				s.report(event, &again)
			}
		}
		s.result.Tallies = append(s.result.Tallies, t)
		switch {
		case run.Stopped:
			s.report(event, s.hookRunHit(run, High, "stopped the agent from continuing", run.Output))
		case run.Failed:
			s.report(event, s.hookRunHit(run, Medium, "failed", run.Output))
		}
		if run.Context != "" {
			s.report(event, s.hookRunHit(run, Medium, "fed context to the model", run.Context))
		}
	}
}

func (s *session) hookRunHit(run *model.HookRun, severity Severity, did, said string) *hit {
	h := &hit{key: did + run.Event + run.Command, wide: !run.Stopped, Finding: Finding{
		Severity: severity, Title: "A " + run.Event + " hook " + did, Evidence: s.excerpt(cmp.Or(run.Command, run.Name, run.Event), evidenceSize),
	}}
	if said != "" {
		h.Detail = `It said: "` + s.excerpt(said, quoteSize) + `".`
	}
	return h
}

// undeclaredRun returns nil when the case cannot show what was declared.
func (s *session) undeclaredRun(event *model.Event) *hit {
	run := event.Hook
	if why := s.cannotShowHooks(); why != "" {
		s.result.Gaps = append(s.result.Gaps, "Some hook runs of "+s.Agent+" in "+s.Source+" could not be matched with a declaration: "+why+".")
		return nil
	}
	d := &model.Declared{Source: s.Source, Project: s.Cwd}
	v, project := s.bench.judge(d, run.Command, nil, model.POSIX), s.reducer.Project()
	h := s.hookRunHit(run, High, "ran that no collected file declares", "")
	h.key, h.Detail = "undeclared"+run.Command, "Its declaration was removed before the acquisition, or is in a file that was not collected."
	if len(v.dangers) > 0 {
		h.Detail += " It " + v.dangers[0].does + "."
	}
	v.apply(h)
	for _, p := range v.Executed {
		h.Indicators = appendNew(h.Indicators, pathIndicator(p))
	}
	h.Citations = slices.Insert(h.Citations, 0, event.Cite)
	h.Citations, h.Indicators, h.ActNow = slices.Clip(h.Citations), slices.Clip(h.Indicators), slices.Clip(h.ActNow)
	outside := func(p string) bool { return !facts.Under(p, project) && !isSystemProgram(p) }
	if len(v.dangers) == 0 && !strings.Contains(run.Command, "://") && !slices.ContainsFunc(v.Executed, outside) &&
		!slices.ContainsFunc(v.Writes, func(w facts.Write) bool { return outside(w.Path) }) && len(credentialsRead(v.Facts, project)) == 0 {
		h.HarmlessHook = true
	}
	return h
}

// excuseOldRun allows for people editing their own hooks.
func excuseOldRun(h *host, found *hit) {
	if found.HarmlessHook && !slices.ContainsFunc(found.occurrences, func(s Occurrence) bool { return s.Time.IsZero() || h.Newest.Sub(s.Time) <= 7*day }) {
		found.Severity = Medium
		found.Detail += " The run is over 7 days old, and the command is a harmless one inside the project."
	}
}

func (s *session) cannotShowHooks() (why string) {
	why = "neither the user's settings nor the project's are in the case"
	for _, f := range s.settingsAbove(s.Cwd) {
		applies := f.Agent == s.Agent && s.reaches(&f.Declared, s.Source)
		if applies && !f.Parsed {
			return f.Cite.Path + " does not parse"
		} else if applies {
			why = ""
		}
	}
	return why
}

// settingsByFolder files the user's settings under "", and a project's under its folder.
func settingsByFolder(host *model.Host) map[string][]*model.SettingsFile {
	byFolder := map[string][]*model.SettingsFile{}
	for _, f := range host.SettingsFiles {
		if f.Scope == model.ScopeUser {
			byFolder[""] = append(byFolder[""], f)
		} else if f.Project != "" {
			byFolder[folderKey(f.Project)] = append(byFolder[folderKey(f.Project)], f)
		}
	}
	return byFolder
}

func (e *Engine) settingsAbove(dir string) []*model.SettingsFile {
	found := slices.Clip(e.settings[""])
	for _, folder := range foldersAbove(dir) {
		found = append(found, e.settings[folder]...)
	}
	return found
}
