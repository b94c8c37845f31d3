package cline

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// The two files of a task: what the model was sent, and what the user was shown.
const (
	apiHistory = "api_conversation_history.json"
	uiMessages = "ui_messages.json"
)

type task struct {
	*chat.Session
	shown   *shownMessages
	written *model.Call // the call that the last reply wrote as XML, which awaits its result
}

func readTask(r *transcript.Reader, files []*model.File) {
	r.Tally.Files++
	t := &task{Session: client.Start(r, files[0], transcript.Folder(files[0])), shown: new(shownMessages)}
	item := r.Beside(files[0], "history_item.json")
	t.Context.Cwd = item.Get("workspace").Str()
	var history *model.File
	for _, f := range files {
		if path.Base(f.Rel) == uiMessages {
			t.shown = readShown(r, f)
		} else {
			history = f
		}
	}
	switch {
	case history != nil:
		t.readHistory(r.Document(history))
		t.addShownCalls()
	case files[0].Sight.Present():
		t.addShownPrompts()
		t.addShownCalls()
	}
	t.Finish()
}

func (t *task) readHistory(doc *transcript.Document) {
	index := 0
	for message := range doc.All() {
		content := message.Get("content")
		if message.Get("role").Is("user") && t.Context.Cwd == "" {
			t.Context.Cwd = folderIn(transcript.Text(content))
		}
		e := t.Event(doc.Record(message), "", cmp.Or(message.Get("ts").Time(), t.shown.timeOf(index)))
		// Roo Code gives each message a time and may cut some. Cline gives none, and cuts none.
		e.Identity = t.ID + "/" + cmp.Or(message.Get("ts").Scalar(), strconv.Itoa(index))
		index++
		switch {
		case message.Get("isSummary").True():
			t.Withdraw(e, model.Withdrawal{Kind: model.Compacted})
			t.Prompt(e, model.OriginClient, transcript.Text(content))
		case message.Get("role").Is("user"):
			t.readUser(e, content)
		default:
			t.readReply(e, content)
		}
	}
}

var workspaceHeading = regexp.MustCompile(`# Current Work(?:space|ing) Directory \((.*)\) Files`)

func folderIn(details string) string {
	if match := workspaceHeading.FindStringSubmatch(details); match != nil {
		return match[1]
	}
	return ""
}

func (t *task) readReply(e model.Event, content *record.Value) {
	t.written = nil
	for block := range content.All() {
		if block.Get("type").Is("tool_use") {
			t.ReadContent(e, "assistant", content)
			return
		}
	}
	said, tool, args := cutXMLCall(transcript.Text(content))
	t.Say(e, "assistant", said)
	if tool != "" {
		t.written = t.Use(e, e.Identity, tool, args)
	}
}

// readUser reads the client's side: results, what the user typed, and the client's notes on the workspace.
func (t *task) readUser(e model.Event, content *record.Value) {
	var texts []string
	if content.IsString() {
		texts = append(texts, content.Str())
	}
	for block := range content.All() {
		if block.Get("type").Is("tool_result") {
			t.ReadResult(e, block)
			t.readFeedback(e, t.Find(block.Get("tool_use_id").Str()))
		} else if text := block.Get("text").Str(); text != "" {
			texts = append(texts, text)
		}
	}
	for _, text := range t.takeXMLResult(e, texts) {
		t.readText(e, strings.TrimSpace(text))
	}
}

// notes are how the client starts text that is neither a result nor a prompt.
var notes = []string{"<environment_details>", "[ERROR]", "# TODO LIST", "# task_progress", "# Todo List", "<explicit_instructions", "<hook_context"}

func isNote(text string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc(notes, func(start string) bool { return strings.HasPrefix(text, start) })
}

func isResumption(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "[TASK RESUMPTION]") || strings.HasPrefix(text, "New instructions for task continuation:")
}

// takeXMLResult adds the result that follows the heading "[tool for 'subject'] Result:", and returns the other texts.
func (t *task) takeXMLResult(e model.Event, texts []string) (others []string) {
	call := t.written
	t.written = nil
	if call == nil || len(texts) == 0 || !strings.HasPrefix(texts[0], "["+call.Tool) {
		return texts
	}
	end := 1
	for end < len(texts) && !isNote(texts[end]) && !isResumption(texts[end]) {
		end++
	}
	// The heading repeats the command, which may hold the heading's own ending.
	first, ending := texts[0], "] Result:"
	if _, rest, found := strings.Cut(first, call.Input+"'"+ending); found {
		first = rest
	} else if strings.HasSuffix(first, ending) {
		first = ""
	} else {
		_, first, _ = strings.Cut(first, ending)
	}
	output := strings.TrimSpace(first + "\n" + strings.Join(texts[1:end], "\n"))
	t.Conclude(e, call.ID, transcript.Result{Outcome: model.OK, Output: output}, nil)
	t.readFeedback(e, call)
	return texts[end:]
}

var typedTags = []string{"task", "user_message", "feedback", "answer"}

func typedIn(text string) (string, bool) {
	for _, tag := range typedTags {
		if typed, found := transcript.Between(text, tag); found {
			return strings.TrimSpace(typed), true
		}
	}
	return "", false
}

// readFeedback reads what the user typed in answer to a call. Any other result is not the user's words, whatever tags it has.
func (t *task) readFeedback(e model.Event, call *model.Call) {
	asksUser := []string{"attempt_completion", "ask_followup_question", "plan_mode_respond"}
	if call == nil || !slices.Contains(asksUser, call.Tool) && call.DecidedBy.By != model.ByUser {
		return
	}
	if typed, found := typedIn(call.Output); found {
		t.Prompt(e, model.OriginHuman, typed)
	}
}

func (t *task) readText(e model.Event, text string) {
	typed, isTagged := typedIn(text)
	switch {
	case isNote(text):
	case isTagged && (strings.HasPrefix(text, "<") || isResumption(text)):
		t.Prompt(e, model.OriginHuman, typed)
		if _, files, attached := strings.Cut(text, "<file_content"); attached {
			t.Prompt(e, model.OriginAttachment, "<file_content"+files)
		}
	case len(t.Events) == 0:
		t.Prompt(e, model.OriginHuman, text)
	default:
		t.Prompt(e, model.OriginAttachment, text)
	}
}
