package report

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A column is one field of a record, as both timelines have it.
type column struct {
	name  string
	style style
	value func(*analyze.Record) string
}

// A style says how a column is written in JSON.
type style int

const (
	text     style = 0      // a string; null when empty
	literal  style = 1 << 0 // a number or boolean
	optional style = 1 << 1 // left out when empty
)

func trueOrEmpty(set bool) string {
	if set {
		return "true"
	}
	return ""
}

func ofHistory(r *analyze.Record, value string) string {
	if r.FromHistory {
		return value
	}
	return ""
}

var columns = []column{
	{"kind", text, func(r *analyze.Record) string { return r.Kind }},
	{"actor", text, func(r *analyze.Record) string { return r.Actor }},
	{"origin", optional, func(r *analyze.Record) string { return r.Origin }},
	{"agent", text, func(r *analyze.Record) string { return r.Agent }},
	{"session_id", text, func(r *analyze.Record) string { return r.SessionID }},
	{"causality", text, func(r *analyze.Record) string { return r.Causality }},
	{"event_uuid", text, func(r *analyze.Record) string { return r.EventUUID }},
	{"parent_uuid", text, func(r *analyze.Record) string { return r.ParentUUID }},
	{"depth", literal, func(r *analyze.Record) string { return strconv.Itoa(r.Depth) }},
	{"is_sidechain", literal, func(r *analyze.Record) string { return strconv.FormatBool(r.Sidechain) }},
	{"agent_id", text, func(r *analyze.Record) string { return r.AgentID }},
	{"agent_type", text, func(r *analyze.Record) string { return r.AgentType }},
	{"mcp_server", text, func(r *analyze.Record) string { return r.MCPServer }},
	{"plugin", text, func(r *analyze.Record) string { return r.Plugin }},
	{"skill", text, func(r *analyze.Record) string { return r.Skill }},
	{"model", text, func(r *analyze.Record) string { return r.Model }},
	{"tool", text, func(r *analyze.Record) string { return r.Tool }},
	{"subagent_type", text, func(r *analyze.Record) string { return r.SubagentType }},
	{"call_id", optional, func(r *analyze.Record) string { return r.CallID }},
	{"input", text, func(r *analyze.Record) string { return r.Input }},
	{"outcome", text, func(r *analyze.Record) string { return r.Outcome }},
	{"exit_code", literal, func(r *analyze.Record) string { return r.ExitCode }},
	{"result", text, func(r *analyze.Record) string { return r.Result }},
	{"result_uuid", optional, func(r *analyze.Record) string { return r.ResultUUID }},
	{"stderr", text, func(r *analyze.Record) string { return r.Stderr }},
	{"withdrawn", literal | optional, func(r *analyze.Record) string { return trueOrEmpty(r.Withdrawn) }},
	{"permission_mode", text, func(r *analyze.Record) string { return r.PermissionMode }},
	{"cwd", text, func(r *analyze.Record) string { return r.Cwd }},
	{"git_branch", text, func(r *analyze.Record) string { return r.GitBranch }},
	{"version", text, func(r *analyze.Record) string { return r.Version }},
	{"source", text, func(r *analyze.Record) string { return r.Source }},
	{"line", literal, func(r *analyze.Record) string { return strconv.Itoa(r.Line) }},
	{"row", optional, func(r *analyze.Record) string { return r.Row }},
	{"earlier_version", optional, func(r *analyze.Record) string { return r.Digest }},
	{"project", optional, func(r *analyze.Record) string { return r.Project }},
	{"pasted_items", literal | optional, func(r *analyze.Record) string { return ofHistory(r, strconv.Itoa(r.PastedItems)) }},
	{"transcript_present", literal | optional, func(r *analyze.Record) string { return ofHistory(r, strconv.FormatBool(r.TranscriptPresent)) }},
}

func (r *Report) writeTimeline(ctx context.Context, w io.Writer) error {
	var line []byte
	for record, err := range r.Result.Timeline() {
		if err != nil {
			return err
		}
		if line = startRecord(line[:0], record); r.Result.Summary.Damaged {
			line = append(line, `,"case_damaged":true`...)
		}
		line = append(line, "}\n"...)
		if _, err := w.Write(line); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// startRecord appends a record's JSON object, without its closing brace.
func startRecord(line []byte, record *analyze.Record) []byte {
	if line = append(line, `{"timestamp":`...); record.Time.IsZero() {
		line = append(line, "null"...)
	} else {
		// Always three decimals, as agents write them, so that the text sorts as the time does.
		line = append(appendTime(append(line, '"'), record.Time, time.Millisecond), `Z"`...)
	}
	for i := range columns {
		c := &columns[i]
		value := c.value(record)
		if value == "" && c.style&optional != 0 {
			continue
		}
		line = append(append(append(line, `,"`...), c.name...), `":`...)
		switch {
		case value == "":
			line = append(line, "null"...)
		case c.style&literal != 0:
			line = append(line, value...)
		default:
			line = safetext.AppendJSONString(line, value)
		}
	}
	return line
}

// appendTime appends t in UTC, with every decimal down to unit and no zone.
// Go formats RFC 3339 itself several times faster than any other layout.
func appendTime(out []byte, t time.Time, unit time.Duration) []byte {
	out = t.UTC().AppendFormat(out, time.RFC3339)
	zone := len(out) - 1
	// Adding a second puts a 1 before the decimals, where the point goes.
	out = strconv.AppendInt(out[:zone], int64((time.Second+time.Duration(t.Nanosecond()))/unit), 10)
	out[zone] = '.'
	return out
}
