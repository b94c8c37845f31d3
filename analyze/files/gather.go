package files

import (
	"context"
	"slices"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/parallel"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/analyze/internal/walk"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// gathered is all that a case holds on a target.
type gathered struct {
	target  target
	steps   []*step
	backups []namedBackup
	gaps    []output.Gap
	homes   map[string]string // the home folder of each source
	// secrets are those of every session: one may write a password that only another shows to be one.
	secrets []*safetext.Masker
}

func gather(ctx context.Context, c *bundle.Case, t target, options Options) (*gathered, error) {
	set, err := evidence.Open(c)
	if err != nil {
		return nil, err
	}
	units := agents.Units(set.Files)
	host := &model.Host{Files: set, Acquisitions: set.Acquisitions}
	all := &gathered{target: t, gaps: []output.Gap{}, homes: map[string]string{}}
	all.addGaps(agents.ReadHost(host, set.Files, units), model.GapStore)

	transcripts := reread.New(set)
	newWorker := func(ctx context.Context) func(transcript.Unit) (*gathered, error) {
		reader := transcripts.NewReader(ctx, false)
		return func(unit transcript.Unit) (*gathered, error) {
			found := &gathered{target: t, homes: map[string]string{}}
			found.gaps = reader.WithCopies(&unit, func(s *model.Session, backups []transcript.Backup) {
				agents.InferDecisions(host, s)
				found.readSession(s, backups, unit.Files[0].Modified, options)
			})
			return found, reader.Err()
		}
	}
	if err := parallel.InOrder(ctx, units, newWorker, all.take); err != nil {
		return nil, err
	}
	all.dropRepeats()
	all.addBackups(host.FileVersions)
	all.addStored(set)
	slices.SortStableFunc(all.steps, func(a, b *step) int { return a.order.Compare(b.order) })
	if !options.NoRedact {
		walk.Strings(&all.gaps, safetext.Mask)
	}
	return all, nil
}

func (g *gathered) take(more *gathered) error {
	g.steps = append(g.steps, more.steps...)
	g.backups = append(g.backups, more.backups...)
	g.gaps = append(g.gaps, more.gaps...)
	g.secrets = append(g.secrets, more.secrets...)
	for source, home := range more.homes {
		if g.homes[source] == "" {
			g.homes[source] = home
		}
	}
	return nil
}

func (g *gathered) addGaps(gaps []output.Gap, kind model.GapKind) {
	for _, gap := range gaps {
		if gap.Kind == kind {
			g.gaps = append(g.gaps, gap)
		}
	}
}

// readSession keeps the steps on the target, and those that may reach it from a folder above.
// A session with no times is put at the time when its file was last written.
func (g *gathered) readSession(s *model.Session, backups []transcript.Backup, written time.Time, options Options) {
	first := len(g.steps)
	calls := newCallReader(s)
	clock := s.Start
	if clock.IsZero() {
		clock = written
	}
	for _, e := range s.Events {
		if !e.Time.IsZero() {
			clock = e.Time
		}
		if e.Kind != model.KindCall {
			continue
		}
		for i, step := range calls.stepsOf(e.Call, e.Cwd) {
			if step.reachesBelow || g.target.matches(step.place) {
				step.describe(s, e, i, clock)
				g.steps = append(g.steps, step)
			}
		}
	}
	if !options.NoRedact {
		g.noteSecrets(detect.MaskerOf(s), g.steps[first:])
	}
	g.homes[s.Source] = s.Home
	g.nameBackups(s, backups)
}

func (g *gathered) noteSecrets(masker *safetext.Masker, steps []*step) {
	if masker == nil {
		return
	}
	g.secrets = append(g.secrets, masker)
	for _, step := range steps {
		step.masker = masker
	}
}

// dropRepeats keeps one of the copies that forked and resumed sessions make of a call: the one that says most.
func (g *gathered) dropRepeats() {
	best := map[stepID]*step{}
	for _, s := range g.steps {
		if known := best[s.id]; known == nil || s.rank > known.rank {
			best[s.id] = s
		}
	}
	g.steps = slices.DeleteFunc(g.steps, func(s *step) bool { return best[s.id] != s })
}
