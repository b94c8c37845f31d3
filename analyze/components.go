package analyze

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A componentKey joins a use to a declaration. A hook's name here is its command.
type componentKey struct{ source, agent, kind, name string }

// A use is how a component was used in all transcripts.
type use struct {
	count    int
	last     time.Time
	sessions []string
	declared bool
}

// listedSessions is how many of the sessions that used a component are named.
const listedSessions = 20

// usesOf returns the components that an event shows in use.
func usesOf(s *model.Session, e *model.Event) (keys []componentKey) {
	add := func(kind, name string) {
		if key := (componentKey{s.Source, s.Agent, kind, name}); name != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	switch {
	case e.Kind == model.KindHookRun:
		add("hook", e.Hook.Command)
	case e.Origin == model.OriginCommand:
		name, _, _ := strings.Cut(strings.TrimPrefix(e.Text, "/"), " ")
		add("command", strings.Clone(name))
	case e.Kind == model.KindCall:
		add("plugin", e.Plugin)
		add("skill", e.Skill)
		for _, action := range e.Call.Actions {
			switch action.Kind {
			case model.MCP:
				add("mcp_server", action.Server)
			case model.Subagent:
				add("subagent", action.Name)
			case model.Skill:
				add("skill", action.Name)
			}
		}
	}
	return keys
}

func (t *totals) addUse(key componentKey, session string, when time.Time) {
	u := t.uses[key]
	if u == nil {
		u = new(use)
		t.uses[key] = u
	}
	if u.count++; when.After(u.last) {
		u.last = when
	}
	if len(u.sessions) < listedSessions && !slices.Contains(u.sessions, session) {
		u.sessions = append(u.sessions, session)
	}
}

// An inventory lists components, and reconciles those declared with those used.
type inventory struct {
	list   []Component
	uses   map[componentKey]*use
	homes  [][2]string // the sources and agents that used anything
	ledger map[[3]string]int
}

func (a *analysis) components() []Component {
	in := inventory{uses: a.totals.uses, ledger: map[[3]string]int{}}
	used := slices.SortedFunc(maps.Keys(in.uses), func(x, y componentKey) int {
		return slices.Compare([]string{x.source, x.agent, x.kind, x.name}, []string{y.source, y.agent, y.kind, y.name})
	})
	for _, key := range used {
		in.homes = append(in.homes, [2]string{key.source, key.agent})
	}
	in.homes = slices.Compact(in.homes)
	for _, entry := range a.host.Ledger {
		in.ledger[[3]string{entry.Source, entry.Kind, entry.Name}] += entry.Count
	}
	in.addDeclared(a.host)
	for _, key := range used {
		// A command that no file declares is one of the client's own.
		if u := in.uses[key]; !u.declared && key.kind != "command" {
			c := Component{Type: key.kind, Name: key.name, Agent: key.agent, Home: key.source, Uses: u.count, LastUsed: u.last, Sessions: u.sessions}
			in.list = append(in.list, c)
		}
	}
	return in.list
}

func (in *inventory) addDeclared(host *model.Host) {
	line := func(words ...string) string {
		return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
	}
	for _, h := range host.Hooks {
		definition := line(h.Command, line(slices.Clone(h.Args)...), h.URL, h.Server, h.Tool, h.Prompt)
		in.add(h.Declared, "hook", line(h.Event, h.Matcher), definition, !h.Disabled, h.Command, definition, h.StatusMessage)
	}
	for _, s := range host.MCPServers {
		names := []string{s.Name, toolSafe(s.Name)}
		if s.Plugin != nil {
			names = append(names, toolSafe("plugin_"+s.Plugin.Name+"_"+s.Name))
		}
		in.add(s.Declared, "mcp_server", s.Name, line(s.Command, line(slices.Clone(s.Args)...), s.URL), !s.Disabled, names...)
	}
	for _, p := range host.Plugins {
		in.add(p.Declared, "plugin", strings.TrimSuffix(p.Name+"@"+p.Marketplace, "@"), p.Version, p.Installed && !p.Disabled, p.Name)
	}
	for _, m := range host.Marketplaces {
		in.add(m.Declared, "marketplace", m.Name, m.Origin, true)
	}
	for _, i := range host.Instructions {
		names := []string{i.Name}
		if i.Plugin != nil {
			names = append(names, i.Plugin.Name+":"+i.Name)
		}
		in.add(i.Declared, string(i.Kind), i.Name, i.File.Digest, true, names...)
	}
	for _, s := range host.Settings {
		// The name goes with the value, since it is often all that shows the value to be a secret.
		in.add(s.Declared, "setting", s.Key, strings.TrimPrefix(s.Key, "env.")+"="+s.Value, true)
	}
	for _, p := range host.Permissions {
		in.add(p.Declared, "permission", p.Rule, p.Effect, true)
	}
	for _, w := range host.Workspaces {
		in.add(w.Declared, "workspace", w.Project, map[bool]string{true: "trusted", false: "not trusted"}[w.Trusted], true)
	}
}

// toolSafe spells a server's name as clients do inside the name of a tool.
func toolSafe(name string) string {
	return strings.NewReplacer(".", "_", " ", "_", ":", "_", "/", "_").Replace(name)
}

// add lists a declared component, with the uses recorded under any of its names.
func (in *inventory) add(d model.Declared, kind, name, definition string, enabled bool, usedAs ...string) {
	c := Component{
		Type: kind, Name: name, Definition: definition, Agent: d.Agent, Home: d.Source, Declared: true,
		Active: enabled && d.Sight.Present(), Scope: string(d.Scope), Project: d.Project, Cite: d.Cite, Sight: d.Sight,
	}
	if p := d.Plugin; p != nil {
		c.Plugin, c.Active = p.Name, c.Active && p.Installed && !p.Disabled && p.Sight.Present()
	}
	slices.Sort(usedAs)
	for _, name := range slices.Compact(usedAs) {
		c.LedgerUses += in.ledger[[3]string{d.Source, kind, name}]
		for _, home := range in.homes {
			applies := (home[0] == d.Source || d.Scope != model.ScopeUser) && (home[1] == d.Agent || d.Agent == "shared")
			if u := in.uses[componentKey{home[0], home[1], kind, name}]; u != nil && applies {
				u.declared, c.Uses, c.Sessions = true, c.Uses+u.count, append(c.Sessions, u.sessions...)
				c.LastUsed = slices.MaxFunc([]time.Time{c.LastUsed, u.last}, time.Time.Compare)
			}
		}
	}
	in.list = append(in.list, c)
}
