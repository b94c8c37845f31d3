// Package cline parses the sessions of Cline's CLI, and the tasks of the editor extensions Cline, Roo Code and Kilo Code.
package cline

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{NativeShell: true, TypedTag: "user_input", Injected: []string{"[SYSTEM] "}, Conclude: conclude}

// Units makes a unit of each of the CLI's conversations, and of each task's folder.
func Units(files []*model.File) []transcript.Unit {
	inTask := func(f *model.File) bool { return transcript.Is(f, "**/tasks/*/{"+apiHistory+","+uiMessages+"}") }
	tasks := transcript.Grouped(files, inTask, func(f *model.File) string { return path.Dir(f.Name) }, readTask)
	return append(transcript.Replaced(tasks), transcript.Documents(files, "**/sessions/*/*.messages.json", readConversation)...)
}

var modeOfPrompt = regexp.MustCompile(`^<user_input mode="(\w+)"`)

// readConversation reads sessions/<id>/<id>.messages.json, or a subagent's file beside it.
func readConversation(r *transcript.Reader, f *model.File) {
	id := transcript.Folder(f)
	s := client.Start(r, f, id)
	meta := r.Beside(f, id+".json")
	s.Context.Cwd = meta.Get("cwd").Str()
	s.Entry = meta.Get("source").Str()
	s.Scripted = meta.Get("interactive").False()
	s.Title = meta.Get("metadata", "title").Str()
	forked := meta.Get("metadata", "fork", "forkedAt").Time()
	doc := r.Document(f)
	if kind := doc.Get("agent").Str(); kind != "" && kind != "lead" {
		s.Delegate(transcript.Stem(f), kind)
	}
	for message := range doc.Get("messages").All() {
		message.Get("modelInfo", "id").Update(&s.Context.Model)
		e := s.Event(doc.Record(message), message.Get("id").Str(), message.Get("ts").Time())
		e.Copy = e.Time.Before(forked)
		if mode := modeOfPrompt.FindStringSubmatch(transcript.Text(message.Get("content"))); mode != nil && message.Get("role").Is("user") {
			s.State(e, model.Mode{Name: mode[1], Unattended: mode[1] == "yolo"})
		}
		s.ReadMessage(e, message)
	}
	s.Finish()
}

// refusals start the result of a call that was not run. The extensions mark none of them as an error.
var refusals = transcript.Phrases{
	"The user denied this":                                   model.ByUser,
	`{"status":"denied"`:                                     model.ByUser,
	`{"error":"*User denied`:                                 model.ByUser,
	`{"error":"*enied by user`:                               model.ByUser,
	`{"error":"*was not approved`:                            model.ByUser,
	`{"error":"*requires approval`:                           model.ByNobody,
	`{"error":"Tool approval requires an interactive`:        model.ByNobody,
	`{"error":"*blocked by a runtime hook`:                   model.ByHook,
	"User denied ":                                           model.ByUser,
	"Tool *was denied by user":                               model.ByUser,
	"Skipping tool *due to user rejecting":                   model.ByUser,
	`{"status":"error","type":"access_denied"`:               model.ByRule,
	"Access to *is blocked by the .*ignore file":             model.ByRule,
	"Command execution blocked by CLINE_COMMAND_PERMISSIONS": model.ByRule,
	"Tool *is not allowed in * mode":                         model.ByMode,
	"Tool *is not available in PLAN MODE":                    model.ByMode,
	"Task was interrupted before":                            transcript.Cancelled,
}

const failureStart = "The tool execution failed with the following error:\n<error>\n"

func conclude(_ *chat.Session, r *transcript.Result, block *record.Value, call *model.Call) {
	reason, failed := strings.CutPrefix(r.Output, failureStart)
	worded := transcript.Result{Output: reason}
	header, _, _ := strings.Cut(r.Output, "\nOutput:")
	switch outcomes := block.Get("content"); {
	case outcomes.IsArray() && concludeEach(r, outcomes):
	case refusals.Explain(&worded):
		r.Outcome = worded.Outcome
		r.DecidedBy = worded.DecidedBy
	case failed, strings.HasPrefix(r.Output, `{"status":"error"`), strings.HasSuffix(r.Output, `"success":false}`):
		r.Outcome = model.Failed
	case !chat.RunsCommand(call):
	case strings.HasPrefix(header, "Command is still running"):
		r.Outcome = model.Unknown
	case strings.HasPrefix(header, "Command failed with exit code "):
		r.ExitAfterFirst("exit code ")
	case strings.HasPrefix(header, "Command executed") && strings.Contains(header, "Exit code: "):
		r.ExitAfterFirst("Exit code: ")
	}
}

// concludeEach reads the CLI's result, which has an item for each command or file. It reports whether the result is one.
func concludeEach(r *transcript.Result, items *record.Value) (isList bool) {
	for item := range items.All() {
		isList = isList || item.Get("success") != nil
		if !item.Get("success").False() {
			continue
		}
		r.Outcome = model.Failed
		failure := transcript.Result{Output: item.Get("error").Str() + item.Get("result").Str()}
		failure.ExitAfterFirst("Command exited with code ")
		r.ExitCode = cmp.Or(failure.ExitCode, r.ExitCode)
	}
	return isList
}
