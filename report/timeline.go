package report

import (
	"cmp"
	"context"
	"io"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/locard-dfir/locard/analyze"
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
	var line jx.Writer
	var visible []byte
	for record, err := range r.Result.Timeline() {
		if err != nil {
			return err
		}
		startRecord(&line, record)
		if r.Result.Summary.Damaged {
			line.RawStr(`,"case_damaged":true`)
		}
		line.RawStr("}\n")
		visible = appendVisible(visible[:0], line.Buf)
		if _, err := w.Write(visible); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// startRecord makes line a record's JSON object, without its closing brace.
func startRecord(line *jx.Writer, record *analyze.Record) {
	line.Buf = append(line.Buf[:0], `{"timestamp":`...)
	if record.Time.IsZero() {
		line.Null()
	} else {
		// Always three decimals, as agents write them, so that the text sorts as the time does.
		line.Buf = append(record.Time.AppendFormat(append(line.Buf, '"'), "2006-01-02T15:04:05.000Z"), '"')
	}
	for _, c := range columns {
		writeField(line, c, c.value(record))
	}
}

func writeField(line *jx.Writer, c column, value string) {
	if value == "" && c.style&optional != 0 {
		return
	}
	line.Buf = append(append(append(line.Buf, `,"`...), c.name...), `":`...)
	switch {
	case value == "":
		line.Null()
	case c.style&literal != 0:
		line.RawStr(value)
	default:
		line.Str(value)
	}
}
