package analyze

import (
	"context"

	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
)

// Transcripts are those of an open case, ready to be read again. They are safe on many goroutines.
type Transcripts struct{ files *reread.Case }

// OpenTranscripts lists the transcripts of a case, which must stay open.
func OpenTranscripts(c *bundle.Case) (*Transcripts, error) {
	files, err := evidence.Open(c)
	if err != nil {
		return nil, err
	}
	return &Transcripts{reread.New(files)}, nil
}

// Whole reads some of r.Sessions from their transcripts again. It returns a Result like r,
// whose Records of those sessions have their texts uncut. Only r need be closed.
func (r *Result) Whole(ctx context.Context, from *Transcripts, sessions ...*Session) (*Result, error) {
	origins := map[output.SessionKey][]timeline.Origin{}
	for _, s := range sessions {
		if pages := r.pagesOf()[s.Key()]; pages != nil {
			origins[s.Key()] = pages.Origins
		}
	}
	texts, err := from.files.NewReader(ctx, !r.Options.NoRedact).Texts(origins, r.store.Secret())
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
