package transcript

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// The names that agents give to the same argument, the commonest first.
var (
	pathKeys = []string{
		"file_path", "filePath", "notebook_path", "absolute_path", "dir_path", "path",
		"filepath", "target_file", "targetFile", "relativeWorkspacePath", "relative_workspace_path", "TargetFile", "AbsolutePath",
		"directory_path", "dirPath", "DirectoryPath", "targetDirectory", "target_directory", "SearchPath", "search_path",
	}
	contentKeys = []string{"content", "file_text", "contents", "CodeContent", "text"}
	oldTextKeys = []string{"old_string", "oldString", "old_str", "oldStr", "old_text", "oldText", "old", "search", "TargetContent"}
	newTextKeys = []string{
		"new_string", "newString", "new_str", "newStr", "new_text", "newText", "new", "replace", "ReplacementContent",
		"new_source", "file_text", "content", "code_edit", "code", "changes",
	}
	lineRangeKeys = []string{"offset", "limit", "startLine", "start_line", "StartLine", "line_offset", "view_range", "read_range"}
)

// actions reads a tool's arguments under every name that some agent gives them.
func actions(kind model.ActionKind, args *record.Value, dialect model.Dialect) []model.Action {
	a := model.Action{Kind: kind}
	switch kind {
	case model.Shell:
		return commands(args, dialect)
	case model.Stdin:
		a.Script = args.Any("chars", "input", "Input").Str()
		a.Dialect = dialect
	case model.JavaScript:
		a.Script = cmp.Or(args.Str(), args.Any("code", "script").Str())
	case model.Read:
		return reads(args)
	case model.Grep:
		a.Path = pathIn(args)
		a.Query = args.Any("pattern", "query", "regex", "Query").Str()
		a.Glob = args.Any("glob", "include", "include_pattern", "includePattern", "file_pattern").Str()
		if mode := args.Get("output_mode"); mode.Is("files_with_matches") || mode.Is("count") {
			a.Kind = model.List
		}
	case model.List:
		a.Path = pathIn(args)
		a.Glob = args.Any("pattern", "glob", "glob_pattern", "globPattern", "Pattern").Str()
	case model.Write:
		a.Path = pathIn(args)
		content := cmp.Or(args.Any(contentKeys...), args.Any(newTextKeys...))
		a.Text = content.Str()
		a.Partial = !content.IsString()
		a.Append = args.Any("mode", "command").Is("append")
	case model.Edit:
		return edits(args)
	case Editor:
		return editorActions(args)
	case model.Delete:
		a.Path = pathIn(args)
	case model.Fetch:
		return fetches(args)
	case model.WebSearch:
		a.Query = args.Any("query", "search_term", "searchTerm", "objective").Str()
	case model.Subagent:
		a.Text = args.Any("prompt", "message", "objective", "query", "script", "task", "goal", "instructions").Str()
		a.Name = args.Any("subagent_type", "agent_type", "agent_name").Str()
	case model.Skill:
		a.Name = args.Any("skill", "name", "command", "skill_name").Str()
	}
	return []model.Action{a}
}

// pathIn returns the path that v is, or that it holds.
func pathIn(v *record.Value) string {
	path := cmp.Or(v.Str(), v.Any(pathKeys...).Str())
	if strings.HasPrefix(path, "file://") {
		return PathOfURL(path)
	}
	return path
}

// itemsOf returns the items of a list. For anything else it returns whole, alone.
func itemsOf(list, whole *record.Value) (items []*record.Value) {
	if list.IsArray() {
		for item := range list.All() {
			items = append(items, item)
		}
	}
	if items == nil {
		return []*record.Value{whole}
	}
	return items
}

func commands(args *record.Value, dialect model.Dialect) (list []model.Action) {
	shared := model.Action{Kind: model.Shell}
	shared.Dir = args.Any("workdir", "working_directory", "dir_path", "directory", "cwd", "working_dir", "Cwd", "cd").Str()
	shared.Unsandboxed = args.Any("dangerouslyDisableSandbox", "with_escalated_permissions").True() ||
		args.Get("sandbox_permissions").Is("require_escalated")
	several := args.Get("commands")
	for _, item := range itemsOf(several, cmp.Or(several, args)) {
		a := shared
		switch command := cmp.Or(item.Any("command", "cmd", "CommandLine"), item); {
		case command.IsArray():
			a.Argv = command.Strings()
		case item.Get("args").IsArray():
			a.Argv = append([]string{command.Str()}, item.Get("args").Strings()...)
		default:
			a.Script = command.Str()
			a.Dialect = dialect
		}
		list = append(list, a)
	}
	return list
}

func reads(args *record.Value) (list []model.Action) {
	var several *record.Value
	if pathIn(args) == "" {
		several = args.Any("paths", "include", "files", "file_paths", "operations")
	}
	for _, item := range itemsOf(several, cmp.Or(several, args)) {
		a := model.Action{Kind: model.Read, Path: pathIn(item), Partial: item.Any(lineRangeKeys...) != nil}
		if item.Get("mode").Is("Directory") {
			a.Kind = model.List
		}
		list = append(list, a)
	}
	return list
}

func edits(args *record.Value) (list []model.Action) {
	path := pathIn(args)
	several := args.Any("edits", "replacements", "ReplacementChunks", "operations", "files", "edit")
	if several.IsObject() {
		args = several
	}
	for _, item := range itemsOf(several, args) {
		a := model.Action{Kind: model.Edit, Path: cmp.Or(item.Any(pathKeys...).Str(), path)}
		if blocks := SearchAndReplace(a.Path, item.Get("diff").Str()); blocks != nil {
			list = append(list, blocks...)
			continue
		}
		old := item.Any(oldTextKeys...)
		a.OldText = old.Str()
		a.Text = cmp.Or(item.Any(newTextKeys...).Str(), item.Get("diff").Str())
		a.Everywhere = item.Any("replace_all", "replaceAll", "change_all", "allow_multiple", "AllowMultiple").True()
		a.Partial = old == nil
		list = append(list, a)
	}
	return list
}

// editorActions reads a tool that views, creates or edits a file, as its arguments say.
func editorActions(args *record.Value) []model.Action {
	if patch := args.Any("patch", "input").Str(); strings.Contains(patch, "*** Begin Patch") {
		return PatchActions(patch)
	}
	command := args.Get("command").Str()
	givesWholeFile := cmp.Or(args.Any(contentKeys...), args.Get("new_text")) != nil &&
		args.Any(oldTextKeys...) == nil && args.Any("insert_line", "edits") == nil
	switch {
	case command == "view":
		return reads(args)
	case command == "create", command == "write", command == "append", command == "" && givesWholeFile:
		return actions(model.Write, args, "")
	}
	return edits(args)
}

func fetches(args *record.Value) (list []model.Action) {
	for _, item := range itemsOf(args.Any("urls", "requests"), args) {
		address := cmp.Or(item.Str(), item.Any("url", "Url", "uri").Str(), firstURL(item.Get("prompt").Str()))
		list = append(list, model.Action{Kind: model.Fetch, URL: address})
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
