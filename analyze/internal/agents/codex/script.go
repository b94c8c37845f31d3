package codex

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A script is a call that runs JavaScript, which calls the real tools. It can complete
// although each of them failed, so its outcome comes from the items that record them.
type script struct {
	call     *model.Call
	ran      []model.Action
	failure  transcript.Result // of the last step that failed
	declined []model.Action
	// Unstarted is a command that failed before it ran. The script's own error says whether it was refused.
	unstarted []model.Action
}

// readCompleted reads an item of a paginated rollout: a message, or how a call or a step of a script ended.
func (t *rollout) readCompleted(item *record.Value) {
	var did []model.Action
	switch string(item.Get("type").Bytes()) {
	case "UserMessage":
		t.say("event", model.KindPrompt, transcript.Text(item.Get("content")))
	case "AgentMessage":
		t.say("event", model.KindMessage, transcript.Text(item.Get("content")))
	case "CommandExecution":
		did = []model.Action{{Kind: model.Shell, Argv: item.Get("command").Strings(), Dir: transcript.PathOfURL(item.Get("cwd").Str())}}
	case "FileChange":
		for change := range item.Get("changes").All() {
			action := changeAction(change.Get("type").Str(), string(change.Key()), change.Any("content", "unified_diff").Str())
			action.MoveTo = change.Get("move_path").Str()
			did = append(did, action)
		}
	case "McpToolCall":
		did = mcpActions(item)
	}
	switch id := item.Get("id").Str(); {
	case did == nil, item.Get("source").Is("user_shell"):
	case t.Find(id) != nil:
		t.end(id, endOf(item))
	case t.script != nil:
		t.script.add(did, endOf(item))
	}
}

func (s *script) add(did []model.Action, end transcript.Result) {
	if end.Outcome == model.Denied {
		s.declined = did
		return
	}
	if end.Outcome == model.Failed && end.ExitCode == nil && end.Output == "" && did[0].Kind == model.Shell {
		s.unstarted = did
		s.failure = end
		return
	}
	s.ran = append(s.ran, did...)
	s.call.Actions = append(s.call.Actions, did...)
	if end.Outcome == model.Failed {
		s.failure = end
	}
	if s.call.Result != nil { // the script went on after its call returned
		s.addFailure(s.call)
	}
}

func (s *script) addFailure(call *model.Call) {
	if s.failure.Outcome != model.Failed || call.Outcome == model.Denied || call.Outcome == model.Interrupted {
		return
	}
	call.Outcome = model.Failed
	call.ExitCode = s.failure.ExitCode
	if !strings.Contains(call.Output, s.failure.Output) {
		call.Stderr = s.failure.Output
	}
}

// endScript adds the result of the running script.
func (t *rollout) endScript(result transcript.Result) {
	s := t.script
	refusal := s.refusal(result)
	refused := s.declined
	if refused == nil && refusal.Outcome == model.Denied {
		refused = s.unstarted
	}
	if command := refusedCommand(refusal.Output); refused == nil && command != "" && refusal.Outcome == model.Denied {
		refused = []model.Action{{Kind: model.Shell, Script: command, Dialect: t.dialect(nil)}}
	}
	if refusal.Outcome == model.Denied && len(s.ran) == 0 {
		result.Deny(refusal.DecidedBy.By)
		s.call.Actions = append(s.call.Actions, refused...)
	}
	s.addFailure(t.Result(t.next, s.call.ID, result).Call)
	if refused == nil || len(s.ran) == 0 {
		return
	}
	// Some steps ran and one was refused. One outcome would be false of one of them, so the refusal is a call of its own.
	if result.Outcome != model.OK {
		s.call.Actions = s.ran // nothing after the refusal ran
	}
	input := cmp.Or(refused[0].Script, strings.Join(refused[0].Argv, " "), refused[0].Path, refused[0].Tool)
	step := t.Call(t.next, model.Call{Tool: s.call.Tool, Input: input, Actions: refused, Uncounted: true}).Call
	t.Result(t.next, step.ID, refusal)
}

// refusal returns the refusal that one of the script's steps met, if any did.
func (s *script) refusal(result transcript.Result) (refusal transcript.Result) {
	const label = "\nScript error:\n"
	if at := strings.LastIndex(result.Output, label); at >= 0 && result.Outcome == model.Failed {
		refusal.Output = result.Output[at+len(label):]
		refusals.Explain(&refusal)
	}
	if refusal.Outcome != model.Denied && s.declined != nil {
		refusal.Deny(model.ByUser)
	}
	return refusal
}

var (
	rejection = regexp.MustCompile("^[^`]*Rejected\\([^`]*`(.*)` rejected: ")
	inShell   = regexp.MustCompile(`(?s)^\S+sh -l?c '([^']*)'$`)
)

// refusedCommand returns the command that an error says a rule refused, or "".
func refusedCommand(message string) string {
	match := rejection.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	command := unescape(unescape(match[1]))
	if script := inShell.FindStringSubmatch(command); script != nil {
		return script[1]
	}
	return command
}

// unescape undoes one level of the quoting with which the client prints an error.
var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t").Replace
