// Package combine joins the results of all sessions into what is known of the whole
// case. What several files repeat counts once here.
package combine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/examine"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/analyze/output"
)

// A Case is all that the sessions and the host's files say together.
type Case struct {
	Host     *model.Host
	Detected *detect.Result

	Sessions []*Session // in the order of their files
	// Named has each session that any record names, and says whether it was chosen.
	Named   map[output.SessionKey]bool
	LeftOut int // sessions that were not chosen

	Agents   map[string]*Agent
	Marks    map[examine.MarkKind]int
	Uses     map[UseKey]*Use
	Gaps     []model.Gap
	Activity output.Period
	Timeline *timeline.Timeline
	// WithSecrets are enough transcripts to learn the value of every secret from.
	WithSecrets []timeline.Origin
}

// A Session is one session, from all its files.
type Session struct {
	output.Session
	Pages     timeline.SessionPages
	Recovered model.Recovery
}

// An Agent is what the transcripts of one agent hold.
type Agent struct {
	Files, SubagentFiles, UnparsedLines int

	Calls    []examine.CallState
	Versions map[string]bool
	Drift    map[transcript.Drift]int
}

func (a *Agent) addTally(tally transcript.Tally) {
	a.Files += tally.Files
	a.SubagentFiles += tally.SubagentFiles
	a.UnparsedLines += tally.UnparsedLines
	for _, drift := range SortedDrift(tally.Drift) {
		if len(a.Drift) < transcript.MaxDrift || a.Drift[drift] > 0 {
			a.Drift[drift] += tally.Drift[drift]
		}
	}
}

// SortedDrift returns the keys of counts, by kind and name.
func SortedDrift(counts map[transcript.Drift]int) []transcript.Drift {
	return slices.SortedFunc(maps.Keys(counts), func(x, y transcript.Drift) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name))
	})
}

// A UseKey joins the use of a component to its declaration.
type UseKey struct {
	Home, Agent string
	examine.Use
}

// A Use is how one component was used in all transcripts.
type Use struct {
	Count    int
	Last     time.Time
	Sessions []string // the first few
}

// listedSessions is how many of the sessions that used a component are named.
const listedSessions = 20

func (u *Use) add(session string, when time.Time) {
	u.Count++
	if when.After(u.Last) {
		u.Last = when
	}
	if len(u.Sessions) < listedSessions && !slices.Contains(u.Sessions, session) {
		u.Sessions = append(u.Sessions, session)
	}
}
