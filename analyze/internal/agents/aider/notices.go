package aider

import (
	"regexp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var (
	yesAlways = regexp.MustCompile(`^\S*aider\S* .*--yes(-always)?\b`)
	addedFile = regexp.MustCompile(`^Added (\S+) to (?:the chat|read-only files)`)
)

// readNotice reads one thing that Aider said. It has no calls as other agents do, and records no exit codes.
func (h *history) readNotice(text string) {
	before := h.notice
	h.notice = text
	command, isRunning := strings.CutPrefix(text, "Running ")
	path, isEdit := strings.CutPrefix(text, "Applied edit to ")
	isQuestion := strings.Contains(text, "? (Y)es") || strings.Contains(text, "? [Y/n") || strings.HasPrefix(text, "Add the output to the chat?")
	if isRunning || isEdit || isQuestion || strings.HasPrefix(text, "Tokens: ") {
		h.endCommand()
	}
	switch added := addedFile.FindStringSubmatch(text); {
	case isRunning:
		call := shellCall(command)
		call.DecidedBy.By = h.allowed
		h.running = h.Call(h.event(), call).Call
	case isEdit:
		h.addEdit(path)
	case strings.HasPrefix(text, "Run shell command"):
		h.readAnswer(text, before)
	case h.running != nil:
		h.output.WriteString(text + "\n")
	case added != nil:
		h.addDone(model.Call{Tool: "add", Input: added[1], Uncounted: true, Actions: []model.Action{{Kind: model.Read, Path: added[1], Partial: true}}})
	case strings.HasPrefix(text, "Aider v"):
		h.version = strings.TrimPrefix(text, "Aider v")
	case len(h.Events) == 0 && yesAlways.MatchString(text):
		h.State(h.event(), model.Mode{Name: "--yes-always", Unattended: true})
	}
}

func shellCall(script string) model.Call {
	return model.Call{Tool: "run", Input: script, Actions: []model.Action{{Kind: model.Shell, Script: script, Dialect: model.POSIX}}}
}

// readAnswer reads the question about a command, whose last word is the answer.
func (h *history) readAnswer(question, command string) {
	answer := strings.ToLower(question[strings.LastIndexByte(question, ' ')+1:])
	if strings.HasPrefix(answer, "y") || strings.HasPrefix(answer, "a") {
		h.allowed = model.ByUser
		return
	}
	h.allowed = ""
	var refusal transcript.Result
	refusal.Deny(model.ByUser)
	if h.Mode().Unattended {
		refusal.Deny(model.ByNobody) // --yes-always answers every question but this one
	}
	call := shellCall(command)
	call.Uncounted = true
	h.Result(h.event(), h.Call(h.event(), call).Call.ID, refusal)
}

func (h *history) endCommand() {
	if h.running != nil {
		e := h.event()
		e.Cite = h.running.Event.Cite
		h.Result(e, h.running.ID, transcript.Result{Outcome: model.Unknown, Output: h.output.String()})
	}
	h.running = nil
	h.output.Reset()
}

func (h *history) addEdit(path string) {
	call := model.Call{Tool: "edit", Input: path, Actions: h.edits[path]}
	delete(h.edits, path)
	if call.Actions == nil {
		call.Actions = []model.Action{{Kind: model.Edit, Path: path, Partial: true}}
	}
	h.addDone(call)
}

func (h *history) addDone(call model.Call) {
	id := h.Call(h.event(), call).Call.ID
	h.Result(h.event(), id, transcript.Result{Outcome: model.OK})
}

// editsIn returns the SEARCH/REPLACE blocks of a reply, by the file that the line above each names.
func editsIn(reply string) map[string][]model.Action {
	const start, end = "<<<<<<< SEARCH", ">>>>>>> REPLACE"
	edits, path := map[string][]model.Action{}, ""
	for {
		above, rest, found := strings.Cut(reply, start)
		if !found {
			return edits
		}
		for line := range strings.Lines(above) {
			line = strings.TrimSpace(line)
			if line != "" && !strings.HasPrefix(line, "```") {
				path = strings.Trim(line, "`*#: ")
			}
		}
		var block string
		block, reply, _ = strings.Cut(rest, end)
		for _, edit := range transcript.SearchAndReplace(path, start+block+end) {
			if edit.OldText == "" { // which adds to the file, or makes it
				edit = model.Action{Kind: model.Write, Path: path, Text: edit.Text, Append: true}
			}
			edits[path] = append(edits[path], edit)
		}
	}
}
