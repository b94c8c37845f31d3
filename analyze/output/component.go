package output

import "time"

// A Component is something that steers an agent: declared, used, or both.
type Component struct {
	// Type is "hook", "mcp_server", "plugin", "marketplace", "setting", "permission", "workspace",
	// "instructions", "rule", "skill", "command", "subagent" or "memory".
	Type       string `json:"type"`
	Name       string `json:"name"`
	Definition string `json:"definition,omitempty"` // its command, URL, value, version or digest
	Agent      string `json:"agent"`
	Home       string `json:"home"`
	// Declared is false for one that was used and that no file declares. Hosts
	// such as desktop apps add those at run time. It then has no scope, citation or sight.
	Declared bool     `json:"declared"`
	Active   bool     `json:"active"` // it is still there, installed and not switched off
	Scope    string   `json:"scope,omitempty"`
	Project  string   `json:"project,omitempty"`
	Plugin   string   `json:"plugin,omitempty"`
	Cite     Citation `json:"citation,omitzero"`
	Sight    Sight    `json:"sight,omitzero"`

	Uses       int       `json:"uses"` // in transcripts, of any component of this type and name
	LastUsed   time.Time `json:"last_used,omitzero"`
	Sessions   []string  `json:"sessions,omitempty"`    // the first that used it
	LedgerUses int       `json:"ledger_uses,omitempty"` // by the client's own count
}

// An Artifact is something that a client keeps beside its transcripts.
type Artifact struct {
	Kind      string    `json:"kind"` // "file_version", "job", "shell_snapshot" or "paste"
	Agent     string    `json:"agent"`
	Name      string    `json:"name"`
	Time      time.Time `json:"timestamp,omitzero"`
	SessionID string    `json:"session_id,omitempty"`
	Size      int64     `json:"size,omitempty"`
	Cite      Citation  `json:"citation"`
	Sight     Sight     `json:"sight"`

	Resolved   *bool  `json:"resolved,omitempty"` // of a file version: whether Path is known
	Path       string `json:"path,omitempty"`
	ResolvedBy string `json:"resolved_by,omitempty"`
	Version    int    `json:"version,omitempty"`

	Matches *bool  `json:"matches_digest,omitempty"` // of a paste
	Shell   string `json:"shell,omitempty"`          // of a snapshot

	State  string     `json:"state,omitempty"` // of a job
	Cwd    string     `json:"cwd,omitempty"`
	Flags  string     `json:"flags,omitempty"`
	Tasks  []string   `json:"shell_tasks,omitempty"`
	States []JobState `json:"states,omitempty"`
}

// An Indicator is something from the findings to search other evidence for.
type Indicator struct {
	Type     string    `json:"type"` // "host", "url", "path" or "package"
	Value    string    `json:"value"`
	First    time.Time `json:"first_seen,omitzero"`
	Last     time.Time `json:"last_seen,omitzero"`
	Severity Severity  `json:"severity"` // the greatest of its findings'
	Findings []string  `json:"findings"`
}

// An Input is one version of a file in the case.
type Input struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}
