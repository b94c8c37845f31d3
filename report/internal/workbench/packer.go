package workbench

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/report/internal/webpage"
)

// Sessions and records are JSON arrays, whose fields data.js names in the same order.
// Each value is appended with a comma after it.

func appendText(out []byte, texts ...string) []byte {
	for _, text := range texts {
		out = append(webpage.AppendString(out, text), ',')
	}
	return out
}

func appendNumbers(out []byte, numbers ...int) []byte {
	for _, n := range numbers {
		out = append(strconv.AppendInt(out, int64(n), 10), ',')
	}
	return out
}

func endRow(out []byte) []byte { return append(out[:len(out)-1], "],"...) }

func lastCommaOff(values []byte) []byte { return values[:max(0, len(values)-1)] }

func appendSession(out []byte, s *analyze.Session, findings tally) []byte {
	traits := []string{s.Entry}
	if s.RecoveredFrom != "" {
		traits = append(traits, "no transcript; recovered from "+strings.ReplaceAll(s.RecoveredFrom, "_", " "))
	} else if s.Cite.Path == "" {
		traits = append(traits, "no transcript")
	}
	if s.Unattended {
		traits = append(traits, "unattended")
	}
	if s.Causality == "ordered" {
		traits = append(traits, "order only, no cause")
	}
	out = append(out, '[')
	for _, text := range []string{
		s.ID, s.Agent, s.Home, cmp.Or(s.Title, s.FirstPrompt), s.Cwd, webpage.When(s.Start), webpage.When(s.End),
		strings.TrimPrefix(strings.Join(traits, " · "), " · "),
	} {
		out = appendText(out, safetext.Truncate(text, subjectSize))
	}
	return endRow(appendNumbers(out, s.Prompts, s.ToolCalls, findings.High, findings.Medium, findings.Low))
}

// A packer encodes the records of one session. Texts that recur are written once, as names.
type packer struct {
	rows, names      []byte
	numbers          map[string]int
	size             int
	count, left, cut int
	gap              int // records left out since the last row
}

// reset starts on another session, with the same memory.
func (p *packer) reset() {
	*p = packer{rows: p.rows[:0], names: p.names[:0], numbers: map[string]int{}}
}

func (p *packer) name(text string) int {
	n, known := p.numbers[text]
	if !known {
		n = len(p.numbers)
		p.numbers[strings.Clone(text)], p.names = n, appendText(p.names, text)
	}
	return n
}

func (p *packer) skip() {
	p.gap++
	p.left++
}

// add returns how many bytes the record took.
func (p *packer) add(r *analyze.Record, findings []*analyze.Finding, poisoned bool) int {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.ID)
	}
	var withdrawn, intake, recovered string
	if r.RecoveredFrom != "" {
		recovered = strings.ReplaceAll(r.RecoveredFrom, "_", " ") + ", with " + r.RecoveredCertainty + " certainty"
	}
	cut := 0
	if r.Cut {
		cut = 1
	}
	if r.Withdrawn {
		withdrawn = "withdrawn"
	}
	if poisoned {
		intake = "poisoned content"
	}
	p.rows = append(p.rows, '[')
	for _, text := range [...]string{
		r.Kind, r.Actor, r.Origin, r.Tool, r.Outcome, r.ExitCode, r.PermissionMode, r.Cwd, r.AgentID, r.AgentType,
		r.Source, r.Digest, withdrawn, intake, strings.Join(ids, " "), webpage.Decision(r), recovered,
	} {
		p.rows = appendNumbers(p.rows, p.name(text))
	}
	p.rows = appendNumbers(p.rows, int(max(0, r.Time.Unix())), r.Nesting, r.Line, r.ResultLine, cut, p.gap)
	p.rows = endRow(appendText(p.rows, r.Row, r.Input, r.Result, r.Stderr))
	before := p.size
	p.size = len(p.rows) + len(p.names)
	p.count++
	p.cut += cut
	p.gap = 0
	return p.size - before
}

// encode gives the names, the rows, how many records were left out, and how many of those come after the last row.
func (p *packer) encode() []byte {
	return slices.Concat([]byte("[["), lastCommaOff(p.names), []byte("],["), lastCommaOff(p.rows), fmt.Appendf(nil, "],%d,%d]", p.left, p.gap))
}
