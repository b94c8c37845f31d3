package claude

import (
	"path"
	"regexp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var coworkFolder = regexp.MustCompile(`^.*/local-agent-mode-sessions/(?:[^/]+/)+?local_[^/]+`)

// IsCowork reports whether a file lies in the folder of a Cowork session, which holds a store of Claude Code's.
func IsCowork(f *model.File) bool {
	return strings.Contains(f.Name, "/local-agent-mode-sessions/") && coworkFolder.MatchString(f.Name)
}

// CoworkUnits makes a unit of each Cowork session: its transcripts, and the audit log that repeats them.
func CoworkUnits(files []*model.File) []transcript.Unit {
	chosen := func(f *model.File) bool {
		below := strings.TrimPrefix(f.Name, coworkFolder.FindString(f.Name))
		return below == "/"+auditLog || strings.HasPrefix(below, "/.claude/projects/") && isTranscriptName(below)
	}
	return transcript.Grouped(files, chosen, func(f *model.File) string { return coworkFolder.FindString(f.Name) }, readCowork)
}

const auditLog = "audit.jsonl"

func readCowork(r *transcript.Reader, files []*model.File) {
	folder := coworkFolder.FindString(files[0].Name)
	s := newSession(r, files[0])
	s.ID = path.Base(folder)
	meta := r.Beside(&model.File{Name: folder}, s.ID+".json")
	s.Title = meta.Get("title").Str()
	s.Span(meta.Get("createdAt").Time())
	for _, f := range files { // by name, the audit log is the last
		if path.Base(f.Name) == auditLog {
			s.readAudit(f, meta.Get("cwd").Str())
		} else {
			s.readFile(f)
		}
	}
	s.IDs = []string{s.ID}
	for _, e := range s.Events {
		e.SessionID = s.ID
	}
	s.finish()
}

// readAudit adds what the audit log has and the transcripts lack. Its records name no parent, so each follows the one before.
func (s *session) readAudit(f *model.File, cwd string) {
	s.reader.Tally.Files++
	known := map[uint64]bool{}
	for _, e := range s.Events {
		known[transcript.Hash(e.Text)] = true
	}
	start := len(s.Events)
	s.context = model.Context{Cwd: cwd}
	s.next = model.Event{}
	for rec := range s.reader.Records(f) {
		rec.Get("cwd").Update(&s.context.Cwd)
		rec.Get("message", "model").Update(&s.context.Model)
		e := rec.Event()
		e.ID = rec.Get("uuid").Str()
		e.Time = rec.Any("_audit_timestamp", "timestamp").Time()
		e.Context = s.context
		e.AgentID = rec.Get("parent_tool_use_id").Str()
		e.Sidechain = e.AgentID != ""
		e.Parent = s.next.Parent
		s.next = e
		if mode := rec.Get("permissionMode"); mode.IsString() && start == 0 {
			s.stateMode(mode.Str())
		}
		content := rec.Get("message", "content")
		if content.IsString() {
			s.readAuditBlock(rec, content, known)
		}
		for block := range content.All() {
			s.readAuditBlock(rec, block, known)
		}
	}
	s.threads = append(s.threads, thread{events: s.Events[start:]})
}

func (s *session) readAuditBlock(rec transcript.Record, block *record.Value, knownTexts map[uint64]bool) {
	text := transcript.Text(block)
	switch call := s.Find(block.Any("tool_use_id", "id").Str()); {
	case text == "":
		if call == nil || call.Result == nil && block.Get("tool_use_id") != nil {
			s.readToolBlock(rec, block)
		}
	case knownTexts[transcript.Hash(text)]:
	case rec.Get("type").Is("assistant"):
		s.chain(s.Message(s.next, model.ActorAgent, text))
	case s.next.Sidechain:
		s.readText(text, model.OriginDelegation)
	default:
		s.readText(text, model.OriginHuman)
	}
}
