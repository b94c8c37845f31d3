package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A Passage is what a citation names, ready for reading. Its strings are evidence.
type Passage struct {
	Cite analyze.Citation `json:"citation"`
	// Records are those of a session that the line or row holds, whole.
	Records []analyze.Record `json:"-"`
	// Lines are the cited line with a few around it, the start of a cited file, or the columns of a cited row.
	Lines []Line `json:"lines"`
	// More says that a cited file goes on past Lines.
	More bool `json:"more,omitempty"`
}

// A Line is one line of a Passage.
type Line struct {
	Number int    `json:"line,omitempty"`
	Column string `json:"column,omitempty"`
	Text   string `json:"text"`
	Cited  bool   `json:"cited,omitempty"`
}

// How many lines a Passage has: on each side of a cited one, and of a cited file.
const (
	linesAround = 3
	linesOfFile = 200
)

// Open returns what a citation names, such as that of a hit. Secrets in it are masked unless options.NoRedact is set.
func Open(ctx context.Context, c *bundle.Case, cite analyze.Citation, options Options) (*Passage, error) {
	files, err := evidence.Open(c)
	if err != nil {
		return nil, err
	}
	newest, version := versionOf(files, cite)
	if version == nil {
		// A transcript that only grew is known by its last digest, and has the same lines.
		newest = files.Named(cite.Path)
		version = grownFrom(files, newest, cite)
	}
	if version == nil {
		return nil, fmt.Errorf("the case stores no such version of %s", cite.Path)
	}
	s := &scanner{ctx: ctx, reader: reread.New(files).NewReader(ctx, !options.NoRedact), redact: !options.NoRedact}
	s.job, s.newest, s.version = &job{files: []*model.File{version}}, newest, version
	passage := &Passage{Cite: cite}
	passage.Cite.Earlier = version != files.Named(cite.Path)
	var masker *safetext.Masker
	passage.Records, masker = s.reader.RecordsAt(newest, version, cite)
	switch {
	case cite.Table != "":
		err = s.addColumns(passage)
	case agents.HoldsLogins(version) && s.redact && isDatabaseOrLog(version):
		err = errors.New("it is a database that may hold login tokens; cite a row of it, or give --no-redact")
	default:
		err = s.addLines(passage)
	}
	if err := cmp.Or(s.reader.Err(), err); err != nil {
		return nil, fmt.Errorf("%s: %w", cite.Path, err)
	}
	if s.redact {
		passage.Cite.Path = safetext.Mask(cite.Path)
		for i := range passage.Lines {
			passage.Lines[i].Text = masker.Mask(passage.Lines[i].Text)
		}
	}
	return passage, nil
}

// grownFrom returns the version of a file that the cited one later grew into, or nil.
func grownFrom(files *evidence.Set, newest *model.File, cite analyze.Citation) *model.File {
	for recorded := files.View.File(cite.Path); recorded != nil; recorded = recorded.Earlier {
		if recorded.Digest.String() == cite.Digest {
			return newest.At(recorded.Event)
		}
	}
	return nil
}

func (s *scanner) addColumns(passage *Passage) error {
	row, err := readRow(s.reader, s.version, passage.Cite)
	for _, column := range slices.Sorted(maps.Keys(row.Values)) {
		text := row.Values[column]
		if s.redact {
			// The column's name may be all that shows a value to be a secret.
			text = strings.TrimPrefix(safetext.Mask(column+": "+text), column+": ")
		}
		if s.redact && agents.IsLoginRow(row) {
			text = maskedLogin
		}
		passage.Lines = append(passage.Lines, Line{Column: column, Text: text, Cited: true})
	}
	return err
}

func (s *scanner) addLines(passage *Passage) error {
	cited := passage.Cite.Line
	first, last := cited-linesAround, cited+linesAround
	switch {
	case cited == 0:
		last = linesOfFile
	case len(passage.Records) > 0 || strings.HasSuffix(s.version.Path, ".jsonl"): // its neighbours are other records
		first, last = cited, cited
	}
	var around lineContext
	reached := 0
	err := s.Lines(decoded(s.version), func(line record.Line) bool {
		reached = line.Cite.Line
		if reached > last {
			passage.More = cited == 0
			return false
		}
		text := strings.TrimRight(string(line.Text), "\r\n")
		around.next(text)
		if reached < first {
			return s.ctx.Err() == nil
		}
		if masked, hidden := around.masked(); hidden && s.redact {
			text = masked
		}
		passage.Lines = append(passage.Lines, Line{Number: reached, Text: text, Cited: reached == cited})
		return true
	})
	if err == nil && reached < cited {
		return fmt.Errorf("it has no line %d", cited)
	}
	return err
}

// CitationOf turns what bundle.View.ParseCitation returns into a citation for Open.
func CitationOf(citation bundle.Citation, file *bundle.File) analyze.Citation {
	return analyze.Citation{Path: file.Name(), Digest: file.Digest.String(), Line: citation.Line, Table: citation.Table, Row: citation.Row}
}
