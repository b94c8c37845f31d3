package config

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// MCPFile reads a file that holds only MCP servers, with or without a key around them.
func MCPFile(d *Doc) {
	v := d.Parse()
	d.Servers(cmp.Or(v.Any("mcpServers", "mcp_servers", "servers"), v))
}

// Servers reads MCP servers: an object of them by name, or a list.
func (d *Doc) Servers(servers *record.Value) {
	for v := range servers.All() {
		command, address := v.Any("command", "cmd"), v.Any("url", "httpUrl", "serverUrl", "uri")
		server := model.MCPServer{
			Name: cmp.Or(string(v.Key()), v.Get("name").Str()), URL: address.Str(),
			Command: command.Str(), Args: v.Get("args").Strings(),
			Env:      transcript.Arguments(v.Any("env", "environment", "envs")),
			Disabled: v.Get("enabled").False() || v.Get("disabled").True(),
		}
		if argv := command.Strings(); command.IsArray() && len(argv) > 0 {
			server.Command = argv[0]
			server.Args = argv[1:]
		} else if command.IsObject() {
			server.Command = command.Get("path").Str()
			server.Args = command.Get("args").Strings()
		}
		if server.Command != "" || server.URL != "" {
			Add(d, &d.MCPServers, server, d.Cite(cmp.Or(command, address)))
		}
	}
}

// TurnDown records that the user has refused some of a project's own servers.
func (d *Doc) TurnDown(names *record.Value) {
	for _, name := range names.Strings() {
		if d.File.Sight.Present() {
			d.disabled[[3]string{d.File.Source, d.Declared.Project, name}] = true
		}
	}
}

// Workspace adds a project folder that the client knows.
func (d *Doc) Workspace(folder string, trusted bool, at *record.Value) {
	Add(d.In(d.Declared.Scope, folder), &d.Workspaces, model.Workspace{Trusted: trusted}, d.Cite(at))
}

// Generic are the rules for any agent's files, which are all that an agent without a parser has.
var Generic = []Rule{
	{"**/.vscode/tasks.json", editorTasks},
	{"**/*.code-workspace", editorWorkspace},
	{"**/{,.}devcontainer.json", devContainer},
	{"**/{*mcp*config*,*mcp_settings,mcp,.mcp,managed-mcp}.{json,jsonc}", MCPFile},
	{"{,.agents/}plugins/marketplace.json", sharedMarketplace},
	{"**/mcpservers/*.{json,yaml,yml}", MCPFile},
	{"**/hooks{,.v1}.{json,toml}", HooksFile},
	{"**/hooks/*.json", HooksFile},
	{"{,*/,*/*/}{settings,settings.local,config,claude_desktop_config,kilo,crush,.crush,openclaw,.continuerc}.{json,jsonc,toml,yaml,yml}", anySettings},
	{"**", Instructions},
}

// anySettings looks for servers and hooks under each key that some agent keeps them in.
func anySettings(d *Doc) {
	v := d.ParseSettings()
	for _, key := range []string{"mcpServers", "mcp_servers", "mcp", "amp.mcpServers", "context_servers", "extensions"} {
		d.Servers(cmp.Or(v.Get(key, "servers"), v.Get(key)))
	}
	d.Hooks(v.Get("hooks"), "")
	d.editorSettings(v)
}

// settleProjects gives projects the host's own spelling where a workspace has it,
// and says which of their servers are trusted.
func (c *Collector) settleProjects() {
	byBase := map[string][]*model.Workspace{}
	for _, w := range c.Workspaces {
		byBase[baseOf(w.Project)] = append(byBase[baseOf(w.Project)], w)
	}
	known := map[[2]string][]*model.Workspace{}
	for project, f := range c.projects {
		for _, w := range byBase[baseOf(project[1])] {
			if w.Source == f.Source && c.Files.Find(f.Source, w.Project+"/"+f.Rel) == f {
				known[project] = append(known[project], w)
			}
		}
	}
	for _, s := range c.MCPServers {
		s.Disabled = s.Disabled || s.Scope == model.ScopeProject && c.disabled[[3]string{s.Source, s.Project, s.Name}]
		for _, w := range known[[2]string{s.Source, s.Project}] {
			s.Trusted = s.Trusted || w.Trusted && (w.Agent == s.Agent || s.Agent == "shared")
			s.Disabled = s.Disabled || c.disabled[[3]string{s.Source, w.Project, s.Name}]
		}
	}
	respell := func(d *model.Declared) {
		if workspaces := known[[2]string{d.Source, d.Project}]; workspaces != nil {
			d.Project = workspaces[0].Project
		}
	}
	for _, d := range c.seen {
		respell(d)
	}
	for _, f := range c.SettingsFiles {
		respell(&f.Declared)
	}
}

func baseOf(folder string) string {
	folder = strings.TrimRight(folder, `/\`)
	return strings.ToLower(folder[strings.LastIndexAny(folder, `/\`)+1:])
}
