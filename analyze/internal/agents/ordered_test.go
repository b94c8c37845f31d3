package agents

import (
	"testing"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

const (
	rootThread  = "00000000-0000-4000-8000-00000000000a"
	childThread = "00000000-0000-4000-8000-00000000000b"
)

var codexHome = home{
	".codex/sessions/2026/rollout-1-" + rootThread + ".jsonl": `{"type":"session_meta","payload":{"id":"` + rootThread + `","cwd":"C:\\work","source":"exec"}}
{"type":"turn_context","payload":{"approval_policy":"never","sandbox_policy":{"type":"workspace-write"}}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"<environment_context>"}]}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"new context"}]}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"build"}]}}
{"type":"event_msg","payload":{"type":"user_message","message":"build"}}
{"type":"response_item","payload":{"type":"function_call","name":"exec_command","call_id":"1","arguments":"{\"cmd\":\"make\"}"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"1","output":"Process running\nOutput:\nExit code: 0"}}
{"type":"event_msg","payload":{"type":"exec_command_end","call_id":"1","exit_code":2}}
{"type":"response_item","payload":{"type":"custom_tool_call","name":"apply_patch","call_id":"2","input":"*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n"}}
{"type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"2","output":"patch rejected by user"}}
{"type":"turn_context","payload":{"approval_policy":"never","sandbox_policy":{"type":"danger-full-access"}}}
{"type":"response_item","payload":{"type":"custom_tool_call","name":"exec","call_id":"3","input":"run()"}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"x","command":["sh","-c","id"]}}}
{"type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"3","output":[{"text":"Script failed\nOutput:"}]}}
`,
	".codex/sessions/2026/rollout-2-" + childThread + ".jsonl": `{"type":"session_meta","payload":{"id":"` + childThread +
		`","source":{"subagent":{"thread_spawn":{"parent_thread_id":"` + rootThread + `"}}}}}
{"type":"session_meta","payload":{"id":"the parent's header, copied"}}
{"type":"event_msg","payload":{"type":"user_message","message":"help"}}
`,
	".codex/sessions/2026/rollout-3-grandchild.jsonl": `{"type":"session_meta","payload":{"id":"g","source":{"subagent":{"thread_spawn":{"parent_thread_id":"` +
		childThread + `","depth":2}}}}}
{"type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"4","arguments":"{\"command\":[\"ls\",\"-l\"]}"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"4","output":"{\"output\":\"\",\"metadata\":{\"exit_code\":0}}"}}
`,
}

func TestCodex(t *testing.T) {
	p := codexHome.parse()
	expect(t, p.outline(nothing), `
		mode {never true true}
		client: new context
		human: build
		agent calls [shell powershell make]
		error exit 2
		agent calls [write a x] [delete b]
		denied user
		mode {never true false}
		agent calls [javascript run()] [shell sh -c id]
		error
		delegation: help
		agent calls [shell ls -l]
		ok exit 0`)
	for _, s := range p.sessions {
		if s.ID != rootThread || s.Causality != model.Ordered {
			t.Errorf("%s is in the session %s, %s", s.Cite.Path, s.ID, s.Causality)
		}
	}
}

var geminiHome = home{".gemini/tmp/repo/chats/session-1.jsonl": `{"sessionId":"g"}
{"$set":{"messages":[{"id":"0","type":"user","content":[{"text":"<session_context>\nWorkspace Directories:**\n  - /home/dev/repo\n"}]}]}}
{"id":"1","type":"user","content":"tidy"}
{"id":"2","type":"gemini","content":"Sure."}
{"id":"2","type":"gemini","content":"Sure.","toolCalls":[{"id":"c","name":"run_shell_command","args":{"command":"rm x"},"status":"executing"}]}
{"id":"2","type":"gemini","content":"Sure.","toolCalls":[{"id":"c","name":"run_shell_command","args":{"command":"rm x"},"status":"success",` +
	`"result":[{"functionResponse":{"response":{"output":"<untrusted_context>\nOutput: no\nExit Code: 1\n</untrusted_context>"}}}]}]}
{"$rewindTo":"2"}
{"id":"3","type":"gemini","toolCalls":[{"id":"d","name":"mcp_mail_send_now","args":{},"status":"cancelled",` +
	`"result":[{"functionResponse":{"response":{"error":"User denied execution."}}}]}]}
`}

func TestGemini(t *testing.T) {
	lines := geminiHome.parse().outline(func(e *model.Event) string { return words(e.Cwd, when(e.Withdrawn, "withdrawn")) })
	expect(t, lines[1:], `
		human: tidy /home/dev/repo
		said: Sure. /home/dev/repo withdrawn
		agent calls [shell posix rm x] /home/dev/repo withdrawn
		error exit 1 /home/dev/repo withdrawn
		rewind 2 /home/dev/repo
		agent calls [mcp mail send_now] /home/dev/repo
		denied user /home/dev/repo`)
}

func TestGeminiKeepsMessagesThatWereReplaced(t *testing.T) {
	expect(t, home{".gemini/tmp/repo/chats/session-1.jsonl": `{"id":"1","type":"user","content":"kept"}
{"id":"2","type":"gemini","content":"dropped"}
{"$set":{"messages":[{"id":"1","type":"user","content":"kept"}]}}`,
	}.parse().outline(func(e *model.Event) string { return when(e.Withdrawn, "withdrawn") }), "human: kept\nsaid: dropped withdrawn")
}

var copilotHome = home{".copilot/session-state/c/events.jsonl": `{"type":"user.message","id":"1","data":{"content":"test"}}
{"type":"tool.execution_start","id":"2","data":{"toolCallId":"a","toolName":"create","arguments":{"path":"f","file_text":"x"}}}
{"type":"permission.requested","id":"3","data":{"requestId":"r","permissionRequest":{"toolCallId":"a"}}}
{"type":"permission.completed","id":"4","data":{"requestId":"r","result":{"kind":"denied-interactively-by-user"}}}
{"type":"tool.execution_complete","id":"5","data":{"toolCallId":"a","success":false,"error":{"message":"no"}}}
{"type":"session.permissions_changed","id":"6","data":{"allowAllPermissions":true}}
{"type":"tool.user_requested","id":"7","data":{"toolCallId":"b","toolName":"local_shell","arguments":{"command":"false"}}}
{"type":"tool.execution_complete","id":"8","data":{"toolCallId":"b","success":true,"result":{"content":"<shellId: 0 completed with exit code 1>"}}}
{"type":"user.message","id":"9","agentId":"sub","data":{"content":"explore"}}
{"type":"hook.end","id":"10","data":{"hookType":"sessionStart","success":false}}
`}

func TestCopilot(t *testing.T) {
	expect(t, copilotHome.parse().outline(nothing), `
		human: test
		agent calls [write f x]
		denied user
		mode {allow-all true false}
		user calls [shell posix false]
		error exit 1
		delegation: explore
		hook sessionStart failed`)
}

var openCodeStorage = home{
	".local/share/opencode/storage/session/p/s1.json":  `{"id":"s1"}`,
	".local/share/opencode/storage/session/p/s2.json":  `{"id":"s2","parentID":"s1"}`,
	".local/share/opencode/storage/message/s1/m1.json": `{"role":"user"}`,
	".local/share/opencode/storage/message/s2/m2.json": `{"role":"assistant"}`,
	".local/share/opencode/storage/part/m1/p1.json":    `{"type":"text","text":"deploy"}`,
	".local/share/opencode/storage/part/m2/p2.json":    `{"type":"tool","tool":"bash","callID":"c","state":{"status":"completed","input":{"command":"x"},"metadata":{"exit":127}}}`,
	".local/share/opencode/storage/part/m2/p3.json":    `{"type":"tool","tool":"read","callID":"d","state":{"status":"error","input":{"filePath":".env"},"error":"The user has specified a rule"}}`,
}

func TestOpenCode(t *testing.T) {
	expect(t, openCodeStorage.parse().outline(func(e *model.Event) string { return words(e.SessionID, e.AgentID) }), `
		human: deploy s1
		agent calls [shell posix x] s1 s2
		error exit 127 s1 s2
		agent calls [read .env] s1 s2
		denied rule s1 s2`)
}
