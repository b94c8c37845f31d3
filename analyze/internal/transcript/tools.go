package transcript

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// Patch is the kind, in a table of Tools, of one that applies a "*** Begin Patch" text.
const Patch model.ActionKind = "patch"

// Tools says what each of an agent's own tools does.
type Tools map[string]model.ActionKind

// Call reduces one use of a tool, whose arguments are an object or raw text.
// Dialect is that of the agent's shell tool.
func (t Tools) Call(id, tool string, args *record.Value, dialect model.Dialect) model.Call {
	call := model.Call{ID: id, Tool: tool}
	if strings.EqualFold(tool, "powershell") {
		dialect = model.PowerShell
	}
	switch kind, known := t[tool]; {
	case kind == Patch:
		call.Input = cmp.Or(args.Str(), args.Any("input", "patch", "patchText").Str())
		call.Actions = PatchActions(call.Input)
	case known:
		call.Actions = actions(kind, args, dialect)
		call.Input = call.Actions[0].Script
	}
	if call.Input == "" {
		// The path goes first, so that it is in any excerpt.
		list := Arguments(args)
		if i := slices.IndexFunc(list, func(a model.Arg) bool { return slices.Contains(pathKeys, a.Key) }); i > 0 {
			list = slices.Concat(list[i:i+1], list[:i], list[i+1:])
		}
		call.Input = display(list)
	}
	return call
}

// MCPCall reduces one use of an MCP server's tool, which the agent calls name.
func MCPCall(id, name, server, tool string, args *record.Value) model.Call {
	action := model.Action{Kind: model.MCP, Server: server, Tool: tool, Args: Arguments(args)}
	return model.Call{ID: id, Tool: name, Input: display(action.Args), Actions: []model.Action{action}}
}

// SplitMCP splits a name of the form mcp__server__tool.
func SplitMCP(name string) (server, tool string, ok bool) {
	if name, ok = strings.CutPrefix(name, "mcp__"); ok {
		server, tool, _ = strings.Cut(name, "__")
	}
	return server, tool, ok
}

// NativeDialect returns the dialect of the system on which cwd is a path.
func NativeDialect(cwd string) model.Dialect {
	if len(cwd) > 1 && (cwd[1] == ':' || cwd[1] == '\\') {
		return model.PowerShell
	}
	return model.POSIX
}

var pathKeys = []string{"file_path", "filePath", "notebook_path", "absolute_path", "dir_path", "path"}

// actions reads a tool's arguments under every name that some agent gives them.
func actions(kind model.ActionKind, args *record.Value, dialect model.Dialect) []model.Action {
	a := model.Action{Kind: kind}
	path := args.Any(pathKeys...).Str()
	switch kind {
	case model.Shell:
		command := args.Any("command", "cmd")
		if command.IsArray() {
			a.Argv = command.Strings()
		} else {
			a.Script, a.Dialect = command.Str(), dialect
		}
		a.Dir = args.Any("workdir", "working_directory", "dir_path", "directory", "cwd").Str()
		a.Unsandboxed = args.Any("dangerouslyDisableSandbox", "with_escalated_permissions").True() ||
			args.Get("sandbox_permissions").Is("require_escalated")
	case model.Stdin:
		a.Script, a.Dialect = args.Any("chars", "input").Str(), dialect
	case model.JavaScript:
		a.Script = cmp.Or(args.Str(), args.Any("code", "script").Str())
	case model.Read:
		return reads(path, args.Any("paths", "include").Strings())
	case model.Grep:
		a.Path, a.Query, a.Glob = path, args.Any("pattern", "query").Str(), args.Any("glob", "include", "include_pattern").Str()
		if args.Get("output_mode").Is("files_with_matches") || args.Get("output_mode").Is("count") {
			a.Kind = model.List
		}
	case model.List:
		a.Path, a.Glob = path, args.Get("pattern").Str()
	case model.Write:
		a.Path, a.Text = path, args.Any("content", "file_text").Str()
	case model.Edit:
		return edits(path, args)
	case model.Fetch:
		a.URL = cmp.Or(args.Get("url").Str(), firstURL(args.Get("prompt").Str()))
	case model.WebSearch:
		a.Query = args.Get("query").Str()
	case model.Subagent:
		a.Text = args.Any("prompt", "message", "objective", "query", "script").Str()
		a.Name = args.Any("subagent_type", "agent_type", "agent_name").Str()
	case model.Skill:
		a.Name = args.Any("skill", "name", "command").Str()
	}
	return []model.Action{a}
}

func reads(path string, more []string) []model.Action {
	if path != "" || len(more) == 0 {
		more = []string{path}
	}
	list := make([]model.Action, len(more))
	for i, path := range more {
		list[i] = model.Action{Kind: model.Read, Path: path}
	}
	return list
}

func edits(path string, args *record.Value) []model.Action {
	edit := func(v *record.Value) model.Action {
		return model.Action{
			Kind: model.Edit, Path: path,
			OldText: v.Any("old_string", "oldString", "old_str").Str(),
			Text:    v.Any("new_string", "newString", "new_str", "new_source", "file_text").Str(),
		}
	}
	var list []model.Action
	for v := range args.Get("edits").All() {
		list = append(list, edit(v))
	}
	if list == nil {
		list = append(list, edit(args))
	}
	return list
}

func firstURL(text string) string {
	for word := range strings.FieldsSeq(text) {
		if strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://") {
			return word
		}
	}
	return ""
}

// Arguments flattens a call's arguments.
func Arguments(args *record.Value) []model.Arg {
	var list []model.Arg
	args.Walk(func(key []byte, v *record.Value) {
		list = append(list, model.Arg{Key: string(key), Value: v.Scalar()})
	})
	return list
}

// display writes arguments a line each, and a list on one. They are not JSON, so
// that a secret in them looks as it would anywhere else.
func display(args []model.Arg) string {
	var text strings.Builder
	size := 0
	for _, arg := range args {
		size += len(arg.Key) + len(arg.Value) + len(": \n")
	}
	text.Grow(size)
	for i, arg := range args {
		switch {
		case i > 0 && arg.Key == args[i-1].Key:
			text.WriteByte(' ')
		case i > 0:
			text.WriteByte('\n')
			fallthrough
		case arg.Key != "":
			text.WriteString(arg.Key)
			text.WriteString(": ")
		}
		text.WriteString(arg.Value)
	}
	return text.String()
}

// Text returns content that is a string, or the text of a list of blocks.
func Text(content *record.Value) string {
	if !content.IsArray() {
		return cmp.Or(content.Str(), content.Get("text").Str())
	}
	var texts []string
	for block := range content.All() {
		if text := cmp.Or(block.Str(), block.Get("text").Str(), block.Get("resource", "text").Str()); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// Between returns the text between <tag> and </tag>.
func Between(text, tag string) (string, bool) {
	_, inner, found := strings.Cut(text, "<"+tag+">")
	inner, _, _ = strings.Cut(inner, "</"+tag+">")
	return inner, found
}

// RestOfLine returns what follows label in text, up to the end of its line.
func RestOfLine(text, label string) string {
	_, rest, _ := strings.Cut(text, label)
	rest, _, _ = strings.Cut(rest, "\n")
	return strings.TrimSpace(rest)
}

// CodeAfter reads a line that is label and a number.
func CodeAfter(line, label string) (int, bool) {
	digits, found := strings.CutPrefix(line, label)
	if !found {
		return 0, false
	}
	code, err := strconv.Atoi(strings.TrimSpace(digits))
	return code, err == nil
}

// PathOfURL returns the path that a file: URL names. Any other text comes back as it is.
func PathOfURL(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "file" && parsed.Scheme != "vscode-remote" {
		return address
	}
	if len(parsed.Path) > 2 && parsed.Path[2] == ':' {
		return parsed.Path[1:]
	}
	return parsed.Path
}
