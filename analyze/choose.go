package analyze

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A sessionKey names a session. Two homes can hold the same ID.
type sessionKey struct{ source, agent, id string }

func keyOf(s *model.Session) sessionKey { return sessionKey{s.Source, s.Agent, s.ID} }

func (k sessionKey) compare(other sessionKey) int {
	return cmp.Or(cmp.Compare(k.source, other.source), cmp.Compare(k.agent, other.agent), cmp.Compare(k.id, other.id))
}

// A span is from the first to the last of some times.
type span struct{ first, last time.Time }

func (s *span) add(times ...time.Time) {
	for _, t := range times {
		if !t.IsZero() && (s.first.IsZero() || t.Before(s.first)) {
			s.first = t
		}
		if t.After(s.last) {
			s.last = t
		}
	}
}

// inWindow reports whether a span meets Since and Until. What has no time cannot be ruled out.
func (o Options) inWindow(first, last time.Time) bool {
	return first.IsZero() || !last.Before(o.Since) && (o.Until.IsZero() || !first.After(o.Until))
}

// choose applies the options that leave things out. Those that count from the
// newest session cost a pass over the transcripts.
func (a *analysis) choose(ctx context.Context) error {
	for _, prompt := range a.host.History {
		a.totals.activity.add(prompt.Time)
	}
	for _, job := range a.host.Jobs {
		a.totals.activity.add(job.Created, job.Updated)
	}
	if a.SinceDays > 0 || a.Limit > 0 || !a.Since.IsZero() || !a.Until.IsZero() {
		spans, err := a.spans(ctx)
		if err != nil {
			return err
		}
		if from := a.totals.activity.last.AddDate(0, 0, -a.SinceDays); a.SinceDays > 0 && from.After(a.Since) {
			a.Since = from
		}
		a.chooseSessions(spans)
	}
	a.host.History = slices.DeleteFunc(a.host.History, func(p *model.HistoryPrompt) bool {
		return a.NoHistory || !a.inWindow(p.Time, p.Time)
	})
	return nil
}

func (a *analysis) spans(ctx context.Context) (map[sessionKey]span, error) {
	spans := map[sessionKey]span{}
	return spans, inOrder(ctx, a, func(r *transcript.Reader, unit transcript.Unit) (list []model.SessionSummary) {
		readUnit(r, unit, func(s *model.Session) {
			if len(s.Events) > 0 || len(s.IDs) > 0 {
				list = append(list, model.SessionSummary{Agent: s.Agent, Source: s.Source, ID: s.ID, Start: s.Start, End: s.End})
			}
		})
		return list
	}, func(list []model.SessionSummary) error {
		for _, s := range list {
			key := sessionKey{s.Source, s.Agent, s.ID}
			whole := spans[key]
			whole.add(s.Start, s.End)
			spans[key] = whole
			a.totals.activity.add(s.Start, s.End)
		}
		return nil
	})
}

func (a *analysis) chooseSessions(spans map[sessionKey]span) {
	newestFirst := slices.SortedFunc(maps.Keys(spans), func(x, y sessionKey) int {
		return cmp.Or(spans[y].last.Compare(spans[x].last), x.compare(y))
	})
	a.chosen = map[sessionKey]bool{}
	for _, key := range newestFirst {
		if a.inWindow(spans[key].first, spans[key].last) && (a.Limit <= 0 || len(a.chosen) < a.Limit) {
			a.chosen[key] = true
		}
	}
	a.totals.leftOut = len(spans) - len(a.chosen)
}
