package summarize

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/combine"
	"github.com/locard-dfir/locard/analyze/internal/examine"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

// An inventory lists components, and reconciles those declared with those used.
type inventory struct {
	list     []output.Component
	uses     map[combine.UseKey]*combine.Use
	declared map[combine.UseKey]bool
	users    []user
	ledger   map[ledgerKey]int
}

// A user is an agent in one home.
type user struct{ home, agent string }

type ledgerKey struct{ home, kind, name string }

// Components lists what the host declares, and then what was used that nothing declares.
func Components(whole *combine.Case) []output.Component {
	in := inventory{uses: whole.Uses, declared: map[combine.UseKey]bool{}, ledger: map[ledgerKey]int{}}
	used := slices.SortedFunc(maps.Keys(in.uses), func(x, y combine.UseKey) int {
		return cmp.Or(cmp.Compare(x.Home, y.Home), cmp.Compare(x.Agent, y.Agent), cmp.Compare(x.Type, y.Type), cmp.Compare(x.Name, y.Name))
	})
	for _, key := range used {
		in.users = append(in.users, user{key.Home, key.Agent})
	}
	in.users = slices.Compact(in.users)
	for _, entry := range whole.Host.Ledger {
		in.ledger[ledgerKey{entry.Source, entry.Kind, entry.Name}] += entry.Count
	}
	in.addDeclared(whole.Host)
	for _, key := range used {
		// A command that no file declares is one of the client's own.
		if in.declared[key] || key.Type == "command" {
			continue
		}
		use := in.uses[key]
		in.list = append(in.list, output.Component{
			Type: key.Type, Name: key.Name, Agent: key.Agent, Home: key.Home,
			Uses: use.Count, LastUsed: use.Last, Sessions: use.Sessions,
		})
	}
	return in.list
}

// joinWords joins those that are not empty.
func joinWords(words ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" }), " ")
}

func (in *inventory) addDeclared(host *model.Host) {
	for _, h := range host.Hooks {
		definition := joinWords(h.Command, joinWords(h.Args...), h.URL, h.Server, h.Tool, h.Prompt)
		in.add(h.Declared, "hook", joinWords(h.Event, h.Matcher), definition, !h.Disabled, h.Command, definition, h.StatusMessage)
	}
	for _, s := range host.MCPServers {
		names := []string{s.Name, inToolName.Replace(s.Name)}
		if s.Plugin != nil {
			names = append(names, inToolName.Replace("plugin_"+s.Plugin.Name+"_"+s.Name))
		}
		in.add(s.Declared, "mcp_server", s.Name, joinWords(s.Command, joinWords(s.Args...), s.URL), !s.Disabled, names...)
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
		trust := "not trusted"
		if w.Trusted {
			trust = "trusted"
		}
		in.add(w.Declared, "workspace", w.Project, trust, true)
	}
}

// inToolName spells a server's name as clients do inside the name of a tool.
var inToolName = strings.NewReplacer(".", "_", " ", "_", ":", "_", "/", "_")

// add lists a declared component, with the uses recorded under any of its names.
func (in *inventory) add(d model.Declared, kind, name, definition string, enabled bool, usedAs ...string) {
	c := output.Component{
		Type: kind, Name: name, Definition: definition, Agent: d.Agent, Home: d.Source, Declared: true,
		Active: enabled && d.Sight.Present(), Scope: string(d.Scope), Project: d.Project, Cite: d.Cite, Sight: d.Sight,
	}
	if p := d.Plugin; p != nil {
		c.Plugin = p.Name
		c.Active = c.Active && p.Installed && !p.Disabled && p.Sight.Present()
	}
	slices.Sort(usedAs)
	for _, name := range slices.Compact(usedAs) {
		c.LedgerUses += in.ledger[ledgerKey{d.Source, kind, name}]
		for _, u := range in.users {
			if appliesTo(d, u) {
				in.addUses(&c, combine.UseKey{Home: u.home, Agent: u.agent, Use: examine.Use{Type: kind, Name: name}})
			}
		}
	}
	in.list = append(in.list, c)
}

func appliesTo(d model.Declared, u user) bool {
	return (u.home == d.Source || d.Scope != model.ScopeUser) && (u.agent == d.Agent || d.Agent == "shared")
}

func (in *inventory) addUses(c *output.Component, key combine.UseKey) {
	use := in.uses[key]
	if use == nil {
		return
	}
	in.declared[key] = true
	c.Uses += use.Count
	c.Sessions = append(c.Sessions, use.Sessions...)
	if use.Last.After(c.LastUsed) {
		c.LastUsed = use.Last
	}
}
