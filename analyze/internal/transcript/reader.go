// Package transcript is what the agents' transcript parsers share: reading
// records, accounting for those that cannot be read, and building a session.
package transcript

import (
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// A Tally is what reading a Unit found besides its sessions.
type Tally struct {
	Files, SubagentFiles, UnparsedLines int

	Gaps    []model.Gap
	Drift   map[Drift]int
	Backups []Backup
	// Unparsed holds lines until a session takes them.
	Unparsed []model.UnparsedLine
}

// A Drift is one way in which records differ from what their parser knows.
type Drift struct {
	Kind string // UnreadType, UnreadField or MissingField
	Name string
}

// The kinds of Drift.
const (
	UnreadType   = "unread_type"
	UnreadField  = "unread_field"
	MissingField = "missing_field"
)

// MaxDrift is how many different Drifts are kept.
const MaxDrift = 200

// citedLines is how many of one file's unparsed lines are cited. All are counted.
const citedLines = 100

// A Reader reads the Units of one worker.
type Reader struct {
	Agent string
	Files model.Files
	Emit  func(*model.Session)
	// Ask passes a question to the unit's Answer.
	Ask func(question string) string
	// Key is that of the events' fingerprints.
	Key HashKey
	// ReadPart, if set, decides whether Part calls read.
	ReadPart func(digest [32]byte, read func())
	// Recovered is given to each new session, while the files are a copy of deleted ones.
	Recovered model.Recovery
	// KeepsCopies asks for Call.Found and Call.Left, which an analysis does not need.
	KeepsCopies bool
	Tally

	lines         record.Splitter
	parser, inner record.Parser
	unparsedSize  int
}

// A Record is one JSON object of a transcript. It lasts until the next is read.
type Record struct {
	*record.Value
	Cite     model.Citation
	Salvaged bool // from a line that did not parse
}

// Event starts an event that rests on the record.
func (r Record) Event() model.Event { return model.Event{Cite: r.Cite, Salvaged: r.Salvaged} }

var errNotObject = errors.New("not a JSON object")

// Records yields the records of a JSON Lines file, and tallies the lines that are not one.
func (r *Reader) Records(f *model.File) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		parsed, unparsed := 0, 0
		err := r.lines.Lines(f, func(line record.Line) bool {
			v, err := r.object(line.Text)
			if err == nil {
				parsed++
				return yield(Record{Value: v, Cite: line.Cite})
			}
			if line.TooLong {
				err = record.ErrLongLine
			}
			r.UnparsedLines++
			unparsed++
			if unparsed <= citedLines {
				r.Gap(model.GapLine, line.Cite, err)
			}
			r.keepUnparsed(line.Text, line.Cite)
			for _, text := range record.Salvage(line.Text) {
				if v, err := r.object(text); err == nil && !yield(Record{v, line.Cite, true}) {
					return false
				}
			}
			return true
		})
		if err != nil {
			r.Gap(model.GapDamaged, f.Cite(), err)
		} else if parsed == 0 && unparsed > 0 { // a crash tears a line, and not a whole file
			r.Gap(model.GapMalformed, f.Cite(), errors.New("none of its lines is a record"))
		}
	}
}

// Peek calls visit with the first records of f until it returns false. It tallies nothing.
func (r *Reader) Peek(f *model.File, visit func(*record.Value) bool) {
	_ = r.lines.Lines(f, func(line record.Line) bool { // Records reports what is wrong with the file
		v, err := r.object(line.Text)
		return err != nil || visit(v)
	})
}

// Whole reads a file that is one JSON object. A file that is not counts as one
// unparsed line, and gives a Record whose Value is nil.
func (r *Reader) Whole(f *model.File) Record {
	text, err := f.Text()
	if err != nil {
		r.Gap(model.GapDamaged, f.Cite(), err)
	}
	if len(text) == 0 {
		return Record{}
	}
	return r.Row([]byte(text), f.Cite())
}

// Piece is like Whole for a file that is only a piece of a transcript. If it
// does not parse it is a gap, and no line of the count.
func (r *Reader) Piece(f *model.File) Record {
	counted := r.UnparsedLines
	rec := r.Whole(f)
	if r.UnparsedLines > counted {
		r.UnparsedLines = counted
		r.Gaps[len(r.Gaps)-1].Kind = model.GapMalformed
	}
	return rec
}

// Row is like Whole for JSON that was read elsewhere.
func (r *Reader) Row(text []byte, cite model.Citation) Record {
	v, err := r.object(text)
	if err != nil {
		r.UnparsedLines++
		r.Gap(model.GapLine, cite, err)
		r.keepUnparsed(text, cite)
	}
	return Record{Value: v, Cite: cite}
}

// The limits on the unparsed text that is kept of one session: of each line, and of all.
const (
	maxUnparsedLine = 1 << 20
	maxUnparsed     = 32 << 20
)

func (r *Reader) keepUnparsed(text []byte, cite model.Citation) {
	const lineCost = 256 // what a line takes besides its text
	if len(r.Unparsed) == 0 {
		r.unparsedSize = 0
	}
	if r.unparsedSize < maxUnparsed {
		text = text[:min(len(text), maxUnparsedLine)]
		r.unparsedSize += len(text) + lineCost
		source, _, _ := strings.Cut(cite.Path, "/")
		r.Unparsed = append(r.Unparsed, model.UnparsedLine{Agent: r.Agent, Source: source, Text: string(text), Cite: cite})
	}
}

// Column is like Whole for JSON in a column of a database.
func (r *Reader) Column(row database.Row, name string) Record {
	if row.IsTrace() {
		v, _ := r.object([]byte(row.Values[name])) // unused space is expected to be damaged, so that is no gap
		return Record{Value: v, Cite: row.Cite}
	}
	return r.Row([]byte(row.Values[name]), row.Cite)
}

// Nested parses JSON that a string holds, and returns nil if it holds none.
// The result lasts until the next call.
func (r *Reader) Nested(text []byte) *record.Value {
	if len(text) == 0 || text[0] != '{' {
		return nil
	}
	v, _ := r.inner.Parse(text)
	return v
}

func (r *Reader) object(text []byte) (*record.Value, error) {
	v, err := r.parser.Parse(text)
	switch {
	case errors.Is(err, model.ErrLimit):
		return nil, err
	case !v.IsObject():
		return nil, errNotObject
	}
	return v, nil
}

// Gap records that something was not seen because of err.
func (r *Reader) Gap(kind model.GapKind, cite model.Citation, err error) {
	if errors.Is(err, model.ErrLimit) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		kind = model.GapLimit
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it ends early")
	}
	r.Gaps = append(r.Gaps, model.Gap{Kind: kind, Agent: r.Agent, Reason: err.Error(), Cite: cite})
}

// Note counts a difference between a record and what its parser knows.
func (r *Reader) Note(kind, name string) {
	if r.Drift == nil {
		r.Drift = map[Drift]int{}
	}
	if drift := (Drift{kind, name[:min(len(name), 200)]}); len(r.Drift) < MaxDrift || r.Drift[drift] > 0 {
		r.Drift[drift]++
	}
}

// Need returns a string that the parser cannot do without, and notes its absence.
func (r *Reader) Need(v *record.Value, key string) string {
	s := v.Get(key).Str()
	if s == "" {
		r.Note(MissingField, key)
	}
	return s
}
