package opencode

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A clientLog is what the client's log says of each session. It outlives a session that is deleted.
type clientLog struct {
	sessions map[string]*loggedSession
	order    []*loggedSession
	working  map[string]*loggedSession // the session that each run of the client last worked on
}

type loggedSession struct {
	header   header
	file     *model.File
	cite     model.Citation
	run      string // that created it
	verdicts []verdict
}

// A verdict is what the permission rules said of one command or path.
type verdict struct {
	time               time.Time
	run, tool, subject string
	effect, rule       string
	cite               model.Citation
}

func readLogs(r *transcript.Reader, files []*model.File) *clientLog {
	log := &clientLog{sessions: map[string]*loggedSession{}, working: map[string]*loggedSession{}}
	var lines record.Splitter
	for _, f := range files {
		err := lines.Lines(f, func(line record.Line) bool {
			if bytes.Contains(line.Text, []byte("id=ses_")) || bytes.Contains(line.Text, []byte(" message=evaluated ")) {
				log.add(f, fieldsOf(string(line.Text)), line.Cite)
			}
			return true
		})
		if err != nil {
			r.Gap(model.GapDamaged, f.Cite(), err)
		}
	}
	return log
}

// fieldsOf reads a line of key=value pairs, in which a value may be a quoted string.
func fieldsOf(line string) map[string]string {
	fields := map[string]string{}
	for {
		key, rest, found := strings.Cut(strings.TrimSpace(line), "=")
		if !found {
			return fields
		}
		quoted, err := strconv.QuotedPrefix(rest)
		if err == nil && quoted[0] == '"' {
			fields[key], _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			line = rest[len(quoted):]
		} else {
			fields[key], line, _ = strings.Cut(rest, " ")
		}
	}
}

func (log *clientLog) add(f *model.File, fields map[string]string, cite model.Citation) {
	run, at := fields["run"], record.ParseTime(fields["timestamp"])
	switch fields["message"] {
	case "created":
		created := &loggedSession{file: f, cite: cite, run: run, header: header{
			id: fields["id"], parent: strings.TrimSuffix(fields["parentID"], "undefined"),
			folder: fields["directory"], version: fields["version"], created: at,
		}}
		log.remember(created)
	case "loop", "process":
		log.working[run] = log.remember(&loggedSession{file: f, cite: cite, header: header{id: fields["session.id"]}})
	case "evaluated":
		if s := log.working[run]; s != nil {
			s.verdicts = append(s.verdicts, verdict{
				time: at, run: run, tool: fields["permission"], subject: fields["pattern"], cite: cite,
				effect: fields["action.action"], rule: strings.TrimSuffix(fields["action.permission"]+" "+fields["action.pattern"], " *"),
			})
		}
	}
}

// remember returns the first that the log has said of a session.
func (log *clientLog) remember(s *loggedSession) *loggedSession {
	if known := log.sessions[s.header.id]; known != nil {
		return known
	}
	log.sessions[s.header.id] = s
	log.order = append(log.order, s)
	return s
}

// summary is all of the session's log that a reading of its rows uses. That of a deleted session cites the log.
func (s *loggedSession) summary(isDeleted bool) []string {
	values := []string{s.run}
	if isDeleted {
		values = append(values, s.file.Digest)
	}
	for _, v := range s.verdicts {
		values = append(values, fmt.Sprint(v.time.UnixMilli()), v.run, v.tool, v.subject, v.effect, v.rule)
	}
	return values
}

// addLoggedVerdict says who decided a call, where the log has a verdict on it while it ran.
func (s *session) addLoggedVerdict(e model.Event, r *transcript.Result, state *record.Value) {
	v, found := s.logged.verdictOn(e.Time, state)
	ran := r.Outcome == model.OK || r.Outcome == model.Failed
	switch {
	case !found:
	case v.effect == "deny" && r.Outcome == model.Denied, v.effect == "allow" && ran:
		r.DecidedBy = model.Decision{By: model.ByRule, Rule: v.rule}
	case v.effect == "ask" && ran && s.Scripted && v.run == s.logged.run:
		// "opencode run" refuses whatever it would have to ask about, unless it was given --auto.
		s.State(e, model.Mode{Name: "--auto", Unattended: true})
		r.DecidedBy = model.Decision{By: model.ByMode, Rule: "--auto", Inferred: true}
	case v.effect == "ask" && ran:
		r.DecidedBy = model.Decision{By: model.ByUser, Inferred: true}
	}
}

var strictness = map[string]int{"allow": 1, "ask": 2, "deny": 3}

// verdictOn returns the strictest verdict on any part of a call.
func (s *loggedSession) verdictOn(start time.Time, state *record.Value) (strictest verdict, found bool) {
	const mostParts = 200
	end := state.Get("time", "end").Time()
	if s == nil || start.IsZero() {
		return strictest, false
	}
	subject := state.Get("input").Any("command", "filePath", "url", "pattern", "subagent_type").Str()
	first, _ := slices.BinarySearchFunc(s.verdicts, start, func(v verdict, t time.Time) int { return v.time.Compare(t) })
	for _, v := range s.verdicts[first:min(first+mostParts, len(s.verdicts))] {
		if v.time.After(end) {
			break
		}
		isAbout := strings.Contains(subject, v.subject) || subject == "" && v.subject == "*"
		if isAbout && strictness[v.effect] > strictness[strictest.effect] {
			strictest, found = v, true
		}
	}
	return strictest, found
}

// recoverSessions emits the sessions that only the log recalls.
func (log *clientLog) recoverSessions(r *transcript.Reader, isStored func(id string) bool) {
	for _, logged := range log.order {
		if isStored(logged.header.id) || len(logged.verdicts) == 0 {
			continue
		}
		s := session{Builder: r.NewSession(logged.file, model.Ordered), reader: r, logged: logged}
		s.ID = cmp.Or(logged.header.parent, logged.header.id)
		s.Cite = logged.cite
		s.Recovered = model.Recovery{Origin: model.FromClientLog, Certainty: model.Likely}
		if logged.header.parent != "" {
			s.Delegate(logged.header.id, "")
		}
		s.recoverLoggedCalls()
		s.Finish()
	}
}

// recoverLoggedCalls adds what the log has of a deleted session, and its recovered rows lack.
// The log has each command of a pipeline apart, and nothing of its result.
func (s *session) recoverLoggedCalls() {
	if s.logged == nil {
		return
	}
	var inputs strings.Builder
	for _, e := range s.Events {
		if e.Kind == model.KindCall {
			inputs.WriteString(e.Call.Input + "\n")
		}
	}
	h := s.logged.header
	s.Cwd = cmp.Or(s.Cwd, h.folder)
	s.Span(h.created)
	for _, v := range s.logged.verdicts {
		action := model.Action{Kind: tools[v.tool], Path: v.subject}
		switch action.Kind {
		case model.Shell:
			action = model.Action{Kind: model.Shell, Script: v.subject, Dialect: model.POSIX}
		case model.Fetch:
			action = model.Action{Kind: model.Fetch, URL: v.subject}
		case model.Read, model.Edit:
		default:
			continue
		}
		if strings.Contains(inputs.String(), v.subject) {
			continue
		}
		e := model.Event{
			Time: v.time, Cite: v.cite, Context: model.Context{Cwd: s.Cwd, Version: h.version},
			Recovered: model.Recovery{Origin: model.FromClientLog, Certainty: model.Likely},
		}
		call := model.Call{Tool: v.tool, Input: v.subject, Actions: []model.Action{action}}
		if v.effect != "ask" {
			call.DecidedBy = model.Decision{By: model.ByRule, Rule: v.rule}
		}
		id := s.Call(e, call).Call.ID
		if v.effect == "deny" {
			s.Result(e, id, transcript.Result{Outcome: model.Denied, DecidedBy: call.DecidedBy})
		}
	}
}
