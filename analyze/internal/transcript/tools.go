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

// The kinds of tool, in a table of Tools, whose actions depend on their arguments.
const (
	Patch  model.ActionKind = "patch"  // applies a "*** Begin Patch" text
	Editor model.ActionKind = "editor" // views, creates or edits a file
)

// Tools says what each of an agent's own tools does.
type Tools map[string]model.ActionKind

// Call reduces one use of a tool, whose arguments are an object or raw text.
// Dialect is that of the agent's shell tool.
func (t Tools) Call(id, tool string, args *record.Value, dialect model.Dialect) model.Call {
	return CallOf(t[tool], id, tool, args, dialect)
}

// CallOf is Tools.Call for a tool of a known kind, or of the kind "" if it does nothing.
func CallOf(kind model.ActionKind, id, tool string, args *record.Value, dialect model.Dialect) model.Call {
	call := model.Call{ID: id, Tool: tool}
	if strings.EqualFold(tool, "powershell") {
		dialect = model.PowerShell
	}
	switch kind {
	case "":
	case Patch:
		call.Input = cmp.Or(args.Str(), args.Any("input", "patch", "patchText").Str())
		call.Actions = PatchActions(call.Input)
	default:
		call.Actions = actions(kind, args, dialect)
		call.Input = scriptsOf(call.Actions)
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

func scriptsOf(actions []model.Action) string {
	var scripts []string
	for _, a := range actions {
		if a.Script != "" {
			scripts = append(scripts, a.Script)
		}
	}
	return strings.Join(scripts, "\n")
}

// MCPCall reduces one use of an MCP server's tool, which the agent calls name.
func MCPCall(id, name, server, tool string, args *record.Value) model.Call {
	action := model.Action{Kind: model.MCP, Server: server, Tool: tool, Args: Arguments(args)}
	return model.Call{ID: id, Tool: name, Input: display(action.Args), Actions: []model.Action{action}}
}

// SplitMCP splits a name of the form mcp__server__tool.
func SplitMCP(name string) (server, tool string, ok bool) {
	name, ok = strings.CutPrefix(name, "mcp__")
	if ok {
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

// PathOfURL returns the path that a file: URL, or one of a remote workspace, names. Any other text comes back as it is.
func PathOfURL(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	start := strings.IndexByte(rest, '/') // after the host
	if start < 0 || scheme != "file" && scheme != "vscode-remote" {
		return address
	}
	path, err := url.PathUnescape(rest[start:])
	if err != nil {
		path = rest[start:]
	}
	if len(path) > 2 && path[2] == ':' {
		return path[1:]
	}
	return path
}
