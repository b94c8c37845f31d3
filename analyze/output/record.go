package output

import (
	"reflect"
	"strconv"
	"strings"
	"time"
)

// A Record is one event of the timeline. docs/outputs.md describes each field.
//
// This is its only definition: a field with a column tag is stored in the index,
// and written to both timelines in this order. A column's options are "optional"
// (left out when empty or false), "number" (a text that holds one) and "history"
// (only for a prompt from a prompt history).
type Record struct {
	Time      time.Time
	Kind      string `column:"kind"`            // "prompt", "tool_call", "message", "mode_change" or "hook_run"
	Actor     string `column:"actor"`           // "user", "agent" or "client"
	Origin    string `column:"origin,optional"` // of a prompt
	Agent     string `column:"agent"`
	SessionID string `column:"session_id"`
	Causality string `column:"causality"`

	EventUUID  string `column:"event_uuid"`
	ParentUUID string `column:"parent_uuid"`
	Depth      int    `column:"depth"`
	Sidechain  bool   `column:"is_sidechain"`
	AgentID    string `column:"agent_id"`
	AgentType  string `column:"agent_type"`
	// Nesting is 0 in the main conversation, 1 in its subagents, and so on. Only Result.Records sets it.
	Nesting int

	MCPServer    string `column:"mcp_server"`
	Plugin       string `column:"plugin"`
	Skill        string `column:"skill"`
	Model        string `column:"model"`
	Tool         string `column:"tool"` // or a hook's event
	SubagentType string `column:"subagent_type"`
	CallID       string `column:"call_id,optional"`
	Input        string `column:"input"` // the start of the prompt, message, command or arguments
	Outcome      string `column:"outcome"`
	ExitCode     string `column:"exit_code,number"`
	Result       string `column:"result"` // the start of it
	ResultUUID   string `column:"result_uuid,optional"`
	Stderr       string `column:"stderr"`
	Withdrawn    bool   `column:"withdrawn,optional"`

	PermissionMode string `column:"permission_mode"`
	Cwd            string `column:"cwd"`
	GitBranch      string `column:"git_branch"`
	Version        string `column:"version"`

	Source string `column:"source"` // the file's name in the case
	Line   int    `column:"line"`
	Row    string `column:"row,optional"` // "table:row", in a database
	// Digest is set only if the record is in an earlier version of the file, and not in the newest.
	Digest string `column:"earlier_version,optional"`

	// FromHistory marks a prompt that only the prompt history has.
	FromHistory       bool
	Project           string `column:"project,optional"`
	PastedItems       int    `column:"pasted_items,history"`
	TranscriptPresent bool   `column:"transcript_present,history"`

	// DecidedBy says who let a call run or stopped it: "user", "rule", "hook", "model", "mode" or "nobody".
	DecidedBy       string `column:"decided_by,optional"`
	DecidedRule     string `column:"decided_rule,optional"` // the rule as written, the hook's command or the mode
	DecidedFile     string `column:"decided_file,optional"` // that declares the rule
	DecidedInferred bool   `column:"decided_inferred,optional"`

	// RecoveredFrom names the second copy that the record was read from, when its own transcript has lost it.
	RecoveredFrom      string `column:"recovered_from,optional"`
	RecoveredCertainty string `column:"recovered_certainty,optional"` // "high", "medium" or "low"

	Host string `column:"host"` // the name of the machine that the case is about

	ResultLine int // in Source, or 0
	// Cut says that Input, Result or Stderr is only the start of the text. Result.Whole gives all of it.
	Cut bool
}

// A Column is a field of Record, as both timelines have it.
type Column struct {
	Name string
	// Optional says that JSON leaves out an empty value, in place of writing null.
	Optional bool
	// Literal says that JSON has the value bare, as a number or a boolean.
	Literal bool

	field       int
	zeroIsEmpty bool
	historyOnly bool
}

var columns = columnsOf(reflect.TypeFor[Record]())

// Columns returns the columns of the timeline that follow the time.
func Columns() []Column { return append([]Column(nil), columns...) }

func columnsOf(record reflect.Type) (list []Column) {
	for field := range record.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("column"), ",")
		if name == "" {
			continue
		}
		list = append(list, Column{
			Name:        name,
			Optional:    option == "optional" || option == "history",
			Literal:     option == "number" || field.Type.Kind() != reflect.String,
			field:       field.Index[0],
			zeroIsEmpty: option == "optional",
			historyOnly: option == "history",
		})
	}
	return list
}

// AppendValues appends the text of each of Columns.
func (r *Record) AppendValues(values []string) []string {
	record := reflect.ValueOf(r).Elem()
	for i := range columns {
		column := &columns[i]
		value := record.Field(column.field)
		switch {
		case value.Kind() == reflect.String:
			values = append(values, value.String())
		case column.historyOnly && !r.FromHistory, column.zeroIsEmpty && value.IsZero():
			values = append(values, "")
		case value.Kind() == reflect.Bool:
			values = append(values, strconv.FormatBool(value.Bool()))
		default:
			values = append(values, strconv.FormatInt(value.Int(), 10))
		}
	}
	return values
}
