package agents

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A step is one thing in a call that a rule must cover: a command of a pipeline, a file, an address.
type step struct {
	action  *model.Action
	subject string
}

// maxSteps is how many steps a call may have and still be compared with the rules.
const maxSteps = 32

// refusingRule returns a rule that forbids any step of a call, or nil.
func (s *standing) refusingRule(e *model.Event) *model.Permission {
	for _, step := range s.stepsOf(e.Call) {
		for _, rule := range s.rules {
			if rule.Effect == "deny" && s.covers(rule, e, step) {
				return rule
			}
		}
	}
	return nil
}

// governingRule returns a rule that asks about any step of a call, or else the one
// that allows its first step if every step is allowed, or else nil.
func (s *standing) governingRule(e *model.Event) *model.Permission {
	var first *model.Permission
	allAllowed := true
	for i, step := range s.stepsOf(e.Call) {
		rule := s.closestRule(e, step)
		switch {
		case rule == nil:
			allAllowed = false
		case rule.Effect == "ask":
			return rule
		case i == 0:
			first = rule
		}
	}
	if !allAllowed {
		return nil
	}
	return first
}

// closestRule returns the narrowest rule that allows a step or asks about it.
func (s *standing) closestRule(e *model.Event, step step) (closest *model.Permission) {
	for _, rule := range s.rules {
		if rule.Effect == "deny" || !s.covers(rule, e, step) {
			continue
		}
		if closest == nil || narrowness(rule) > narrowness(closest) || narrowness(rule) == narrowness(closest) && rule.Effect == "ask" {
			closest = rule
		}
	}
	return closest
}

func narrowness(rule *model.Permission) int {
	if rule.Tool == "*" {
		return -1
	}
	return len(rule.Pattern)
}

func (s *standing) stepsOf(call *model.Call) (steps []step) {
	if len(s.rules) == 0 {
		return nil
	}
	for i := range call.Actions {
		action := &call.Actions[i]
		switch action.Kind {
		case model.JavaScript: // the actions after it are what it did
		case model.Shell:
			for _, command := range commandsOf(action) {
				steps = append(steps, step{action, command})
			}
		default:
			steps = append(steps, step{action, action.Path + action.URL + action.Name + action.Server})
		}
	}
	if len(steps) > maxSteps {
		return nil
	}
	return steps
}

// commandsOf cuts a script at the operators between its commands. A script that holds
// a command within another gives one empty command, which only a blanket rule covers.
func commandsOf(a *model.Action) (commands []string) {
	script := a.Script
	if len(a.Argv) == 3 && strings.HasSuffix(a.Argv[1], "c") && strings.HasSuffix(a.Argv[0], "sh") {
		script = a.Argv[2]
	} else if script == "" {
		return []string{strings.Join(a.Argv, " ")}
	}
	if strings.Contains(script, "$(") || strings.Contains(script, "`") || strings.Contains(script, "<<") {
		return []string{""}
	}
	var quote byte
	start := 0
	for i := 0; i < len(script) && len(commands) <= maxSteps; i++ {
		switch c := script[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == '&' && i > 0 && script[i-1] == '>':
		case c == ';' || c == '|' || c == '&' || c == '\n':
			if command := strings.TrimSpace(script[start:i]); command != "" {
				commands = append(commands, command)
			}
			start = i + 1
		}
	}
	if last := strings.TrimSpace(script[start:]); last != "" {
		commands = append(commands, last)
	}
	return commands
}

func (s *standing) covers(rule *model.Permission, e *model.Event, step step) bool {
	return isForTool(rule, e.Call.Tool, step.action) &&
		(rule.Blanket || s.matches(rule, e, step)) &&
		s.existedAt(&rule.Declared, e.Time)
}

func isForTool(rule *model.Permission, tool string, action *model.Action) bool {
	changes := []model.ActionKind{model.Write, model.Edit, model.Delete}
	switch {
	case rule.Action == model.MCP || rule.Action == "":
		return transcript.Matches(rule.Tool, tool) || action.Kind == model.MCP && (rule.Tool == "mcp" || strings.HasPrefix(tool, rule.Tool+"__"))
	case slices.Contains(changes, rule.Action):
		return slices.Contains(changes, action.Kind)
	}
	return rule.Action == action.Kind
}

func (s *standing) matches(rule *model.Permission, e *model.Event, step step) bool {
	pattern, subject := rule.Pattern, step.subject
	switch {
	case subject == "":
		return false
	case step.action.Kind == model.Shell:
		if pattern[0] != '*' && pattern[0] != subject[0] {
			return false // as nearly all do, so it is spared the rest
		}
		return transcript.Matches(pattern, subject) || rule.Prefix && transcript.Matches(pattern+" *", subject)
	case step.action.URL != "":
		if domain, isDomain := strings.CutPrefix(pattern, "domain:"); isDomain {
			address, err := url.Parse(subject)
			return err == nil && transcript.Matches(domain, address.Hostname())
		}
	case step.action.Path != "":
		pattern = s.absolute(strings.Replace(pattern, "//", "/", 1), s.session.Cwd)
		subject = s.absolute(subject, e.Cwd)
		if strings.HasSuffix(rule.Pattern, "/") {
			pattern += "/"
		}
	}
	if rule.Prefix {
		pattern += "*"
	}
	return transcript.Matches(strings.ReplaceAll(pattern, "**/", "*"), subject)
}

func (s *standing) absolute(name, folder string) string {
	name = plainPath(name, s.session.Home)
	if path.IsAbs(name) || strings.HasPrefix(name, "*") || transcript.NativeDialect(name) == model.PowerShell {
		return name
	}
	return path.Join(plainPath(folder, s.session.Home), name)
}
