package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A Doc is one version of a file that is being read.
type Doc struct {
	*Collector
	File     *model.File
	Declared model.Declared // what its components start from

	rel    string
	text   string
	source []byte // what a JSON file's values point into
	lines  *[]int // where each line starts, once a citation has needed it
	failed bool
}

// In returns d as it applies to one project only.
func (d *Doc) In(scope model.Scope, project string) *Doc {
	inner := *d
	inner.Declared.Scope = scope
	inner.Declared.Project = project
	return &inner
}

// Fail records that the file could not be understood.
func (d *Doc) Fail(kind model.GapKind, err error) {
	d.failed = true
	d.Reader.Gap(kind, d.File.Cite(), err)
	if known := d.asSettings(); known != nil {
		known.Parsed = false
	}
}

// asSettings returns the file's entry among the settings files, or nil if it has none yet.
func (d *Doc) asSettings() *model.SettingsFile {
	if last := len(d.SettingsFiles) - 1; last >= 0 && d.SettingsFiles[last].Cite.Path == d.File.Name {
		return d.SettingsFiles[last]
	}
	return nil
}

// Text returns the file's text.
func (d *Doc) Text() string {
	if d.text == "" {
		var err error
		if d.text, err = d.File.Text(); err != nil {
			d.Fail(model.GapDamaged, err)
		}
	}
	return d.text
}

// PlainText is Text for a format whose reader would take NUL bytes without a word. It reports whether there are none.
func (d *Doc) PlainText() (string, bool) {
	hasNUL := strings.Contains(d.Text(), "\x00")
	if hasNUL {
		d.Fail(model.GapMalformed, errors.New("it holds NUL bytes, as UTF-16 without a byte-order mark does"))
	}
	return d.text, !hasNUL
}

// Parse reads the file as JSON, TOML or YAML. If it cannot, it records the gap and returns nil.
func (d *Doc) Parse() *record.Value {
	v, source, err := decode(d.File.Path, d.Text())
	if err != nil {
		d.Fail(model.GapMalformed, err)
	}
	d.source = source
	return v
}

// ParseSettings is Parse for a file that can declare hooks.
func (d *Doc) ParseSettings() *record.Value {
	v := d.Parse()
	if v != nil && !v.IsObject() {
		d.Fail(model.GapMalformed, errors.New("it holds a value other than an object"))
	}
	if known := d.asSettings(); known != nil {
		known.Sight.First = d.File.Sight.First
	} else {
		d.SettingsFiles = append(d.SettingsFiles, &model.SettingsFile{Declared: d.Declared, Parsed: !d.failed})
	}
	return v
}

// maxSearched is the size of the largest TOML or YAML file in which each component's line is looked for.
const maxSearched = 256 << 10

// Cite cites the line on which v is written, or else the whole file.
func (d *Doc) Cite(v *record.Value) model.Citation {
	switch {
	case v == nil:
	case d.source != nil:
		return d.CiteAt(v.Offset(d.source))
	case len(d.text) <= maxSearched:
		// The parsers of TOML and YAML give no positions, so a line is cited only if no other could be meant.
		for _, written := range []string{v.Str(), string(v.Key())} {
			if written != "" && strings.Count(d.text, written) == 1 {
				return d.CiteAt(strings.Index(d.text, written))
			}
		}
	}
	return d.File.Cite()
}

// CiteAt cites the line that holds Text()[index].
func (d *Doc) CiteAt(index int) model.Citation {
	if index < 0 {
		return d.File.Cite()
	}
	line, _ := slices.BinarySearch(d.lineStarts(), index+1)
	return d.CiteLine(line)
}

// CiteLine cites a line of Text(), counting from 1.
func (d *Doc) CiteLine(line int) model.Citation {
	starts := d.lineStarts()
	if line < 1 || line > len(starts) {
		return d.File.Cite()
	}
	return d.File.CiteTextLine(d.text, line, starts[line-1])
}

func (d *Doc) lineStarts() []int {
	if *d.lines == nil {
		start := 0
		for line := range strings.Lines(d.text) {
			*d.lines = append(*d.lines, start)
			start = start + len(line)
		}
	}
	return *d.lines
}

type component[T any] interface {
	*T
	Declaration() *model.Declared
}

// Add appends item to list as something that d declares at cite. If a newer
// version of the file has declared the same, Add extends that one's sight and returns nil.
func Add[T any, P component[T]](d *Doc, list *[]P, item T, cite model.Citation) P {
	identity := fmt.Sprintf("%s %s %#v", d.File.Name, d.Declared.Project, item)
	if newer := d.seen[identity]; newer != nil {
		newer.Sight.First = d.File.Sight.First
		return nil
	}
	declared := P(&item).Declaration()
	*declared = d.Declared
	declared.Cite = cite
	d.seen[identity] = declared
	*list = append(*list, &item)
	return &item
}

// Setting adds a setting whose value is v, if v is there.
func (d *Doc) Setting(kind model.SettingKind, key string, v *record.Value) {
	value := v.Scalar()
	if v.IsArray() {
		value = shellLine(v.Strings())
	}
	if value != "" {
		Add(d, &d.Settings, model.Setting{Kind: kind, Key: key, Value: value}, d.Cite(v))
	}
}

// A Switch is a setting that matters at one value, or at any if When is "".
type Switch struct {
	Key  string // with dots between levels
	When string
	Kind model.SettingKind
}

// Switches adds those of a table that v sets.
func (d *Doc) Switches(v *record.Value, table []Switch) {
	for _, s := range table {
		if value := v.Get(strings.Split(s.Key, ".")...); s.When == "" || value.Scalar() == s.When {
			d.Setting(s.Kind, s.Key, value)
		}
	}
}

// shellLine writes an argument list as a command that means the same.
func shellLine(argv []string) string {
	for i, arg := range argv {
		if arg == "" || strings.ContainsAny(arg, " \t\n'\"\\$`|&;<>()*?[]#") {
			argv[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(argv, " ")
}

// Once reports whether this is the first time that any version of the file has given text.
func (d *Doc) Once(text string) bool {
	key := transcript.Hash(d.File.Name, text)
	first := d.texts[key] == nil
	d.texts[key] = d.File
	return first
}

// Prompt adds a prompt to the history, unless another version of the file has given it.
func (d *Doc) Prompt(p model.HistoryPrompt) {
	p.Agent = d.File.Agent
	p.Source = d.File.Source
	key := transcript.Hash(d.File.Name, p.SessionID, p.Text, strconv.FormatInt(p.Time.UnixNano(), 10))
	if from := d.texts[key]; from == nil || from == d.File {
		d.texts[key] = d.File
		d.History = append(d.History, &p)
	}
}
