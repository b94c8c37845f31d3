package gemini

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var tools = transcript.Tools{
	"run_shell_command": model.Shell, "ShellTool": model.Shell, "read_file": model.Read, "read_many_files": model.Read,
	"write_file": model.Write, "replace": model.Edit, "list_directory": model.List, "glob": model.List,
	"grep_search": model.Grep, "search_file_content": model.Grep, "web_fetch": model.Fetch, "google_web_search": model.WebSearch,
	"invoke_agent": model.Subagent, "delegate_to_agent": model.Subagent, "codebase_investigator": model.Subagent,
	"activate_skill": model.Skill,
}

// Units makes a unit of each chat.
func Units(files []*model.File) []transcript.Unit {
	var units []transcript.Unit
	for _, f := range files {
		parts, extension := strings.Split(f.Rel, "/"), path.Ext(f.Rel)
		if len(parts) > 3 && parts[0] == "tmp" && parts[2] == "chats" && (extension == ".json" || extension == ".jsonl") {
			units = append(units, transcript.Unit{Files: []*model.File{f}, Read: readChat, Replaced: extension == ".json"})
		}
	}
	return units
}

// A chat reads one file. A message may be written many times as it grows, and
// every version is read: a call that was later dropped still ran.
type chat struct {
	*transcript.Builder
	reader  *transcript.Reader
	context model.Context
	first   map[string]int // where each message's events start
	lists   int            // how many times the list of messages has been replaced
	listed  map[string]int // the last of those lists that has each message
	rewound [][2]int       // the runs of events that were taken back

	said       map[uint64]bool // the hash of each text so far
	compacting bool            // the client is writing again, under new IDs, what a compaction kept
}

func readChat(r *transcript.Reader, files []*model.File) {
	f := files[0]
	r.Tally.Files++
	c := chat{Builder: r.NewSession(f, model.Ordered), reader: r, first: map[string]int{}, listed: map[string]int{}, said: map[uint64]bool{}}
	project, _, _ := strings.Cut(f.Name, "/chats/")
	if marker := r.Files.Named(project + "/.project_root"); marker != nil {
		root, _ := marker.Text() // the chat itself names its workspace too
		c.context.Cwd = strings.TrimSpace(root)
	}
	if folder := path.Base(path.Dir(f.Rel)); folder != "chats" {
		r.SubagentFiles++
		c.ID = folder
		c.context.Sidechain = true
		c.context.AgentID = strings.TrimSuffix(path.Base(f.Rel), path.Ext(f.Rel))
	}
	if path.Ext(f.Rel) == ".json" {
		c.readRecord(r.Whole(f))
	} else {
		for rec := range r.Records(f) {
			c.readRecord(rec)
		}
	}
	c.Count(c.ID)
	c.ID = cmp.Or(c.ID, path.Base(f.Rel))
	for _, e := range c.Events {
		e.Withdrawn = e.ID != "" && c.listed[e.ID] < c.lists
	}
	for _, run := range c.rewound {
		for _, e := range c.Events[run[0]:run[1]] {
			e.Withdrawn = true
		}
	}
	c.Finish()
}

func (c *chat) readRecord(rec transcript.Record) {
	c.ID = cmp.Or(c.ID, rec.Get("sessionId").Str())
	if target := rec.Get("$rewindTo"); target != nil {
		c.rewind(rec, target.Str())
	}
	if patch := rec.Get("$patch"); patch != nil {
		c.readPatch(rec, patch)
	}
	for member := range rec.All() {
		if key := string(member.Key()); strings.HasPrefix(key, "$") && key != "$set" && key != "$patch" && key != "$rewindTo" {
			c.reader.Note(transcript.UnreadType, key)
		}
	}
	if rec.Get("type") != nil {
		c.readMessage(rec, rec.Value)
	}
	messages := cmp.Or(rec.Get("messages"), rec.Get("$set", "messages"))
	if messages != nil {
		c.lists++
	}
	for message := range messages.All() {
		c.readMessage(rec, message)
	}
}

// readPatch reads a change to earlier messages. What they first held stays, since that is what happened.
func (c *chat) readPatch(rec transcript.Record, patch *record.Value) {
	for _, id := range patch.Get("removeIds").Strings() {
		c.listed[id] = -1
		c.compacting = false
	}
	for _, update := range append(slices.Collect(patch.Get("updates").All()), patch) {
		for v := range update.Get("toolCalls").All() {
			call := c.Find(v.Get("id").Str())
			if call == nil || call.Result != nil {
				continue
			}
			if result, ended := resultOf(v, tools[call.Tool] == model.Shell); ended {
				e := rec.Event()
				e.Context = c.context
				c.Result(e, call.ID, result)
				c.reader.KeepShownDiff(call, v.Get("resultDisplay"))
			}
		}
	}
}

func (c *chat) rewind(rec transcript.Record, id string) {
	if start, known := c.first[id]; known {
		for len(c.rewound) > 0 && c.rewound[len(c.rewound)-1][1] >= start {
			start = min(start, c.rewound[len(c.rewound)-1][0])
			c.rewound = c.rewound[:len(c.rewound)-1]
		}
		c.rewound = append(c.rewound, [2]int{start, len(c.Events)})
	}
	e := rec.Event()
	e.Context = c.context
	c.Withdraw(e, model.Withdrawal{Kind: model.Rewound, IDs: []string{id}})
}

func (c *chat) readMessage(rec transcript.Record, message *record.Value) {
	text := transcript.Text(message.Get("content"))
	setUp := strings.HasPrefix(text, "<session_context>")
	if _, folders, found := strings.Cut(text, "Workspace Directories:"); setUp && found && c.context.Cwd == "" {
		c.context.Cwd = transcript.RestOfLine(folders, "- ")
	}
	message.Get("model").Update(&c.context.Model)
	e := rec.Event()
	e.ID = message.Get("id").Str()
	e.Time = message.Get("timestamp").Time()
	e.Context = c.context
	e.SessionID = c.ID
	c.listed[e.ID] = c.lists
	if _, known := c.first[e.ID]; !known {
		c.first[e.ID] = len(c.Events)
	}
	switch kind := message.Get("type").Str(); {
	case text == "", c.isKeptByCompaction(message, text):
	case c.compacting && text == "Got it. Thanks for the additional context!":
		c.Message(e, model.ActorClient, text)
	case kind == "gemini":
		c.Message(e, model.ActorAgent, text)
	case kind != "user":
		c.Message(e, model.ActorClient, text)
	case strings.HasPrefix(text, "<state_snapshot>"):
		c.compacting = true
		c.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
		c.Prompt(e, model.OriginClient, text)
	case setUp, strings.HasPrefix(text, "<hook_context>"):
		c.Prompt(e, model.OriginClient, text)
	case strings.HasPrefix(text, typedCommandStart):
		c.readTypedCommand(e, text)
	case e.Sidechain:
		c.Prompt(e, model.OriginDelegation, text)
	default:
		c.Prompt(e, model.OriginHuman, text)
	}
	for call := range message.Get("toolCalls").All() {
		c.readCall(e, call)
	}
}

// isKeptByCompaction reports whether a message only repeats earlier ones, just after a compaction.
func (c *chat) isKeptByCompaction(message *record.Value, text string) bool {
	content := message.Get("content")
	isRepeat := c.compacting && content.IsArray()
	for part := range content.All() {
		hash := transcript.Hash(transcript.Text(part))
		isRepeat = isRepeat && c.said[hash]
		c.said[hash] = true
	}
	if !isRepeat && message.Get("type").Is("user") {
		c.compacting = false
	}
	c.said[transcript.Hash(text)] = true
	return isRepeat
}

const typedCommandStart = "I ran the following shell command:\n```sh\n"

func (c *chat) readTypedCommand(e model.Event, text string) {
	script, output, _ := strings.Cut(strings.TrimPrefix(text, typedCommandStart), "\n```\n\nThis produced the following result:\n```\n")
	call := c.TypedCommand(e, "run_shell_command", script, transcript.NativeDialect(e.Cwd)).Call
	result := transcript.Result{Outcome: model.OK, Output: strings.TrimSuffix(output, "\n```")}
	if strings.HasPrefix(output, "Command exited with code ") {
		result.ExitAfterFirst("Command exited with code ")
	}
	c.Result(e, call.ID, result)
}

func (c *chat) readCall(e model.Event, v *record.Value) {
	id, name, args := c.reader.Need(v, "id"), c.reader.Need(v, "name"), v.Get("args")
	var call model.Call
	if qualified, ok := strings.CutPrefix(name, "mcp_"); ok {
		server, tool, _ := strings.Cut(qualified, "_")
		call = transcript.MCPCall(id, name, server, tool, args)
	} else {
		call = tools.Call(id, name, args, transcript.NativeDialect(e.Cwd))
	}
	e.Time = cmp.Or(v.Get("timestamp").Time(), e.Time)
	id = c.Call(e, call).Call.ID
	if result, ended := resultOf(v, tools[name] == model.Shell); ended {
		c.Result(e, id, result)
		c.reader.KeepShownDiff(c.Find(id), v.Get("resultDisplay"))
	}
}

var refusals = transcript.Phrases{
	"*denied by policy":                        model.ByRule,
	"*User denied execution":                   model.ByUser,
	"*User did not allow":                      model.ByUser,
	"Tool execution blocked:":                  model.ByHook,
	"Agent execution stopped by hook":          model.ByHook,
	"Tool execution for *non-interactive mode": model.ByNobody,
}

func resultOf(call *record.Value, shell bool) (r transcript.Result, ended bool) {
	var texts []string
	for part := range call.Get("result").All() {
		texts = append(texts, cmp.Or(part.Get("functionResponse", "response").Any("output", "error").Str(), part.Get("text").Str()))
	}
	r.Output = strings.Join(texts, "\n")
	// The client wraps untrusted output in a tag, which would pass for a spoofed one.
	if strings.HasPrefix(r.Output, "<untrusted_context") {
		_, inner, _ := strings.Cut(r.Output, ">")
		r.Output = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(inner), "</untrusted_context>"))
	}
	r.SpillPath = transcript.RestOfLine(r.Output, "For full output see:")
	switch status := call.Get("status").Str(); {
	case status == "success":
		r.Outcome = model.OK
	case status != "error" && status != "cancelled":
		return r, false
	case refusals.Explain(&r):
	case status == "cancelled":
		r.Outcome = model.Interrupted
	default:
		r.Outcome = model.Failed
	}
	if at := strings.LastIndex("\n"+r.Output, "\nExit Code: "); shell && at >= 0 {
		line, _, _ := strings.Cut(r.Output[at:], "\n")
		if code, ok := transcript.CodeAfter(line, "Exit Code: "); ok {
			r.Exit(code)
		}
	}
	return r, true
}
