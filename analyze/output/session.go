package output

import "time"

// A Session is what is kept of one session, with its subagents.
type Session struct {
	Agent       string    `json:"agent"`
	Home        string    `json:"home"` // the source in the case
	ID          string    `json:"session_id"`
	Title       string    `json:"title,omitempty"`
	FirstPrompt string    `json:"first_prompt,omitempty"`
	Entry       string    `json:"entry_point,omitempty"`
	Causality   string    `json:"causality"` // "linked" or "ordered"
	Cwd         string    `json:"cwd,omitempty"`
	Project     string    `json:"project,omitempty"` // the last part of Cwd
	Start       time.Time `json:"start,omitzero"`
	End         time.Time `json:"end,omitzero"`
	Prompts     int       `json:"prompts"`
	ToolCalls   int       `json:"tool_calls"`
	Subagents   int       `json:"subagents"`
	Unattended  bool      `json:"unattended"` // some call was made in an unattended mode
	Cite        Citation  `json:"citation"`
	// RecoveredFrom names the second copy that the session was read from, when its own transcript is gone.
	RecoveredFrom string `json:"recovered_from,omitempty"`
}

// Activity is what happened in one hour.
type Activity struct {
	Hour      time.Time `json:"hour"`
	Prompts   int       `json:"prompts"`
	ToolCalls int       `json:"tool_calls"`
}

// A SessionKey names a session. Two homes can hold the same ID.
type SessionKey struct{ Home, Agent, ID string }

// Key returns the session's key.
func (s *Session) Key() SessionKey { return SessionKey{s.Home, s.Agent, s.ID} }

// Keys returns those of the sessions that a finding is about: none if it is about the host, and several for a habit.
func (f *Finding) Keys() (keys []SessionKey) {
	if f.SessionID != "" {
		keys = append(keys, SessionKey{f.Home, f.Agent, f.SessionID})
	}
	for _, id := range f.Sessions {
		if id != f.SessionID {
			keys = append(keys, SessionKey{f.Home, f.Agent, id})
		}
	}
	return keys
}
