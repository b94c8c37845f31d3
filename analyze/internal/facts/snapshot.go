package facts

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A Snapshot is what a script that restores a user's shell defines.
type Snapshot struct {
	Definitions []Definition // in order; a later one replaces an earlier one of its name
	Paths       []Definition // each value given to PATH, in Text
	Unparsed    bool
	OverLimit   bool
}

// A Definition is a function, an alias or a value of PATH.
type Definition struct {
	Name   string
	Alias  bool
	Text   string // as written, decoded if it was stored in base64
	Offset int    // of the statement in the snapshot
	// Facts are what calling it does. Its arguments and input have the origin Input.
	Facts *Facts
}

type snapshotReader struct {
	Snapshot
	wanted func(name string) bool
	offset int
	source string
}

func (r *snapshotReader) function(name string) {
	if r.wanted(name) {
		r.Definitions = append(r.Definitions, Definition{Name: name, Text: r.source, Offset: r.offset})
	}
}

func (r *snapshotReader) alias(name, body string) {
	if r.wanted(name) {
		r.Definitions = append(r.Definitions, Definition{Name: name, Alias: true, Text: body, Offset: r.offset})
	}
}

func (r *snapshotReader) path(text string) {
	r.Paths = append(r.Paths, Definition{Name: "PATH", Text: text, Offset: r.offset})
}

// ReadSnapshot reads a shell snapshot, and reduces the functions and aliases
// whose names are wanted.
func ReadSnapshot(text string, wanted func(name string) bool) Snapshot {
	r, reader := NewReducer("", ""), &snapshotReader{wanted: wanted}
	r.snapshot = reader
	r.Set("HOME", "$HOME") // so that a "~" in PATH is one that was written there
	for _, piece := range r.shell("", 0).pieces(text) {
		s := r.shell("", len(piece.text))
		reader.offset, reader.source = piece.offset, piece.text
		s.script(literal(piece.text), model.POSIX, value{})
		if name := functionName().FindStringSubmatch(piece.text); s.facts.Unparsed && name != nil {
			reader.function(name[1] + name[2])
		}
		reader.Unparsed = reader.Unparsed || s.close().Unparsed
		reader.OverLimit = reader.OverLimit || s.facts.OverLimit
	}
	r.snapshot = nil
	input := opaque(Origin{Kind: Input})
	for i, d := range reader.Definitions {
		s := r.shell("", len(d.Text))
		s.args = []value{input}
		switch {
		case d.Alias:
			s.script(literal(d.Text+` "$@"`), model.POSIX, input)
		case r.functions[d.Name] != nil:
			s.callFunction(d.Name, s.args, input)
		default:
			_, body, _ := strings.Cut(d.Text, "{")
			s.vars["1"] = input
			s.loose(strings.NewReplacer("$@", "$1", "$*", "$1").Replace(body), input)
		}
		reader.Definitions[i].Facts = s.close()
		reader.OverLimit = reader.OverLimit || s.facts.OverLimit
	}
	return reader.Snapshot
}

type piece struct {
	offset int
	text   string
}

var functionName = pattern(`^(?:function\s+([^\s({]+)|([^\s(=]+)\s*\(\))`)

// pieces cuts a script into its statements. If it does not parse, the cuts are
// at lines that start a definition, so that one odd function costs only itself.
func (s *shell) pieces(text string) []piece {
	var starts []int
	if file, err := s.parse(text); err == nil && !strings.Contains(text, "\r") {
		for _, stmt := range file.Stmts {
			starts = append(starts, min(int(stmt.Pos().Offset()), len(text)))
		}
	} else {
		offset := 0
		for line := range strings.Lines(text) {
			if first, _, _ := strings.Cut(line, " "); offset == 0 || among(first, "alias export eval") || functionName().MatchString(line) {
				starts = append(starts, offset)
			}
			offset += len(line)
		}
	}
	slices.Sort(starts)
	pieces := make([]piece, len(starts))
	for i, end := range append(after(starts, 1), len(text))[:len(starts)] {
		pieces[i] = piece{starts[i], text[starts[i]:end]}
	}
	return pieces
}
