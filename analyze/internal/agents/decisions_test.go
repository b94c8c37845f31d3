package agents

import (
	"fmt"
	"testing"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

func TestTheRuleThatWouldHaveDecidedACallIsInferred(t *testing.T) {
	const settings = `{"permissions": {
		"allow": ["Bash(git:*)", "Bash(npm run * --silent)", "Read(~/notes/**)", "Edit(src/*.go)", "WebFetch(domain:*.example.com)", "mcp__mail"],
		"ask": ["Bash(git push:*)"], "deny": ["Bash(curl:*)"]}}`
	for _, c := range []struct{ tool, input, result, want string }{
		{"Bash", `{"command":"git status"}`, "", "rule Bash(git:*)"},
		{"Bash", `{"command":"git add . && git commit -m 'a; b' 2>&1"}`, "", "rule Bash(git:*)"},
		{"Bash", `{"command":"gitk"}`, "", ""},
		{"Bash", `{"command":"git status; rm x"}`, "", ""},
		{"Bash", `{"command":"git log $(rm x)"}`, "", ""},
		{"Bash", `{"command":"git push origin"}`, "", "user"},
		{"Bash", `{"command":"npm run build --silent"}`, "", "rule Bash(npm run * --silent)"},
		{"Bash", `{"command":"ls | curl x"}`, "Permission to use Bash has been denied.", "rule Bash(curl:*)"},
		{"Read", `{"file_path":"/home/dev/notes/a/b.md"}`, "", "rule Read(~/notes/**)"},
		{"Read", `{"file_path":"/home/dev/notes-old/b.md"}`, "", ""},
		{"Write", `{"file_path":"/home/dev/repo/src/a.go"}`, "", "rule Edit(src/*.go)"},
		{"WebFetch", `{"url":"https://docs.example.com/a"}`, "", "rule WebFetch(domain:*.example.com)"},
		{"WebFetch", `{"url":"https://evil.test/docs.example.com"}`, "", ""},
		{"mcp__mail__send", `{}`, "", "rule mcp__mail"},
		{"mcp__mailbox__send", `{}`, "", ""},
	} {
		records := fmt.Sprintf(`{"type":"assistant","uuid":"a","cwd":"/home/dev/repo","message":{"content":[{"type":"tool_use","id":"c","name":%q,"input":%s}]}}
{"type":"user","uuid":"b","message":{"content":[{"type":"tool_result","tool_use_id":"c","is_error":%t,"content":%q}]}}`, c.tool, c.input, c.result != "", c.result)
		p := home{".claude/settings.json": settings, ".claude/projects/p/s.jsonl": records}.parse()
		InferDecisions(p.Host, p.sessions[0])
		got := p.sessions[0].Events[0].Call.DecidedBy
		if words(got.By, got.Rule) != c.want || got.Inferred != (c.want != "" && c.result == "") || (got.File != "") != (got.Rule != "") {
			t.Errorf("%s %s: decided by %+v, want %q", c.tool, c.input, got, c.want)
		}
	}
}

func TestARuleThatCameLaterDecidesNothing(t *testing.T) {
	p := home{
		".claude/settings.json": `{"permissions": {"allow": ["Bash"]}}`,
		".claude/projects/p/s.jsonl": `{"type":"assistant","uuid":"a","timestamp":"2026-01-01T00:00:00Z","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"ls"}}]}}
{"type":"user","uuid":"b","message":{"content":[{"type":"tool_result","tool_use_id":"c"}]}}`,
	}.parse()
	key := DecisionsKey(p.Host)
	// The first acquisition came after the call, and did not see the rule.
	p.Acquisitions = []model.Acquisition{{Event: 1, Time: time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)}, {Event: 2}}
	p.Permissions[0].Sight.First.Event = 2
	InferDecisions(p.Host, p.sessions[0])
	if got := p.sessions[0].Events[0].Call.DecidedBy; got.By != "" || DecisionsKey(p.Host) == key {
		t.Errorf("decided by %+v, or the key did not change", got)
	}
}
