// Package aider parses Aider's chat history, which is Markdown. A line that starts with "#### " is
// the user's, one that starts with "> " is Aider's, and the rest are the model's, which can imitate both.
package aider

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// Units makes a unit of each project's history.
func Units(files []*model.File) []transcript.Unit {
	return transcript.Logs(files, "**/.aider.chat.history.md", readHistory)
}

const heading = "# aider chat started at "

// A speaker is whose lines a block is.
type speaker int

const (
	theModel speaker = iota
	theUser
	theClient
)

// A history reads one block of lines after another.
type history struct {
	*transcript.Builder
	reader *transcript.Reader
	file   *model.File
	starts map[string]int // how many sessions have had each heading

	speaker  speaker
	block    strings.Builder
	cite     model.Citation // of the block's first line
	lastLine int
	version  string

	edits   map[string][]model.Action // that the last reply proposed, by file
	notice  string                    // the last, which may be the command that the next asks about
	running *model.Call               // whose output the next notices may be
	output  strings.Builder
	allowed model.Decider // by the answer to the last question
}

func readHistory(r *transcript.Reader, f *model.File) {
	h := &history{reader: r, file: f, starts: map[string]int{}}
	var lines record.Splitter
	err := lines.Lines(f, func(line record.Line) bool {
		if line.TooLong {
			r.Gap(model.GapLine, line.Cite, record.ErrLongLine)
		}
		h.readLine(strings.TrimRight(string(line.Text), "\r\n"), line.Cite)
		return true
	})
	if err != nil {
		r.Gap(model.GapDamaged, f.Cite(), err)
	}
	h.finishSession()
}

func (h *history) readLine(line string, cite model.Citation) {
	started, isHeading := strings.CutPrefix(line, heading)
	if isHeading || h.Builder == nil {
		h.finishSession()
		h.startSession(strings.TrimSpace(started), cite)
	}
	typed, isTyped := strings.CutPrefix(line, "#### ")
	notice, isNotice := strings.CutPrefix(line, "> ")
	switch {
	case isHeading:
	case isTyped && (h.speaker != theModel || strings.HasSuffix(line, "  ") || h.block.Len() == 0):
		h.addLine(theUser, strings.TrimSuffix(typed, "  "), cite, h.speaker != theUser || cite.Line != h.lastLine+1)
	case isNotice || line == ">":
		h.addLine(theClient, notice, cite, true)
	case h.speaker == theClient && cite.Line == h.lastLine+1 && !strings.HasSuffix(h.block.String(), "  "):
		h.addLine(theClient, line, cite, false) // only a notice's last line ends with two spaces
	default:
		h.addLine(theModel, line, cite, h.speaker != theModel)
	}
	h.lastLine = cite.Line
}

func (h *history) addLine(by speaker, line string, cite model.Citation, startsBlock bool) {
	if startsBlock || h.block.Len() == 0 {
		h.endBlock()
		h.speaker = by
		h.cite = cite
	} else {
		h.block.WriteString(strings.Repeat("\n", cite.Line-h.lastLine)) // blank lines are not given
	}
	h.block.WriteString(line)
}

func (h *history) startSession(started string, cite model.Citation) {
	// The heading's time is local and names no zone, so it is taken for UTC and given to no event.
	at := record.ParseTime(started)
	h.Builder = h.reader.NewSession(h.file, model.Ordered)
	h.Cite = cite
	h.Cwd = h.file.Project
	h.Span(at)
	h.starts[started]++
	h.Name(fmt.Sprintf("%s-%08x", at.Format("20060102-150405"), uint32(transcript.Hash(h.file.Path, strconv.Itoa(h.starts[started])))))
	h.speaker = theClient
	h.notice = ""
}

func (h *history) finishSession() {
	if h.Builder != nil {
		h.endBlock()
		h.endCommand()
		h.Finish()
	}
}

func (h *history) event() model.Event {
	return model.Event{Cite: h.cite, Context: model.Context{Cwd: h.Cwd, Version: h.version}}
}

func (h *history) endBlock() {
	text := strings.TrimSpace(h.block.String())
	h.block.Reset()
	switch {
	case text == "" || text == "<blank>":
	case h.speaker == theClient:
		h.readNotice(text)
	case h.speaker == theUser:
		h.endCommand()
		h.readTyped(text)
	default:
		h.endCommand()
		h.Message(h.event(), model.ActorAgent, text)
		h.edits = editsIn(text)
	}
}

func (h *history) readTyped(text string) {
	command, rest, _ := strings.Cut(text, " ")
	switch {
	case text[0] == '!':
		h.running = h.TypedCommand(h.event(), "run", strings.TrimSpace(text[1:]), model.POSIX).Call
	case command == "/run" || command == "/test" && rest != "":
		h.running = h.TypedCommand(h.event(), "run", strings.TrimSpace(rest), model.POSIX).Call
	case command == "/git":
		h.running = h.TypedCommand(h.event(), "git", "git "+rest, model.POSIX).Call
	case text[0] == '/':
		h.Prompt(h.event(), model.OriginCommand, text)
	default:
		h.Prompt(h.event(), model.OriginHuman, text)
	}
}

// Rules say how to read the agent's files other than transcripts.
var Rules = []config.Rule{{Pattern: "**/.aider.conf.yml", Read: func(d *config.Doc) {
	d.Switches(d.Parse(), []config.Switch{
		{Key: "yes-always", When: "true", Kind: model.DefaultMode},
		{Key: "openai-api-base", Kind: model.APIAddress},
		{Key: "test-cmd", Kind: model.HelperCommand},
		{Key: "notifications-command", Kind: model.HelperCommand},
	})
}}}
