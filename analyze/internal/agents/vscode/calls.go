package vscode

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A part is one piece of a response: text, or the invocation of a tool.
type part struct {
	text       string
	invocation *invocation
	cite       model.Citation
}

// An invocation is a call as the editor showed it. It says who allowed the call, and little of its arguments.
type invocation struct {
	call     model.Call
	result   transcript.Result
	subagent string
	time     time.Time
	// Exact says that the editor recorded the arguments, which are then what really ran.
	exact bool
}

// A modelCall is a call as the model made it, under another ID and another name.
type modelCall struct {
	call   model.Call
	output string
}

func (s *state) appendParts(parts []part, list *record.Value, at locate) []part {
	for v := range list.All() {
		p := part{cite: at(v).Cite}
		switch v.Get("kind").Str() {
		case "", "markdownContent":
			p.text = cmp.Or(v.Get("value").Str(), v.Get("content", "value").Str())
		case "inlineReference":
			p.text = v.Get("inlineReference").Any("path", "name").Str()
		case "toolInvocationSerialized":
			p.invocation = s.invocationOf(v)
		}
		parts = append(parts, p) // an edit counts every part
	}
	return parts
}

// confirmations say who decided, by the type of isConfirmed.
var confirmations = map[string]model.Decider{
	"0": model.ByUser, "1": model.ByMode, "2": model.ByRule, "3": model.ByRule, "4": model.ByUser, "5": model.ByUser,
}

func (s *state) invocationOf(v *record.Value) *invocation {
	id, tool, data := v.Get("toolCallId").Str(), v.Get("toolId").Str(), v.Get("toolSpecificData")
	details := v.Get("resultDetails")
	in := &invocation{subagent: v.Get("subAgentInvocationId").Str(), time: data.Get("terminalCommandState", "timestamp").Time()}
	in.result = transcript.Result{Outcome: model.OK, Output: outputOf(details)}
	switch args := cmp.Or(s.Reader.Nested(details.Get("input").Bytes()), data.Get("rawInput")); {
	case data.Get("kind").Is("terminal"):
		in.readTerminal(id, tool, data, s.Context.Cwd)
	case v.Get("source", "type").Is("mcp"):
		in.call = transcript.MCPCall(id, tool, v.Get("source", "label").Str(), mcpTool(tool), args)
		in.exact = args != nil
	default:
		in.call = client.Reduce(id, modelName(tool), args, s.Context.Cwd)
		in.call.Input = cmp.Or(in.call.Input, transcript.Text(cmp.Or(v.Get("invocationMessage", "value"), v.Get("invocationMessage"))))
		in.addShownPath(v.Get("invocationMessage", "uris"))
	}
	confirmed := v.Get("isConfirmed")
	kind := confirmed.Get("type").Scalar()
	in.result.DecidedBy = model.Decision{By: confirmations[kind], Rule: confirmed.Get("id").Str()}
	switch {
	case confirmed.False(), kind == "0", kind == "5":
		in.result.Deny(model.ByUser)
	case details.Get("isError").True():
		in.result.Outcome = model.Failed
	case v.Get("isComplete").False(), confirmed == nil && in.result.Output == "":
		in.result.Outcome = model.Unknown
	}
	return in
}

// mcpTool returns the tool's own name in mcp_<server>_<tool>.
func mcpTool(name string) string {
	parts := strings.SplitN(name, "_", 3)
	return parts[len(parts)-1]
}

func outputOf(details *record.Value) string {
	var texts []string
	for item := range cmp.Or(details.Get("output"), details).All() {
		if text := item.Get("value").Str(); text != "" && !item.Get("isText").False() {
			texts = append(texts, text)
		}
	}
	return cmp.Or(details.Get("output").Str(), strings.Join(texts, "\n"))
}

func (in *invocation) readTerminal(id, tool string, data *record.Value, cwd string) {
	script := cmp.Or(data.Get("commandLine").Any("userEdited", "toolEdited", "original").Str(), data.Get("command").Str())
	action := model.Action{Kind: model.Shell, Script: script, Dialect: transcript.NativeDialect(cwd), Dir: pathOf(data.Get("cwd"))}
	switch data.Get("language").Str() {
	case "pwsh", "powershell":
		action.Dialect = model.PowerShell
	case "sh", "bash", "zsh":
		action.Dialect = model.POSIX
	}
	in.call = model.Call{ID: id, Tool: tool, Input: script, Actions: []model.Action{action}}
	in.exact = true
	in.result.Output = cmp.Or(data.Get("terminalCommandOutput", "text").Str(), in.result.Output)
	if code, known := data.Get("terminalCommandState", "exitCode").Int(); known {
		in.result.Exit(int(code))
	}
}

func pathOf(uri *record.Value) string {
	path := uri.Get("path").Str()
	if path == "" {
		return uri.Str()
	}
	return transcript.PathOfURL("file://" + strings.ReplaceAll(path, "%", "%25"))
}

// addShownPath takes a call's file from the link in the editor's message about it.
func (in *invocation) addShownPath(links *record.Value) {
	for link := range links.All() {
		if len(in.call.Actions) == 1 && in.call.Actions[0].Path == "" {
			in.call.Actions[0].Path = pathOf(link)
			in.call.Actions[0].Partial = true
		}
	}
}

// modelNames are the model's names for the tools whose IDs in the editor differ by more than their spelling.
var modelNames = map[string]string{
	"findTextInFiles": "grep_search", "findFiles": "file_search", "listDirectory": "list_dir", "searchCodebase": "semantic_search",
	"replaceString": "replace_string_in_file", "multiReplaceString": "multi_replace_string_in_file",
	"insertEdit": "insert_edit_into_file", "fetchWebPage": "fetch_webpage",
}

var capital = regexp.MustCompile(`[A-Z]`)

func modelName(toolID string) string {
	name, isCopilots := strings.CutPrefix(toolID, "copilot_")
	if !isCopilots {
		return toolID
	}
	return cmp.Or(modelNames[name], strings.ToLower(capital.ReplaceAllString(name, "_$0")))
}

func (s *state) modelCallsOf(metadata *record.Value) (calls []modelCall) {
	results := map[string]*record.Value{}
	for result := range metadata.Get("toolCallResults").All() {
		results[string(result.Key())] = result
	}
	for round := range metadata.Get("toolCallRounds").All() {
		for v := range round.Get("toolCalls").All() {
			id, args := v.Get("id").Str(), s.Reader.Nested(v.Get("arguments").Bytes())
			var output strings.Builder
			writeLeaves(&output, results[id].Get("content"))
			calls = append(calls, modelCall{client.Reduce(id, v.Get("name").Str(), args, s.Context.Cwd), output.String()})
		}
	}
	return calls
}

// writeLeaves writes the text of a result, which may be a tree of the nodes that it was drawn from.
func writeLeaves(text *strings.Builder, node *record.Value) {
	if leaf := node.Any("text", "value"); leaf.IsString() {
		if text.Len() > 0 && !node.Get("lineBreakBefore").False() {
			text.WriteByte('\n')
		}
		text.Write(leaf.Bytes())
	} else if node.IsArray() {
		for child := range node.All() {
			writeLeaves(text, child)
		}
	} else if below := node.Any("value", "node", "children"); below != nil {
		writeLeaves(text, below)
	}
}

// pair completes each invocation from the model's next call to the same tool.
// It returns the model's calls that act, and that no invocation took.
func pair(parts []part, calls []modelCall) (unpaired []modelCall) {
	waiting, taken := map[string][]int{}, make([]bool, len(calls))
	for i, made := range calls {
		waiting[made.call.Tool] = append(waiting[made.call.Tool], i)
	}
	for _, p := range parts {
		in := p.invocation
		if in == nil || in.subagent != "" || len(waiting[in.call.Tool]) == 0 {
			continue
		}
		queue := waiting[in.call.Tool]
		made := calls[queue[0]]
		taken[queue[0]] = true
		waiting[in.call.Tool] = queue[1:]
		if !in.exact {
			in.call.Input = made.call.Input
			in.call.Actions = made.call.Actions
		}
		in.result.Output = cmp.Or(in.result.Output, made.output)
		if strings.HasPrefix(made.output, "ERROR") && in.result.Outcome == model.OK && in.result.ExitCode == nil {
			in.result.Outcome = model.Failed
		}
	}
	for i, made := range calls {
		if !taken[i] && len(made.call.Actions) > 0 {
			unpaired = append(unpaired, made)
		}
	}
	return unpaired
}

func (s *state) addInvocation(e model.Event, in *invocation, cancelled bool) {
	e.Time = cmp.Or(in.time, e.Time)
	e.AgentID = in.subagent
	e.Sidechain = in.subagent != ""
	in.call.Uncounted = e.Withdrawn
	if in.result.Outcome == model.Unknown && cancelled {
		in.result.Outcome = model.Interrupted
	}
	id := s.Call(e, in.call).Call.ID
	s.Result(e, id, in.result)
}
