// Package marks hands the analysts' verdicts in a case from its verification to its analysis.
package marks

import (
	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/verify"
)

// Of returns the analysts' marks in a case, for analyze.Options, each as far trusted as the verdict
// shows. It also returns why some could not be read, which should be told to the user.
func Of(c *bundle.Case, verdict *verify.Verdict) (marks []analyze.Mark, unread []error) {
	signed, unread := verdict.Marks(c)
	for _, m := range signed {
		marks = append(marks, analyze.Mark{
			Verdict: string(m.Verdict), Note: m.Note, Target: m.Target, Substance: m.Substance,
			Author: m.Author, Fingerprint: m.Fingerprint, Event: m.Event, Time: m.Time.UTC(),
			Trusted: m.Trusted, Distrust: m.Distrust,
		})
	}
	return marks, unread
}
