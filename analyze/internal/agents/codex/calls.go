package codex

import (
	"cmp"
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
	t.newest = added
	switch {
	case tools[name] == model.JavaScript:
		added.Actions[0].Unsandboxed = strings.Contains(added.Input, "require_escalated")
		t.script = &script{call: added}
	case name != "wait": // which waits for the script
		t.script = nil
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

func mcpActions(use *record.Value) []model.Action {
	return transcript.MCPCall("", "", use.Get("server").Str(), use.Get("tool").Str(), use.Get("arguments")).Actions
}

func changeAction(kind, path, text string) model.Action {
	switch kind {
	case "add":
		return model.Action{Kind: model.Write, Path: path, Text: text}
	case "delete":
		return model.Action{Kind: model.Delete, Path: path}
	}
	return transcript.DiffAction(path, text)
}

func (t *rollout) readTypedCommand(text string) {
	script, _ := transcript.Between(text, "command")
	output, _ := transcript.Between(text, "result")
	call := t.TypedCommand(t.next, "shell", strings.TrimSpace(script), t.dialect(nil)).Call
	result := transcript.Result{Outcome: model.OK, Output: strings.TrimSpace(output)}
	readHeader(&result)
	t.Result(t.next, call.ID, result)
}
