package model

import "time"

// Declared says where and when a piece of configuration was found. The same
// thing in several versions of one file is one component, cited in the newest
// version that has it.
type Declared struct {
	Agent  string `json:"agent"`
	Source string `json:"source"`
	Scope  Scope  `json:"scope"`
	// Project is the folder that it applies to, at project and local scope, in a
	// form that Files.Find takes: the host's spelling where evidence gives it.
	Project  string    `json:"project,omitempty"`
	Plugin   *Plugin   `json:"-"` // the plugin that brings it, at plugin scope
	Cite     Citation  `json:"citation"`
	Sight    Sight     `json:"sight"`
	Modified time.Time `json:"modified,omitzero"` // of its file
}

// Declaration gives access to the Declared of any component.
func (d *Declared) Declaration() *Declared { return d }

// The types of hook handler. Any other is kept as it was written.
const (
	HandlerCommand = "command"
	HandlerHTTP    = "http"
	HandlerMCPTool = "mcp_tool"
	HandlerPrompt  = "prompt"
	HandlerAgent   = "agent"
)

// A Hook is one handler that a client runs on an event.
type Hook struct {
	Declared
	Event        string `json:"event"`         // in the agent's own spelling
	SelfStarting bool   `json:"self_starting"` // the event comes without any tool call
	Matcher      string `json:"matcher,omitempty"`
	Handler      string `json:"handler"`
	Owner        string `json:"owner,omitempty"` // the skill or subagent whose front matter declares it
	Disabled     bool   `json:"disabled,omitempty"`

	Command        string   `json:"command,omitempty"` // variables are not expanded
	Args           []string `json:"args,omitempty"`
	Dialect        Dialect  `json:"dialect,omitempty"`
	Async          bool     `json:"async,omitempty"`
	URL            string   `json:"url,omitempty"`
	AllowedEnvVars []string `json:"allowed_env_vars,omitempty"`
	Server         string   `json:"server,omitempty"`
	Tool           string   `json:"tool,omitempty"`
	Prompt         string   `json:"prompt,omitempty"`
	StatusMessage  string   `json:"status_message,omitempty"` // a run may be recorded under this, in place of Command
}

// An MCPServer is a declared MCP server: a program, or a URL.
type MCPServer struct {
	Declared
	Name     string   `json:"name"`
	Command  string   `json:"command,omitempty"`
	Args     []string `json:"args,omitempty"`
	URL      string   `json:"url,omitempty"`
	Env      []Arg    `json:"-"`
	Disabled bool     `json:"disabled,omitempty"`
	// Trusted says, of a project's own server, that the user trusts its workspace.
	Trusted bool `json:"trusted,omitempty"`
}

// A Plugin is a bundle of hooks, servers and instructions.
type Plugin struct {
	Declared
	Name        string `json:"name"`
	Marketplace string `json:"marketplace,omitempty"`
	Registered  bool   `json:"registered"` // Marketplace is one that the client knows
	// Installed is false for a plugin that only lies in a marketplace's checkout or
	// in the cache. The client runs nothing of it.
	Installed   bool      `json:"installed"`
	Disabled    bool      `json:"disabled,omitempty"`
	Version     string    `json:"version,omitempty"`
	Root        string    `json:"root,omitempty"` // what ${CLAUDE_PLUGIN_ROOT} stands for, as Files.Find takes it
	InstalledAt time.Time `json:"installed_at,omitzero"`
	UpdatedAt   time.Time `json:"updated_at,omitzero"`
}

// A Marketplace is a registered source of plugins.
type Marketplace struct {
	Declared
	Name      string    `json:"name"`
	Origin    string    `json:"origin,omitempty"` // a URL, repository or folder
	UpdatedAt time.Time `json:"updated_at,omitzero"`
}

// InstructionKind says how a client uses a file of instructions.
type InstructionKind string

// The kinds of instruction file.
const (
	InstructionFile     InstructionKind = "instructions" // CLAUDE.md, AGENTS.md and their kin
	InstructionRule     InstructionKind = "rule"
	InstructionSkill    InstructionKind = "skill"
	InstructionCommand  InstructionKind = "command"
	InstructionSubagent InstructionKind = "subagent"
	InstructionMemory   InstructionKind = "memory"
)

// An Instruction is one version of a file whose text is given to the model.
type Instruction struct {
	Declared
	Kind InstructionKind `json:"type"`
	Name string          `json:"name"`
	File *File           `json:"-"`
	// IsCode marks source code or data that a page imports.
	IsCode bool `json:"-"`
	// Scripts are those in the folder of a skill, when this is its SKILL.md.
	Scripts []*File `json:"-"`
}

// SettingKind says what a Setting does.
type SettingKind string

// The kinds of setting. A switch is a Setting only when it is set the way that its kind says.
const (
	SafeguardOff  SettingKind = "safeguard_off"   // hooks, permission prompts or their warning are switched off
	DefaultMode   SettingKind = "unattended"      // sessions start in the unattended mode Value
	SandboxOff    SettingKind = "sandbox_off"     // commands run unconfined
	AllProjectMCP SettingKind = "all_project_mcp" // every project's servers start without asking
	APIAddress    SettingKind = "api_address"     // requests to the model go to the URL Value
	HelperCommand SettingKind = "helper_command"  // the client runs the shell command Value by itself
	RetentionDays SettingKind = "retention_days"  // transcripts are kept for Value days
	HistoryOff    SettingKind = "history_off"     // prompts or transcripts are not kept
	Environment   SettingKind = "environment"     // any other variable set for every session; Key is "env.NAME"
)

// A Setting is a value of an agent's configuration that bears on safety.
type Setting struct {
	Declared
	Kind  SettingKind `json:"type"`
	Key   string      `json:"key"` // the agent's own, with dots between levels
	Value string      `json:"value"`
}

// A Permission is a standing answer to a request to use a tool.
type Permission struct {
	Declared
	Effect string     `json:"effect"`           // "allow", "ask" or "deny"
	Rule   string     `json:"rule"`             // as written
	Tool   string     `json:"-"`                // the agent's name for the tool, in which a * stands for any text
	Action ActionKind `json:"action,omitempty"` // what the tool does; "" for every tool, or one that is not known
	// Pattern is what the rule is limited to, without its trailing wildcard: "git
	// push" for Bash(git push:*). It is "" when the rule covers every use.
	Pattern string `json:"pattern,omitempty"`
	Prefix  bool   `json:"prefix,omitempty"`  // anything may follow Pattern
	Blanket bool   `json:"blanket,omitempty"` // it covers every use of the tool, or every tool
}

// A Workspace is a project folder that a client has been opened in.
type Workspace struct {
	Declared
	Trusted bool `json:"trusted"`
}
