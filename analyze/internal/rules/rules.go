// Package rules reads a team's own rules and suppressions: YAML files whose
// conditions are CEL expressions over the facts of a call, or over a finding.
package rules

import (
	"fmt"
	"reflect"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"
)

// A Set is the content of some rule files. It is safe on many goroutines.
type Set struct {
	Rules        []Rule
	Suppressions []Suppression
	Digest       string // of the files' names and content
}

// A Rule raises a finding on each call that meets its condition.
type Rule struct {
	Name, Title string
	Severity    string // "low", "medium" or "high"
	Techniques  []string
	Condition
}

// A Suppression sets aside each finding that meets its condition.
type Suppression struct {
	Reason string
	Condition
}

// A Call is what the condition of a rule sees, as the variable "call".
type Call struct {
	Agent          string    `cel:"agent"`
	SessionID      string    `cel:"session_id"`
	Tool           string    `cel:"tool"`
	Input          string    `cel:"input"`
	Outcome        string    `cel:"outcome"`
	PermissionMode string    `cel:"permission_mode"`
	Unattended     bool      `cel:"unattended"`
	Cwd            string    `cel:"cwd"`
	GitBranch      string    `cel:"git_branch"`
	Prompt         string    `cel:"prompt"`
	Commands       []Command `cel:"commands"`
	Requests       []Request `cel:"requests"`
	Reads          []string  `cel:"reads"`
	Writes         []string  `cel:"writes"`
	Deletes        []string  `cel:"deletes"`
}

// A Command is one program that a call runs.
type Command struct {
	Program string   `cel:"program"`
	Args    []string `cel:"args"`
	Line    string   `cel:"line"`
	Machine string   `cel:"machine"`
}

// A Request is one contact with a host.
type Request struct {
	Program string   `cel:"program"`
	Host    string   `cel:"host"`
	URL     string   `cel:"url"`
	OffHost bool     `cel:"off_host"`
	Sends   []string `cel:"sends"`
}

// A Finding is what the condition of a suppression sees, as the variable "finding".
type Finding struct {
	ID          string   `cel:"id"`
	Detector    string   `cel:"detector"`
	Severity    string   `cel:"severity"`
	Title       string   `cel:"title"`
	Evidence    string   `cel:"evidence"`
	Agent       string   `cel:"agent"`
	SessionID   string   `cel:"session_id"`
	Source      string   `cel:"source"`
	Fingerprint string   `cel:"fingerprint"`
	Hosts       []string `cel:"hosts"`
	Paths       []string `cel:"paths"`
}

// A subject is the one variable that a kind of condition has.
type subject struct {
	name string
	env  func() (*cel.Env, error)
}

var (
	callSubject    = newSubject("call", reflect.TypeFor[Call]())
	findingSubject = newSubject("finding", reflect.TypeFor[Finding]())
)

func newSubject(name string, t reflect.Type) subject {
	return subject{name, sync.OnceValues(func() (*cel.Env, error) {
		return cel.NewEnv(ext.NativeTypes(t, ext.ParseStructTags(true)), ext.Strings(), cel.Variable(name, cel.ObjectType(t.String())))
	})}
}

// A Condition is a compiled expression.
type Condition struct {
	Place    string // file:line
	variable string
	program  cel.Program
}

// maxCost stops a condition that loops over a huge call without end.
const maxCost = 10_000_000

// Holds evaluates the condition for a *Call or a *Finding.
func (c Condition) Holds(subject any) (bool, error) {
	out, _, err := c.program.Eval(map[string]any{c.variable: subject})
	if err != nil {
		return false, fmt.Errorf("%s: %w", c.Place, err)
	}
	return out.Value() == true, nil
}
