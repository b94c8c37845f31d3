package agents

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// maxRules is how many standing rules one session's calls are compared with.
const maxRules = 5000

// InferDecisions completes Call.DecidedBy from the host's settings. Where the client recorded
// a rule or a hook, it finds the file that declares it. Where the client recorded nothing, it
// names the mode or the rule that would have decided the call, and marks that as inferred.
func InferDecisions(host *model.Host, s *model.Session) {
	standing := standingFor(host, s)
	for _, e := range s.Events {
		if e.Kind != model.KindCall {
			continue
		}
		call := e.Call
		call.DecidedBy = standing.decide(e)
		if call.Result != nil {
			call.Result.Call.DecidedBy = call.DecidedBy
		}
	}
}

// DecisionsKey is the same for two hosts if InferDecisions gives the same with both.
func DecisionsKey(host *model.Host) string {
	hash := sha256.New()
	declared := func(d *model.Declared) {
		from, until := lifeOf(host, d)
		fmt.Fprintf(hash, "%q %q %q %q %q %d %d ", d.Agent, d.Source, d.Scope, d.Project, d.Cite.Path, from.Unix(), until.Unix())
	}
	for _, p := range host.Permissions {
		declared(&p.Declared)
		fmt.Fprintf(hash, "%q %q %q %q\n", p.Effect, p.Rule, p.Tool, p.Pattern)
	}
	for _, h := range host.Hooks {
		if guardsCalls(h) {
			declared(&h.Declared)
			fmt.Fprintf(hash, "%q\n", h.Command)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// lifeOf returns the times outside which the acquisitions show that a component was not declared. Either may be zero.
func lifeOf(host *model.Host, d *model.Declared) (from, until time.Time) {
	first, _ := slices.BinarySearchFunc(host.Acquisitions, d.Sight.First.Event, func(a model.Acquisition, event int) int { return a.Event - event })
	if first > 0 {
		from = host.Acquisitions[first-1].Time
	}
	if d.Sight.Gone != nil {
		until = d.Sight.Gone.Time
	}
	return from, until
}

func guardsCalls(h *model.Hook) bool {
	event := strings.ToLower(h.Event)
	return !h.Disabled && slices.Contains([]string{"pretooluse", "beforetool", "permissionrequest", "beforeshellexecution"}, event)
}

// A standing is the rules and hooks that apply to one session.
type standing struct {
	host    *model.Host
	session *model.Session
	rules   []*model.Permission
	hooks   []*model.Hook
}

func standingFor(host *model.Host, s *model.Session) *standing {
	found := &standing{host: host, session: s}
	for _, p := range host.Permissions {
		if len(found.rules) < maxRules && appliesTo(&p.Declared, s) {
			found.rules = append(found.rules, p)
		}
	}
	for _, h := range host.Hooks {
		if len(found.hooks) < maxRules && appliesTo(&h.Declared, s) && guardsCalls(h) {
			found.hooks = append(found.hooks, h)
		}
	}
	return found
}

func appliesTo(d *model.Declared, s *model.Session) bool {
	if d.Agent != s.Agent || d.Source != s.Source && d.Scope != model.ScopeManaged {
		return false
	}
	return d.Project == "" || strings.HasPrefix(plainPath(s.Cwd, s.Home)+"/", plainPath(d.Project, s.Home)+"/")
}

// plainPath writes a path with slashes, and without "~".
func plainPath(path, home string) string {
	if rest, inHome := strings.CutPrefix(path, "~"); inHome {
		path = home + rest
	}
	return strings.TrimSuffix(strings.ReplaceAll(path, `\`, "/"), "/")
}

func (s *standing) existedAt(d *model.Declared, at time.Time) bool {
	from, until := lifeOf(s.host, d)
	return at.IsZero() || !at.Before(from) && (until.IsZero() || at.Before(until))
}

func (s *standing) decide(e *model.Event) model.Decision {
	decision, call := e.Call.DecidedBy, e.Call
	switch {
	case decision.File != "":
		return decision
	case decision.By == model.ByRule:
		return s.nameRule(e, decision)
	case decision.By == model.ByHook:
		return s.nameHook(e, decision)
	case decision.By == model.ByMode && decision.Rule == "":
		// A client that records no mode says only that it did not ask.
		if rule := s.governingRule(e); e.Mode.Name == "" && rule != nil && rule.Effect == "allow" && call.Outcome != model.Denied {
			return inferred(model.ByRule, rule)
		}
		decision.Rule = e.Mode.Name
		return decision
	case decision.By != "", call.Denial == model.DeniedByOutage:
		return decision
	case call.Outcome == model.Denied:
		return inferred(model.ByRule, s.refusingRule(e))
	case call.Result == nil || len(call.Actions) == 0:
		return decision // it may never have been put to anyone
	}
	return s.inferAllowed(e)
}

func inferred(by model.Decider, rule *model.Permission) model.Decision {
	if rule == nil {
		return model.Decision{}
	}
	return model.Decision{By: by, Rule: rule.Rule, File: rule.Cite.Path, Inferred: true}
}

func (s *standing) inferAllowed(e *model.Event) model.Decision {
	byMode := model.Decision{By: model.ByMode, Rule: e.Mode.Name, Inferred: true}
	byUser := model.Decision{By: model.ByUser, Inferred: true}
	if e.Mode.Unattended {
		return byMode
	}
	rule := s.governingRule(e)
	leavesSandbox := slices.ContainsFunc(e.Call.Actions, func(a model.Action) bool { return a.Unsandboxed })
	switch {
	case rule != nil && rule.Effect == "allow":
		return inferred(model.ByRule, rule)
	case rule == nil && e.Mode.Sandboxed && !leavesSandbox && e.Mode.Name != "untrusted":
		return byMode
	case s.session.Scripted || e.Call.Outcome == model.Interrupted:
		return model.Decision{}
	case rule != nil, e.Mode.Sandboxed && leavesSandbox:
		return byUser // the client had to ask, and the call ran
	}
	return model.Decision{}
}

// nameRule finds the rule that a client says decided a call.
func (s *standing) nameRule(e *model.Event, decision model.Decision) model.Decision {
	var rule *model.Permission
	effect := "allow"
	if e.Call.Outcome == model.Denied {
		effect = "deny"
	}
	switch {
	case decision.Rule != "":
		named := func(p *model.Permission) bool {
			return p.Effect == effect && (p.Rule == decision.Rule || p.Rule == decision.Rule+" *")
		}
		if i := slices.IndexFunc(s.rules, named); i >= 0 {
			rule = s.rules[i]
		}
	case effect == "deny":
		rule = s.refusingRule(e)
	default:
		rule = s.governingRule(e)
	}
	if rule != nil && rule.Effect == effect {
		decision.Rule = rule.Rule
		decision.File = rule.Cite.Path
	}
	return decision
}

// nameHook finds the hook that decided a call: the one that the client names, or the only one that could have.
func (s *standing) nameHook(e *model.Event, decision model.Decision) model.Decision {
	var candidates []*model.Hook
	for _, h := range s.hooks {
		if (decision.Rule == "" || h.Command == decision.Rule) && s.existedAt(&h.Declared, e.Time) {
			candidates = append(candidates, h)
		}
	}
	if len(candidates) == 1 {
		decision.Rule = candidates[0].Command
		decision.File = candidates[0].Cite.Path
	}
	return decision
}
