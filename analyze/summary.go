package analyze

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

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
	Counts
	Agents map[string]*AgentSummary `json:"agents"`

	FirstActivity time.Time `json:"first_activity,omitzero"`
	LastActivity  time.Time `json:"last_activity,omitzero"`

	Findings struct {
		High   int `json:"high"`
		Medium int `json:"medium"`
		Low    int `json:"low"`
	} `json:"findings"`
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
	Jobs                  int `json:"jobs"`
	ShellSnapshots        int `json:"shell_snapshots"`
	TimelineRecords       int `json:"timeline_records"`
	// UntimedRecords and UntimedFindings have no time, and so no row in a timeline that needs one.
	UntimedRecords  int `json:"timeline_records_without_time"`
	UntimedFindings int `json:"findings_without_time"`

	Coverage Coverage `json:"coverage"`
}

// Examined counts what the detectors looked at.
type Examined = detect.Counts

func (a *analysis) summary(r *Result, detected *detect.Result) Summary {
	t := &a.totals
	s := Summary{
		Agents: map[string]*AgentSummary{}, Examined: detected.Counts, FirstActivity: t.activity.first, LastActivity: t.activity.last,
		WithdrawnMessages: t.counts[markWithdrawn], Compactions: t.counts[markCompaction], Rewinds: t.counts[markRewind],
		Jobs: len(a.host.Jobs), ShellSnapshots: len(a.host.Snapshots), TimelineRecords: len(a.timeline.rows),
		Coverage: a.coverage(detected),
	}
	r.Activity, s.UntimedRecords = a.timeline.activity()
	for key, chosen := range t.present {
		t.agents[key.agent].Sessions += one(chosen)
	}
	for name, agent := range t.agents {
		s.Agents[name] = agent.summary()
		s.add(s.Agents[name].Counts)
	}
	s.countFindings(r.Findings)
	s.countArtifacts(a.host)
	for _, c := range r.Components {
		s.Components += one(c.Declared)
		s.ComponentsUndeclared += one(!c.Declared)
	}
	return s
}

func one(counts bool) int { return int(flag(counts, 1)) }

func (c *Counts) add(more Counts) {
	c.TranscriptFiles += more.TranscriptFiles
	c.Sessions += more.Sessions
	c.SubagentTranscripts += more.SubagentTranscripts
	c.ToolCalls += more.ToolCalls
	c.ErrorResults += more.ErrorResults
	c.CallsWithoutResult += more.CallsWithoutResult
	c.UnparsedLines += more.UnparsedLines
}

func (t *agentTotals) summary() *AgentSummary {
	s := &AgentSummary{Counts: t.Counts, Versions: slices.AppendSeq([]string{}, maps.Keys(t.versions)), Drift: []Drift{}}
	slices.SortFunc(s.Versions, func(x, y string) int { return cmp.Or(slices.Compare(numbersIn(x), numbersIn(y)), cmp.Compare(x, y)) })
	for _, state := range joinNotes(t.calls) {
		if state&called != 0 {
			s.ToolCalls++
			s.ErrorResults += one(state&failed != 0)
			s.CallsWithoutResult += one(state&answered == 0)
		}
	}
	for _, drift := range sortedDrift(t.drift) {
		s.Drift = append(s.Drift, Drift{drift.Kind, drift.Name, t.drift[drift]})
	}
	return s
}

func sortedDrift(counts map[transcript.Drift]int) []transcript.Drift {
	return slices.SortedFunc(maps.Keys(counts), func(x, y transcript.Drift) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name))
	})
}

func numbersIn(version string) (numbers []int) {
	for digits := range strings.FieldsFuncSeq(version, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(digits) // one that is too long reads as the greatest
		numbers = append(numbers, n)
	}
	return numbers
}

func (s *Summary) countFindings(findings []*Finding) {
	for _, f := range findings {
		s.UntimedFindings += one(f.Time.IsZero())
		if f.Suppressed == "" {
			s.Findings.High += one(f.Severity == High)
			s.Findings.Medium += one(f.Severity == Medium)
			s.Findings.Low += one(f.Severity == Low)
		}
	}
}

func (s *Summary) countArtifacts(host *model.Host) {
	s.FileVersions, s.HistoryPrompts, s.Pastes = len(host.FileVersions), len(host.History), len(host.Pastes)
	for _, v := range host.FileVersions {
		s.FileVersionsResolved += one(v.Path != "")
	}
	for _, p := range host.History {
		s.HistoryWithTranscript += one(p.TranscriptPresent)
	}
	for _, p := range host.Pastes {
		s.PastesMatching += one(p.Matches)
	}
	s.FileVersionsAnonymous, s.HistoryGone = s.FileVersions-s.FileVersionsResolved, s.HistoryPrompts-s.HistoryWithTranscript
}
