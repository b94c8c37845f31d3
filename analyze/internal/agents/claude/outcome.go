package claude

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// resultOf reads a result from its block, and from the record that holds the block.
func resultOf(block, rec *record.Value) transcript.Result {
	envelope := rec.Any("toolUseResult", "tool_use_result")
	r := transcript.Result{Outcome: model.OK, Output: transcript.Text(block.Get("content")), Stderr: envelope.Get("stderr").Str()}
	r.SpillPath = envelope.Get("persistedOutputPath").Str()
	if r.SpillPath == "" && strings.HasPrefix(strings.TrimSpace(r.Output), "<persisted-output>") {
		r.SpillPath = transcript.RestOfLine(r.Output, "Full output saved to:")
	}
	if decision := rec.Get("permissionDecision"); decision.Get("decision").Is("accept") {
		r.DecidedBy.By = deciderOf(decision)
	}
	if block.Get("is_error").True() {
		r.Outcome = model.Failed
		explainError(&r, rec)
		if r.Outcome != model.Denied && strings.Contains(r.Output, "[Request interrupted by user") {
			r.Outcome = model.Interrupted
		}
	}
	if envelope.Get("interrupted").True() && r.Outcome != model.Denied {
		r.Outcome = model.Interrupted
	}
	return r
}

// refusals are the client's own words for a call that it did not run.
var refusals = transcript.Phrases{
	"The user doesn't want to":                       model.ByUser,
	"User rejected":                                  model.ByUser,
	"Permission for this tool use was denied":        model.ByUser,
	"Permission for this action*denied":              model.ByModel,
	"Claude requested permissions to":                model.ByNobody,
	"This command *approval":                         model.ByNobody,
	"This Bash command contains multiple operations": model.ByNobody,
	"Permission to *denied":                          model.ByRule,
	"Permission to *denied*running in don't ask":     model.ByMode,
	"*was blocked. For security":                     model.ByRule,
	"*denied by your permission settings":            model.ByRule,
	"PreToolUse:*hook":                               model.ByHook,
	"Hook PreToolUse:":                               model.ByHook,
	"*operation blocked by hook":                     model.ByHook,
}

// explainError tells a refusal from a failure. Newer releases state who refused; of older ones there are only the words.
func explainError(r *transcript.Result, rec *record.Value) {
	firstLine, _, _ := strings.Cut(r.Output, "\n")
	if code, ok := transcript.CodeAfter(firstLine, "Exit code "); ok {
		r.Exit(code)
		return
	}
	worded := transcript.Result{Output: strings.TrimPrefix(firstLine, "<tool_use_error>")}
	refusals.Explain(&worded)
	by, kind := worded.DecidedBy.By, rec.Get("toolDenialKind").Str()
	decision := rec.Get("permissionDecision")
	isRejected := decision.Get("decision").Is("reject")
	switch {
	case kind == "automode-unavailable":
		r.Outcome = model.Denied
		r.Outage = true
		return
	case isRejected && decision.Get("source").Is("config") && strings.HasPrefix(kind, "user"):
		by = model.ByNobody // it needed a person's answer, and the settings gave one
	case isRejected:
		by = deciderOf(decision)
	case strings.HasPrefix(kind, "user") && by != model.ByNobody:
		by = model.ByUser
	case strings.HasPrefix(kind, "automode"):
		by = model.ByModel
	case strings.Contains(kind, "hook"):
		by = model.ByHook
	case kind != "" && by == "":
		by = model.ByRule
	}
	if by == "" {
		return
	}
	r.Deny(by)
	if _, rest, named := strings.Cut(firstLine, "hook error: ["); named && by == model.ByHook {
		r.DecidedBy.Rule, _, _ = strings.Cut(rest, "]: ")
	}
}

// deciderOf reads a permissionDecision.
func deciderOf(decision *record.Value) model.Decider {
	source, reason := decision.Get("source").Str(), decision.Get("reasonType").Str()
	switch {
	case source == "hook" || reason == "hook":
		return model.ByHook
	case source == "classifier" || reason == "classifier":
		return model.ByModel
	case reason == "rule":
		return model.ByRule
	case strings.HasPrefix(source, "user"):
		return model.ByUser
	case reason == "subcommandResults":
		return model.ByRule
	case reason == "asyncAgent":
		return model.ByNobody
	}
	return model.ByMode
}

// An announcedCall is one that the client noted as it began, ahead of the reply that holds it.
type announcedCall struct {
	event model.Event
	call  model.Call
}

// readCallStarted keeps a call whose reply is not written yet. If the client is killed, it never will be.
func (s *session) readCallStarted(rec transcript.Record) {
	if id := rec.Get("toolUseId").Str(); s.Find(id) == nil {
		s.announced = append(s.announced, announcedCall{s.next, callOf(id, rec.Get("name").Str(), rec.Get("input"))})
	}
}

func (s *session) addAnnouncedCalls() {
	for _, announced := range s.announced {
		if known := s.Find(announced.call.ID); known == nil || known.Event.Kind != model.KindCall {
			s.Call(announced.event, announced.call)
		}
	}
	s.announced = nil
}
