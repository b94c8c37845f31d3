package codex

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var tools = transcript.Tools{
	"shell": model.Shell, "shell_command": model.Shell, "exec_command": model.Shell, "local_shell": model.Shell,
	"container.exec": model.Shell, "write_stdin": model.Stdin, "exec": model.JavaScript, "js_repl": model.JavaScript,
	"apply_patch": transcript.Patch, "read_file": model.Read, "view_image": model.Read, "list_dir": model.List,
	"grep_files": model.List, "web_search": model.WebSearch, "open_page": model.Fetch, "spawn_agent": model.Subagent,
}

// An ending is an event that says how a call ended. It may come before the call's output or after it.
type ending struct {
	event  model.Event
	result transcript.Result
}

func (t *rollout) readCall(kind string, item *record.Value) {
	id := item.Any("call_id", "id").Str()
	name, args := cmp.Or(item.Get("name").Str(), strings.TrimSuffix(kind, "_call")), item.Any("arguments", "input", "action")
	if kind == "function_call" {
		args = cmp.Or(t.reader.Nested(args.Bytes()), args)
	} else if args.Get("type").Is("open_page") {
		name = "open_page"
	}
	if space := item.Get("namespace").Str(); strings.HasPrefix(space, "mcp__") {
		name = strings.TrimSuffix(space, "__") + "__" + strings.TrimPrefix(name, "_")
	}
	var call model.Call
	if server, tool, ok := transcript.SplitMCP(name); ok {
		call = transcript.MCPCall(id, name, server, tool, args)
	} else {
		call = tools.Call(id, name, args, t.dialect(args))
		call.Actions = append(call.Actions, patchIn(call.Actions)...)
	}
	added := t.Call(t.next, call).Call
	if t.script = nil; tools[name] == model.JavaScript {
		t.script = added
	}
	if kind == "web_search_call" { // the server runs it, and its result is not written
		t.Result(t.next, added.ID, transcript.Result{Outcome: model.OK})
	}
}

func (t *rollout) dialect(args *record.Value) model.Dialect {
	switch shell := strings.ToLower(args.Get("shell").Str()); {
	case strings.Contains(shell, "powershell"), strings.Contains(shell, "pwsh"):
		return model.PowerShell
	case strings.Contains(shell, "cmd"):
		return model.Cmd
	case shell != "":
		return model.POSIX
	}
	return transcript.NativeDialect(t.context.Cwd)
}

// patchIn returns the edits of a shell command that is apply_patch, which the client carries out itself.
func patchIn(actions []model.Action) []model.Action {
	if len(actions) != 1 || actions[0].Kind != model.Shell {
		return nil
	}
	text := actions[0].Script + strings.Join(actions[0].Argv, "\n")
	before, patch, found := strings.Cut(text, "*** Begin Patch")
	if !found || !strings.Contains(before, "apply_patch") {
		return nil
	}
	edits := transcript.PatchActions(patch)
	for i := range edits {
		edits[i].Dir = actions[0].Dir
	}
	return edits
}

func (t *rollout) readOutput(item *record.Value) {
	id, output := item.Any("call_id", "id").Str(), item.Get("output")
	result := transcript.Result{Outcome: model.OK, Output: cmp.Or(transcript.Text(output), transcript.Text(output.Get("content")))}
	if output.Get("success").False() {
		result.Outcome = model.Failed
	}
	if strings.HasPrefix(result.Output, `{"`) {
		wrapped := t.reader.Nested([]byte(result.Output))
		if code, ok := wrapped.Get("metadata", "exit_code").Int(); ok {
			result.Output = wrapped.Get("output").Str()
			result.Exit(int(code))
		}
	}
	if result.ExitCode == nil {
		readHeader(&result)
	}
	call := t.Result(t.next, id, result).Call
	if end, ended := t.endings[id]; ended {
		conclude(call, end.result)
	}
}

// readHeader reads the outcome from the client's own words, which end at "Output:".
func readHeader(r *transcript.Result) {
	header, _, _ := strings.Cut(r.Output, "\nOutput:")
	switch {
	case header == "exec command rejected by user", header == "patch rejected by user":
		r.Deny(model.ByUser)
	case strings.HasPrefix(header, "Script failed"):
		r.Outcome = model.Failed
	case strings.HasPrefix(header, "aborted"):
		r.Outcome = model.Interrupted
	case strings.HasPrefix(header, "patch rejected:"), strings.HasPrefix(header, "approval policy is"),
		strings.HasPrefix(header, "exec command rejected"):
		r.Deny(model.ByRule)
	}
	for line := range strings.Lines(header) {
		for _, label := range []string{"Exit code: ", "Process exited with code "} {
			if code, ok := transcript.CodeAfter(line, label); ok {
				r.Exit(code)
				return
			}
		}
		if strings.HasPrefix(line, "Process running") {
			r.Outcome = model.Unknown
		}
	}
}

func (t *rollout) readEnding(event *record.Value) {
	id := event.Get("call_id").Str()
	call := t.Find(id)
	if use := event.Get("invocation"); use != nil {
		if call != nil && len(call.Actions) == 0 {
			call.Actions = mcpActions(use)
		}
		return
	}
	end := transcript.Result{Outcome: model.OK, Stderr: event.Get("stderr").Str()}
	if code, ok := event.Get("exit_code").Int(); ok {
		end.Exit(int(code))
	}
	if event.Get("status").Is("declined") {
		end.Deny(model.ByUser)
	} else if event.Get("success").False() {
		end.Outcome = model.Failed
	}
	if call != nil && call.Result != nil {
		conclude(call, end)
		return
	}
	end.Output = event.Any("aggregated_output", "stdout").Str()
	t.endings[id] = ending{t.next, end}
}

// conclude adds to a call's result what its end event knows better.
func conclude(call *model.Call, end transcript.Result) {
	call.ExitCode, call.Stderr = cmp.Or(end.ExitCode, call.ExitCode), end.Stderr
	if call.Outcome == model.Unknown || call.Outcome != model.Denied && end.Outcome != model.OK {
		call.Outcome, call.Denial = end.Outcome, end.Denial()
	}
}

// interrupt marks the calls of an aborted turn that had not ended.
func (t *rollout) interrupt() {
	for _, e := range t.Events[t.turnStart:] {
		if e.Kind == model.KindCall && e.Call.Result == nil {
			e.Call.Outcome = model.Interrupted
		}
	}
	t.turnStart = len(t.Events)
}

func mcpActions(use *record.Value) []model.Action {
	return transcript.MCPCall("", "", use.Get("server").Str(), use.Get("tool").Str(), use.Get("arguments")).Actions
}

// readCompleted reads an item of a paginated rollout: a message, or something that a script really did.
func (t *rollout) readCompleted(item *record.Value) {
	var did []model.Action
	switch string(item.Get("type").Bytes()) {
	case "UserMessage":
		t.say("event", model.KindPrompt, transcript.Text(item.Get("content")))
	case "AgentMessage":
		t.say("event", model.KindMessage, transcript.Text(item.Get("content")))
	case "CommandExecution":
		did = []model.Action{{Kind: model.Shell, Argv: item.Get("command").Strings(), Dir: pathOfURL(item.Get("cwd").Str())}}
	case "FileChange":
		for change := range item.Get("changes").All() {
			did = append(did, changeAction(change.Get("type").Str(), string(change.Key()), change.Any("content", "unified_diff").Str()))
		}
	case "McpToolCall":
		did = mcpActions(item)
	}
	if t.script != nil && t.Find(item.Get("id").Str()) == nil && !item.Get("status").Is("declined") {
		t.script.Actions = append(t.script.Actions, did...)
	}
}

func changeAction(kind, path, text string) model.Action {
	switch kind {
	case "add":
		return model.Action{Kind: model.Write, Path: path, Text: text}
	case "delete":
		return model.Action{Kind: model.Delete, Path: path}
	}
	edit := transcript.PatchActions("*** Update File: -\n" + text)[0]
	edit.Path = path
	return edit
}

func pathOfURL(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "file" {
		return address
	}
	if len(parsed.Path) > 2 && parsed.Path[2] == ':' {
		return parsed.Path[1:]
	}
	return parsed.Path
}

func (t *rollout) readTypedCommand(text string) {
	script, _ := transcript.Between(text, "command")
	output, _ := transcript.Between(text, "result")
	e := t.next
	e.Actor, script = model.ActorUser, strings.TrimSpace(script)
	call := t.Call(e, model.Call{
		Tool: "shell", Input: script, Uncounted: true,
		Actions: []model.Action{{Kind: model.Shell, Script: script, Dialect: t.dialect(nil)}},
	}).Call
	result := transcript.Result{Outcome: model.OK, Output: strings.TrimSpace(output)}
	readHeader(&result)
	t.Result(t.next, call.ID, result)
}
