package search

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A scanner searches one job after another, and reuses its memory.
type scanner struct {
	ctx    context.Context
	files  *evidence.Set
	query  *Query
	redact bool
	record.Splitter
	matcher

	job     *job
	version *model.File
	earlier bool
	// reported has the version in which each matching line or row was first found.
	reported map[uint64]*model.File
	inRows   map[int]bool // the terms that a database has in a row
}

func (s *scanner) scan(j *job) {
	defer close(j.hits)
	s.job, s.reported, s.inRows = j, nil, map[int]bool{}
	if len(j.files) > 1 || j.files[0].Earlier != nil {
		s.reported = map[uint64]*model.File{}
	}
	if isDatabase(j.files[0]) {
		s.eachVersion(s.scanRows)
	}
	// A database is read as bytes too, since those keep what was deleted from it.
	s.eachVersion(s.scanBytes)
}

func (s *scanner) eachVersion(scan func(*model.File) error) {
	for _, newest := range s.job.files {
		for f := newest; f != nil && s.ctx.Err() == nil; f = f.Earlier {
			s.version, s.earlier = f, f != newest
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

func (s *scanner) scanBytes(f *model.File) error {
	switch start := startOf(f); {
	case strings.HasPrefix(start, "\xff\xfe"), strings.HasPrefix(start, "\xfe\xff"):
		f = through(f, func(r io.Reader) (io.Reader, error) {
			return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
		})
	case strings.HasPrefix(start, "\x1f\x8b\x08"):
		// This format cannot expand much past the limit that is set on zstd.
		f = through(f, func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) })
		return s.scanLines(f, func(record.Line) model.Citation { return f.Cite() })
	case strings.HasPrefix(start, "PK\x03\x04"):
		s.noteGap(f.Cite(), errors.New("it is a zip archive, whose members were not unpacked"))
	case strings.HasSuffix(f.Path, ".zst") && !strings.HasPrefix(start, "\x28\xb5\x2f\xfd") && !strings.HasPrefix(start[min(1, len(start)):], "\x2a\x4d\x18"):
		plain := *f // a name must not hide text from a search
		plain.Path = ""
		return s.scanLines(&plain, func(record.Line) model.Citation { return f.Cite() })
	}
	return s.scanLines(f, func(line record.Line) model.Citation { return line.Cite })
}

// through returns a file whose content is that of f, decoded.
func through(f *model.File, decode func(io.Reader) (io.Reader, error)) *model.File {
	decoded := *f
	decoded.Open = func() (io.Reader, error) {
		r, err := f.Open()
		if err != nil {
			return nil, err
		}
		return decode(r)
	}
	return &decoded
}

func (s *scanner) scanLines(f *model.File, cite func(record.Line) model.Citation) error {
	var key keyBlock
	return s.Lines(f, func(line record.Line) bool {
		if line.TooLong {
			s.noteGap(line.Cite, record.ErrLongLine)
		}
		// Nothing keeps this text past the line: report copies what it needs.
		text, secret := unsafe.String(unsafe.SliceData(line.Text), len(line.Text)), key.holds(line.Text)
		for _, m := range s.find(s.query, strings.TrimRight(text, "\r\n")) {
			if secret && s.redact {
				m.text, m.start = "[REDACTED:private_key]", 0
			}
			if !s.inRows[m.term] {
				s.report(cite(line), text, m)
			}
		}
		return s.ctx.Err() == nil
	})
}

// A keyBlock follows a private key over the lines of a file, none of which shows by itself that it is secret.
type keyBlock struct{ open bool }

func (k *keyBlock) holds(line []byte) bool {
	const longestLine = 200
	if len(line) > longestLine {
		k.open = false
	} else if bytes.Contains(line, []byte("PRIVATE KEY")) {
		k.open = bytes.Contains(line, []byte("-----BEGIN")) && !bytes.Contains(line, []byte("-----END"))
		return false
	}
	return k.open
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
		key := transcript.Hash(term, strings.TrimRight(whole, "\r\n"))
		if first := s.reported[key]; first != nil && first != s.version {
			return
		}
		s.reported[key] = s.version
	}
	hit := Hit{Cite: cite, Agent: s.version.Agent, Term: term, Earlier: s.earlier, Gone: !s.earlier && !s.version.Sight.Present()}
	hit.Text = strings.Clone(excerpt(m.text, max(0, m.start-leadSize), s.redact))
	select {
	case s.job.hits <- hit:
	case <-s.ctx.Done():
	}
}

func excerpt(text string, from int, redact bool) string {
	if redact {
		return safetext.ExcerptAt(text, from, excerptSize)
	}
	for from > 0 && from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	if from > 0 {
		return "…" + safetext.Truncate(text[from:], excerptSize)
	}
	return safetext.Truncate(text, excerptSize)
}
