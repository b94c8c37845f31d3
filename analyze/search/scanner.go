package search

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A scanner searches one job after another, and reuses its memory.
type scanner struct {
	ctx    context.Context
	reader *reread.Reader
	query  *Query
	filter *hitFilter
	redact bool
	record.Splitter
	matcher

	job             *job
	newest, version *model.File
	earlier         bool
	places          *reread.Places // of version, once it has a hit
	// reported has the version in which each matching line or row was first found.
	reported map[uint64]*model.File
	inRows   map[int]bool // the terms that a database has in a row
}

func (s *scanner) scan(j *job) {
	defer close(j.hits)
	s.job = j
	s.reported = nil
	if len(j.files) > 1 || j.files[0].Earlier != nil {
		s.reported = map[uint64]*model.File{}
	}
	s.inRows = map[int]bool{}
	if s.reader.Err() == nil && isDatabase(j.files[0]) {
		s.eachVersion(s.scanRows)
	}
	// A database is read as bytes too, since those keep what was deleted from it.
	s.eachVersion(s.scanBytes)
}

func (s *scanner) eachVersion(scan func(*model.File) error) {
	for _, newest := range s.job.files {
		for f := newest; f != nil && s.reader.Err() == nil; f = f.Earlier {
			s.newest, s.version, s.places = newest, f, nil
			s.earlier = f != s.reader.Named(f.Name)
			if err := scan(f); err != nil {
				s.noteGap(f.Cite(), err)
			}
		}
	}
}

func (s *scanner) noteGap(cite model.Citation, err error) {
	gap := model.Gap{Kind: model.GapMalformed, Agent: s.version.Agent, Reason: strings.Replace(err.Error(), cite.Path+" is", "it is", 1), Cite: cite}
	if errors.Is(err, bundle.ErrDamaged) {
		gap.Kind = model.GapDamaged
	} else if errors.Is(err, model.ErrLimit) {
		gap.Kind = model.GapLimit
	}
	s.job.gaps = append(s.job.gaps, gap)
}

// startOf returns a file's first bytes. An error comes again when the file is read.
func startOf(f *model.File) string {
	var start [16]byte
	r, err := f.Open()
	if err != nil {
		return ""
	}
	n, _ := io.ReadFull(r, start[:])
	return string(start[:n])
}

const (
	gzipMagic = "\x1f\x8b\x08"
	zipMagic  = "PK\x03\x04"
)

func (s *scanner) scanBytes(f *model.File) error {
	start := startOf(f)
	if strings.HasPrefix(start, zipMagic) {
		s.noteGap(f.Cite(), errors.New("it is a zip archive, whose members were not unpacked"))
	}
	// For these, `locard cat` would count other lines than those of the decoded text.
	if strings.HasPrefix(start, gzipMagic) || isMisnamedZstd(f, start) {
		return s.scanLines(decoded(f), func(record.Line) model.Citation { return f.Cite() })
	}
	return s.scanLines(decoded(f), func(line record.Line) model.Citation { return line.Cite })
}

// decoded returns f as a file whose lines are text.
func decoded(f *model.File) *model.File {
	switch start := startOf(f); {
	case strings.HasPrefix(start, "\xff\xfe"), strings.HasPrefix(start, "\xfe\xff"):
		return through(f, func(r io.Reader) (io.Reader, error) {
			return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
		})
	case strings.HasPrefix(start, gzipMagic):
		// This format cannot expand much past the limit that is set on zstd.
		return through(f, func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) })
	case isMisnamedZstd(f, start):
		plain := *f // a name must not hide text from a search
		plain.Path = ""
		return &plain
	}
	return f
}

func isMisnamedZstd(f *model.File, start string) bool {
	isFrame := strings.HasPrefix(start, "\x28\xb5\x2f\xfd")
	isSkippableFrame := strings.HasPrefix(start[min(1, len(start)):], "\x2a\x4d\x18")
	return strings.HasSuffix(f.Path, ".zst") && !isFrame && !isSkippableFrame
}

// through returns a file whose content is that of f, decoded.
func through(f *model.File, decode func(io.Reader) (io.Reader, error)) *model.File {
	copied := *f
	copied.Open = func() (io.Reader, error) {
		r, err := f.Open()
		if err != nil {
			return nil, err
		}
		return decode(r)
	}
	return &copied
}

func (s *scanner) scanLines(f *model.File, cite func(record.Line) model.Citation) error {
	var around lineContext
	return s.Lines(f, func(line record.Line) bool {
		if line.TooLong {
			s.noteGap(line.Cite, record.ErrLongLine)
		}
		// Nothing keeps this text past the line: report copies what it needs.
		text := strings.TrimRight(unsafe.String(unsafe.SliceData(line.Text), len(line.Text)), "\r\n")
		around.next(text)
		for _, m := range s.find(s.query, text) {
			if s.inRows[m.term] {
				continue
			}
			if s.redact {
				m = s.hideByContext(m, &around)
			}
			s.report(cite(line), text, m)
		}
		return s.ctx.Err() == nil
	})
}

// hideByContext masks what only the file, or the lines before it, show to be a secret.
func (s *scanner) hideByContext(m match, around *lineContext) match {
	if agents.HoldsLogins(s.version) && isDatabaseOrLog(s.version) {
		return match{term: m.term, text: "[not shown: the unused space of this database may hold login tokens]"}
	}
	if masked, hidden := around.masked(); hidden {
		return match{term: m.term, text: masked}
	}
	return m
}

// How much of the text before a match, and in all, a hit has.
const (
	leadSize    = 60
	excerptSize = 200
)

// report sends a hit, unless a newer version has given the same one.
func (s *scanner) report(cite model.Citation, whole string, m match) {
	term := s.query.terms[m.term].label
	if s.reported != nil {
		key := transcript.Hash(term, whole)
		if first := s.reported[key]; first != nil && first != s.version {
			return
		}
		s.reported[key] = s.version
	}
	if s.places == nil {
		s.places = s.reader.Places(s.newest, s.version)
	}
	place := s.places.At(cite)
	cite.Earlier = s.earlier
	hit := Hit{
		Cite: cite, Agent: s.version.Agent, Term: term, Earlier: s.earlier, Gone: !s.earlier && !s.version.Sight.Present(),
		Time: place.Time, SessionID: place.SessionID, Actor: place.Actor,
	}
	if !s.filter.keeps(&hit, s.version.Source, place) {
		return
	}
	hit.Text = strings.Clone(s.excerpt(m.text, max(0, m.start-leadSize), place.Masker))
	select {
	case s.job.hits <- hit:
	case <-s.ctx.Done():
	}
}

func (s *scanner) excerpt(text string, from int, masker *safetext.Masker) string {
	if s.redact {
		return masker.ExcerptAt(text, from, excerptSize)
	}
	for from > 0 && from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	if from > 0 {
		return "…" + safetext.Truncate(text[from:], excerptSize)
	}
	return safetext.Truncate(text, excerptSize)
}
