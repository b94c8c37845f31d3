package analyze

import (
	"cmp"
	"iter"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A Result is all that an analysis says. Every list is in a stable order.
type Result struct {
	Options   Options // as applied: Since includes SinceDays
	Summary   Summary
	Findings  []*Finding  // by severity; suppressed ones last
	Incidents []*Incident // the worst first
	Triage    Triage

	Sessions   []*Session // the newest first
	Activity   []Activity // the hours in which anything happened
	Hosts      []Touched  // contacted by tool calls
	Files      []Touched  // changed by tool calls
	Leads      []Lead
	Components []Component
	Artifacts  []Artifact
	Indicators []Indicator
	Inputs     []Input

	store     *index.Index
	ownsStore bool
	timeline  *timeline.Timeline
	// pages has where the records of each of Sessions are, and pagesOf finds them by the session's key.
	pages       []timeline.SessionPages
	pagesOf     func() map[output.SessionKey]*timeline.SessionPages
	transcripts func() (*reread.Case, error)
	// withSecrets are the transcripts from which secrets is learnt. No index holds that.
	withSecrets []timeline.Origin
	secrets     *safetext.Masker
	// uncut has the texts of the sessions that Whole was asked for.
	uncut map[output.SessionKey]reread.Texts
}

func (r *Result) period() output.Period {
	return output.Period{First: r.Options.Since, Last: r.Options.Until}
}

func (r *Result) describeCase(c *bundle.Case) {
	r.Summary.Head = c.Head().String()
	r.Summary.Damaged = len(c.Faults()) > 0
	r.Summary.Extract = c.IsExtract()
	r.Summary.FirstEvent = c.FirstEvent()
	for _, event := range c.Events {
		if event.Receipt != nil && event.Receipt.Kind == bundle.EventAcquire {
			// A later signer can write any name, so the first one stands.
			r.Summary.Host = cmp.Or(r.Summary.Host, event.Receipt.Subject)
			r.Summary.LastAcquired = event.Receipt.Ended.UTC()
		}
	}
}

// findPagesByKey is called once the keys of the sessions are masked.
func (r *Result) findPagesByKey() {
	sessions, pages := r.Sessions, r.pages
	r.pagesOf = sync.OnceValue(func() map[output.SessionKey]*timeline.SessionPages {
		byKey := make(map[output.SessionKey]*timeline.SessionPages, len(sessions))
		for i, s := range sessions {
			byKey[s.Key()] = &pages[i]
		}
		return byKey
	})
}

// Timeline yields the records by time, and one without a time where it was
// written. A Record lasts until the next is yielded. Several goroutines may each range over it.
func (r *Result) Timeline() iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		if r.Options.NoTimeline || r.timeline == nil {
			return
		}
		err := r.timeline.Each(r.store, func(record *Record) bool {
			record.Host = r.Summary.Host
			return yield(record, nil)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Records yields those of one of r.Sessions as they were recorded: each after its
// parent, and a subagent's after the call that started it. Records that were cut
// from a transcript come last. A Record lasts until the next is yielded.
func (r *Result) Records(s *Session) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		if r.Options.NoTimeline || r.pagesOf == nil {
			return
		}
		pages := r.pagesOf()[s.Key()]
		if pages == nil {
			return
		}
		uncut := r.uncut[s.Key()]
		err := pages.Each(r.store, r.period(), func(record *Record, key uint64) bool {
			record.Host = r.Summary.Host
			if texts, found := uncut[key]; found {
				record.Input, record.Result, record.Stderr = texts.Input, texts.Result, texts.Stderr
				record.Cut = false
			}
			return yield(record, nil)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Close removes the temporary file that holds the records, if the analysis needed one.
func (r *Result) Close() error {
	if !r.ownsStore {
		return nil
	}
	r.ownsStore = false
	return r.store.Close()
}
