package output

import "time"

// Counts say how much the transcripts hold. A call that several files repeat counts once.
type Counts struct {
	TranscriptFiles     int `json:"transcript_files"`
	Sessions            int `json:"sessions"`
	SubagentTranscripts int `json:"subagent_transcripts"`
	ToolCalls           int `json:"tool_calls"`
	ErrorResults        int `json:"error_results"`
	CallsWithoutResult  int `json:"calls_without_result"`
	UnparsedLines       int `json:"unparsed_lines"`
}

// An AgentSummary is the counts for one agent, and how its records differ from what its parser knows.
type AgentSummary struct {
	Counts
	Versions []string `json:"versions"` // the oldest first
	Drift    []Drift  `json:"drift"`
}

// Drift counts a type or field that was not read, or a field that was needed and not found.
type Drift struct {
	Kind  string `json:"kind"` // "unread_type", "unread_field" or "missing_field"
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// A Summary is every count of an analysis.
type Summary struct {
	Head    string `json:"head"`
	Damaged bool   `json:"case_damaged"`
	// Host is the name of the machine that the case is about.
	Host string `json:"host"`
	// FirstEvent is 1, unless this copy of the case lacks its oldest volumes.
	FirstEvent int `json:"first_event"`
	// Extract says that the case was cut from another, and holds only what someone chose to disclose.
	Extract bool `json:"extract,omitempty"`
	// LastAcquired is the time of the newest acquisition, by its signer's own claim.
	LastAcquired time.Time  `json:"last_acquired,omitzero"`
	Conclusion   Conclusion `json:"conclusion"`
	Counts
	Agents map[string]*AgentSummary `json:"agents"`

	FirstActivity time.Time `json:"first_activity,omitzero"`
	LastActivity  time.Time `json:"last_activity,omitzero"`

	Findings struct {
		High   int `json:"high"`
		Medium int `json:"medium"`
		Low    int `json:"low"`
	} `json:"findings"`
	Incidents int `json:"incidents"`
	// Compared is set when the findings were compared with those of an earlier analysis.
	Compared *Comparison `json:"compared_with_previous,omitempty"`
	// UnmatchedMarks are the analysts' marks on findings and incidents that this analysis does not have.
	UnmatchedMarks []Mark `json:"unmatched_marks,omitempty"`
	Examined

	FileVersions          int `json:"file_versions"`
	FileVersionsResolved  int `json:"file_versions_resolved"`
	FileVersionsAnonymous int `json:"file_versions_anonymous"`
	HistoryPrompts        int `json:"history_prompts"`
	HistoryWithTranscript int `json:"history_prompts_with_transcript"`
	HistoryGone           int `json:"history_prompts_transcript_gone"`
	Components            int `json:"components"`
	ComponentsUndeclared  int `json:"components_used_not_declared"`
	WithdrawnMessages     int `json:"withdrawn_messages"`
	Compactions           int `json:"compactions"`
	Rewinds               int `json:"rewinds"`
	Pastes                int `json:"pastes"`
	PastesMatching        int `json:"pastes_matching_digest"`
	SettingsFiles         int `json:"settings_files"`
	Jobs                  int `json:"jobs"`
	ShellSnapshots        int `json:"shell_snapshots"`
	TimelineRecords       int `json:"timeline_records"`
	// UntimedRecords and UntimedFindings have no time, and so no row in a timeline that needs one.
	UntimedRecords  int `json:"timeline_records_without_time"`
	UntimedFindings int `json:"findings_without_time"`

	Coverage Coverage `json:"coverage"`
}

// VersionRange returns the oldest and newest of the agent's versions, in words.
func (a *AgentSummary) VersionRange() string {
	switch len(a.Versions) {
	case 0:
		return "(version not recorded)"
	case 1:
		return a.Versions[0]
	}
	return a.Versions[0] + " to " + a.Versions[len(a.Versions)-1]
}

// A Comparison counts the findings by their Status. Those that were set aside do not count.
type Comparison struct {
	New       int `json:"new"`
	Escalated int `json:"escalated"`
	Seen      int `json:"seen"`
}
