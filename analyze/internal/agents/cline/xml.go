package cline

import (
	"regexp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/record"
)

// xmlCall matches the start of a call that the model wrote in its text, as it did before the extensions used the providers' own calls.
var xmlCall = regexp.MustCompile(`<(execute_command|read_file|write_to_file|replace_in_file|apply_diff|apply_patch|edit_file|delete_file|` +
	`insert_content|search_and_replace|search_files|list_files|list_code_definition_names|codebase_search|browser_action|web_fetch|web_search|` +
	`use_mcp_tool|access_mcp_resource|ask_followup_question|attempt_completion|plan_mode_respond|switch_mode|new_task|new_rule|` +
	`fetch_instructions|update_todo_list|run_slash_command|use_skill)>\s*<`)

// cutXMLCall splits a reply into its text and its first call, which is the only one that the client acts on.
func cutXMLCall(reply string) (said, tool string, args *record.Value) {
	match := xmlCall.FindStringSubmatchIndex(reply)
	if match == nil {
		return reply, "", nil
	}
	tool = reply[match[2]:match[3]]
	body, _, _ := strings.Cut(reply[match[1]-1:], "</"+tool+">")
	arguments := elementsOf(body)
	if list, several := arguments["args"].(string); several {
		delete(arguments, "args")
		arguments["files"] = filesIn(list)
	}
	args, _ = record.Of(arguments) // it is only strings, and few of them
	return reply[:match[0]], tool, args
}

var elementStart = regexp.MustCompile(`<([a-z_]+)>`)

// maxElements is more than any tool has arguments.
const maxElements = 32

// elementsOf reads <name>text</name> elements. The text is not escaped, and the last element may not be closed.
func elementsOf(body string) map[string]any {
	elements := map[string]any{}
	for range maxElements {
		match := elementStart.FindStringSubmatchIndex(body)
		if match == nil {
			break
		}
		name, rest := body[match[2]:match[3]], body[match[1]:]
		closing := "</" + name + ">"
		end := strings.Index(rest, closing)
		if name == "content" { // a file may hold this very tag
			end = strings.LastIndex(rest, closing)
		}
		if end < 0 {
			end = len(rest)
		}
		elements[name] = strings.TrimSpace(rest[:end])
		if name == "content" {
			elements[name] = strings.TrimPrefix(rest[:end], "\n")
		}
		body = strings.TrimPrefix(rest[end:], closing)
	}
	return elements
}

func filesIn(list string) (files []map[string]any) {
	for file := range strings.SplitSeq(list, "<file>") {
		file, _, _ = strings.Cut(file, "</file>")
		if elements := elementsOf(file); elements["path"] != nil {
			files = append(files, elements)
		}
	}
	return files
}
