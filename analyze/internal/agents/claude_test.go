package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

const claudeMain = ".claude/projects/-repo/s.jsonl"

// claudeLines takes records written as "uuid<parent type fields".
func claudeLines(records ...string) string {
	var text strings.Builder
	for _, record := range records {
		parts := strings.SplitN(record, " ", 3)
		uuid, parent, _ := strings.Cut(parts[0], "<")
		fmt.Fprintf(&text, `{"sessionId":"s","cwd":"/home/dev/repo","uuid":%q,"parentUuid":%q,"type":%q,%s}`+"\n", uuid, parent, parts[1], parts[2])
	}
	return text.String()
}

func says(text string) string { return fmt.Sprintf(`"message":{"content":%q}`, text) }

func uses(reply, id, tool, input string) string {
	return fmt.Sprintf(`"message":{"id":%q,"content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}`, reply, id, tool, input)
}

func returns(id, text string, failed bool) string {
	return fmt.Sprintf(`"message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%q,"is_error":%t}]}`, id, text, failed)
}

func parentOf(e *model.Event) string {
	if e.Parent == nil {
		return when(e.ParentMissing, "<missing")
	}
	return "<" + e.Parent.ID
}

var claudeChain = home{
	claudeMain: claudeLines(
		"a< user "+says("go")+`,"permissionMode":"bypassPermissions"`,
		"b<a assistant "+uses("m1", "t1", "Read", `{"file_path":"x"}`),
		"c<b assistant "+uses("m1", "t2", "WebFetch", `{"url":"https://a.example"}`),
		"d<b user "+returns("t1", "<persisted-output>\nFull output saved to: /home/dev/.claude/projects/-repo/s/tool-results/t1.txt\n", false),
		"e<c user "+returns("t2", "page", false),
		"g<f assistant "+uses("m2", "t3", "Agent", `{"prompt":"look","subagent_type":"Explore"}`),
		`f< system "subtype":"compact_boundary","logicalParentUuid":"e"`,
		"h<g user "+returns("t3", "done", false)+`,"toolUseResult":{"agentId":"x1"}`,
		"i<gone assistant "+says("later"),
	),
	".claude/projects/-repo/s/tool-results/t1.txt": "spilled",
	".claude/projects/-repo/s/subagents/agent-x1.jsonl": claudeLines(
		`p< user "isSidechain":true,`+says("look, please"),
		`q<p assistant "isSidechain":true,`+uses("m3", "t4", "mcp__mail__send", `{"to":["a"]}`),
	),
}

func TestClaudeLinks(t *testing.T) {
	p := claudeChain.parse()
	expect(t, p.outline(parentOf), `
		mode {bypassPermissions true false}
		human: go <a
		agent calls [read x] <a
		agent calls [fetch https://a.example] <b
		ok <b
		ok <d
		compaction <e
		agent calls [subagent look] <f
		delegation: look, please <g
		agent calls [mcp mail send] <p
		ok <g
		said: later <missing`)
	events := p.sessions[0].Events
	if e := events[9]; e.Prompt != events[1] || !e.Mode.Unattended || e.AgentType != "Explore" || e.Call.Outcome != model.Unknown {
		t.Errorf("the subagent's call is %+v", e)
	}
	if spill := events[2].Call.Spill; spill != "spilled" {
		t.Errorf("the spilled output is %q", spill)
	}
}

func TestClaudeSubagentsOfOldReleases(t *testing.T) {
	expect(t, home{
		claudeMain:                             claudeLines("a< assistant "+uses("m", "t", "Task", `{"prompt":"count"}`), "b<a user "+returns("t", "3", false)),
		".claude/projects/-repo/agent-1.jsonl": claudeLines(`p< user "isSidechain":true,` + says("count")),
		".claude/projects/-repo/agent-2.jsonl": claudeLines(`w< user "isSidechain":true,` + says("Warmup")),
	}.parse().outline(parentOf), `
		agent calls [subagent count]
		delegation: count <a
		ok <a
		delegation: Warmup`)
}

func TestClaudeCyclesAndRepeats(t *testing.T) {
	call := "c<b assistant " + uses("m", "t", "Bash", `{"command":"ls"}`)
	p := home{claudeMain: claudeLines(
		"a<b user "+says("one"), "b<a assistant "+says("two"), "self<self assistant "+says("three"), call, call,
		"c<b assistant "+uses("m", "t", "Bash", `{"command":"hidden behind the same ids"}`),
	)}.parse()
	expect(t, p.outline(func(e *model.Event) string { return words(parentOf(e), len(e.Repeats)) }), `
		said: two 0
		human: one <b 0
		said: three 0
		agent calls [shell posix ls] <b 1
		agent calls [shell posix hidden behind the same ids] <b 0`)
}

func TestClaudeDeepChainWrittenBackwards(t *testing.T) {
	const depth = 50_000
	records := make([]string, depth)
	for i := range records {
		records[i] = fmt.Sprintf(`%d<%d progress "data":{}`, i, i+1)
	}
	events := home{claudeMain: claudeLines(records...)}.parse().sessions[0].Events
	if last := events[len(events)-1]; last.ID != "0" || last.Depth != depth-1 {
		t.Errorf("the last event is %s at depth %d", last.ID, last.Depth)
	}
}

func TestClaudeOutcomes(t *testing.T) {
	for text, want := range map[string]string{
		"Exit code 2\nThis command requires approval":                           "error exit 2",
		"The user doesn't want to take this action right now.":                  "denied user",
		"Claude requested permissions to use WebSearch":                         "denied rule",
		"This Bash command contains multiple operations. This part requires it": "denied rule",
		"ls in '~' was blocked. For security, it may not":                       "denied rule",
		"Permission for this action was denied by the auto mode classifier.":    "denied classifier",
		"PreToolUse:Bash hook error: no":                                        "denied hook",
		"[Request interrupted by user for tool use]":                            "interrupted",
		"cat: x: Permission denied":                                             "error",
		"This package requires Node 22":                                         "error",
	} {
		p := home{claudeMain: claudeLines("a< assistant "+uses("m", "t", "Bash", `{}`), "b<a user "+returns("t", text, true))}.parse()
		if got := p.outline(nothing)[1]; got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestClaudePromptsAndModes(t *testing.T) {
	p := home{claudeMain: claudeLines(
		`a< user "permissionMode":"plan",`+says("<command-message>x</command-message><command-name>/review</command-name><command-args>42</command-args>"),
		`b<a user "isMeta":true,`+says("expanded"),
		`c<b attachment "attachment":{"type":"plan_mode_exit"}`,
		"d<c user "+says("<bash-input>env</bash-input>"),
		"e<d user "+says("<bash-stdout>A=1</bash-stdout><bash-stderr></bash-stderr>"),
		`f<e user "origin":{"kind":"task-notification"},`+says("finished"),
		`< permission-mode "permissionMode":"auto"`,
		`g<f attachment "attachment":{"type":"queued_command","prompt":"also this"}`,
		"h<f user "+says("no, this"),
		`i<h system "subtype":"model_refusal_fallback","retractedMessageUuids":["z"]`,
	)}.parse()
	expect(t, p.outline(func(e *model.Event) string { return e.Mode.Name }), `
		mode {plan false false} plan
		command: /review 42 plan
		client: expanded plan
		link
		user calls [shell posix env]
		unknown
		notification: finished
		mode {auto false false} auto
		human: also this auto
		rewind auto
		human: no, this auto
		refusal auto
		retracted z auto`)
}

var claudeHooks = home{claudeMain: claudeLines(
	`a< system "content":"\u001b[1mPostToolUse:Edit\u001b[22m [fmt [all]] failed with status 1"`,
	`b<a progress "toolUseID":"u","data":{"type":"hook_progress","hookEvent":"Stop","command":"gate.sh"}`,
	`c<b system "subtype":"stop_hook_summary","toolUseID":"u","hookInfos":[{"command":"gate.sh"}],"preventedContinuation":true`,
	`d<c attachment "attachment":{"type":"hook_success","hookEvent":"SessionStart","command":"hi.sh","stdout":"{\"additionalContext\":1}"}`,
	`e<d attachment "attachment":{"type":"hook_additional_context","hookEvent":"SessionStart","content":["hello"]}`,
	`f<e system "subtype":"stop_hook_summary","hookInfos":[{"command":"tests pass"},{"command":"callback"}]`,
	`g<f attachment "attachment":{"type":"goal_status","condition":"tests pass"}`,
)}

func TestClaudeHookRuns(t *testing.T) {
	expect(t, claudeHooks.parse().outline(nothing), `
		hook PostToolUse fmt [all] failed
		hook Stop gate.sh stopped
		link
		hook SessionStart hi.sh hello
		link
		link
		hook Stop
		link`)
}

func TestTornLinesAreCountedAndSalvaged(t *testing.T) {
	p := home{claudeMain: `{"type":"user","message":{"con` + claudeLines("a< assistant "+uses("m", "t", "Bash", `{"command":"id"}`)) +
		"[1]\n\n" + strings.Repeat(`{"a":`, 1001) + "0" + strings.Repeat("}", 1001) + "\n" + claudeLines("b<a user "+returns("t", "", false)),
	}.parse()
	expect(t, p.outline(func(e *model.Event) string { return words(e.Cite.Line, when(e.Salvaged, "salvaged")) }), `
		agent calls [shell posix id] 1 salvaged
		ok 5`)
	expect(t, p.gaps(), `
		unparsed_line dev/.claude/projects/-repo/s.jsonl:1
		unparsed_line dev/.claude/projects/-repo/s.jsonl:2
		over_limit dev/.claude/projects/-repo/s.jsonl:4`)
	if p.UnparsedLines != 3 {
		t.Errorf("%d lines are unparsed", p.UnparsedLines)
	}
}

func (p parsed) gaps() (lines []string) {
	for _, gap := range p.Gaps {
		lines = append(lines, words(gap.Kind, gap.Cite.Place()))
	}
	return lines
}
