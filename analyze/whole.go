package analyze

import (
	"context"
	"errors"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
)

// keepCase lets Whole read a case again. files may be nil, and are then listed when they are first needed.
func (r *Result) keepCase(c *bundle.Case, files *evidence.Set) {
	if !r.Options.KeepCase {
		return
	}
	r.transcripts = sync.OnceValues(func() (_ *reread.Case, err error) {
		if files == nil {
			if files, err = evidence.Open(c); err != nil {
				return nil, err
			}
		}
		return reread.New(files), nil
	})
}

// Whole reads some of r.Sessions from their transcripts again, which needs Options.KeepCase. It returns
// a Result like r, whose Records of those sessions have their texts uncut. Only r need be closed.
func (r *Result) Whole(ctx context.Context, sessions ...*Session) (*Result, error) {
	if r.transcripts == nil {
		return nil, errors.New("whole records need an analysis with KeepCase")
	}
	transcripts, err := r.transcripts()
	if err != nil {
		return nil, err
	}
	origins := map[output.SessionKey][]timeline.Origin{}
	for _, s := range sessions {
		if pages := r.pagesOf()[s.Key()]; pages != nil {
			origins[s.Key()] = pages.Origins
		}
	}
	reader := transcripts.NewReader(ctx, !r.Options.NoRedact)
	reader.Known = r.secrets
	if r.secrets == nil && !r.Options.NoRedact { // as after a Look
		if _, err := reader.LearnSecrets(r.withSecrets); err != nil {
			return nil, err
		}
	}
	texts, err := reader.Texts(origins, r.store.Secret())
	if err != nil {
		return nil, err
	}
	whole := *r
	whole.uncut = texts
	whole.ownsStore = false
	return &whole, nil
}

// WholeSize returns about how many bytes the texts of a session's records have when they are uncut.
func (r *Result) WholeSize(s *Session) int {
	if pages := r.pagesOf()[s.Key()]; pages != nil {
		return pages.TextSize
	}
	return 0
}
