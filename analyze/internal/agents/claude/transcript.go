package claude

import (
	"cmp"
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A session reads one transcript and those of its subagents.
type session struct {
	*transcript.Builder
	reader *transcript.Reader

	records   map[string]*model.Event // the last event of each record, by uuid
	continued map[string]bool         // the records after which the conversation went on
	results   map[string]*model.Event // the newest result of each reply's calls, by message id
	replies   map[*model.Call]string  // the message id of each call
	spawns    map[string]*model.Call  // the call that started each subagent or workflow
	hooks     hookRuns
	backups   map[transcript.Backup]bool
	threads   []thread
	announced []announcedCall
	typed     string // the newest command that the user typed

	context model.Context // of the newest record in this file
	tip     *model.Event  // the last event of that record
	next    model.Event   // what the events of the current record share
	emitted bool          // the current record has given an event
}

// A thread is the events of one file.
type thread struct {
	events  []*model.Event
	spawnID string // a key of session.spawns
	callID  string // the call that started it, where a file beside it says
}

func newSession(r *transcript.Reader, f *model.File) *session {
	return &session{
		Builder: r.NewSession(f, model.Linked), reader: r,
		records: map[string]*model.Event{}, continued: map[string]bool{}, results: map[string]*model.Event{},
		replies: map[*model.Call]string{}, spawns: map[string]*model.Call{}, backups: map[transcript.Backup]bool{},
	}
}

func readSession(r *transcript.Reader, files []*model.File) {
	s := newSession(r, files[0])
	for _, f := range files {
		s.readFile(f)
	}
	s.ID = cmp.Or(s.ID, sessionOfPath(files[0]))
	s.finish()
}

func (s *session) finish() {
	s.Scripted = strings.HasPrefix(s.Entry, "sdk-")
	s.hooks.dropGoals()
	s.link()
	s.Finish()
}

func (s *session) readFile(f *model.File) {
	s.reader.Tally.Files++
	s.context = model.Context{}
	s.tip = nil
	s.Assume(model.Mode{})
	var t thread
	if isSubagent(f) {
		s.reader.SubagentFiles++
		t = s.describeSubagent(f)
	}
	start := len(s.Events)
	for rec := range s.reader.Records(f) {
		s.readRecord(rec)
	}
	s.addAnnouncedCalls()
	t.events = s.Events[start:]
	s.threads = append(s.threads, t)
	// A resumed file starts with records of the session that it came from.
	s.ID = cmp.Or(s.ID, s.context.SessionID)
}

func (s *session) describeSubagent(f *model.File) thread {
	s.context.Sidechain = true
	s.context.AgentID = strings.TrimPrefix(stem(f.Path), "agent-")
	t := thread{spawnID: s.context.AgentID}
	if folder := path.Base(path.Dir(f.Path)); strings.HasPrefix(folder, "wf_") {
		t.spawnID = folder
	}
	if beside := s.reader.Files.Named(strings.TrimSuffix(f.Name, ".jsonl") + ".meta.json"); beside != nil {
		text, err := beside.Text()
		if err != nil {
			s.reader.Gap(model.GapDamaged, beside.Cite(), err)
		}
		meta := s.reader.Nested([]byte(text))
		s.context.AgentType = meta.Get("agentType").Str()
		t.callID = meta.Get("toolUseId").Str()
	}
	return t
}

func (s *session) readRecord(rec transcript.Record) {
	kind, mode := s.readEnvelope(rec)
	repeated := s.records[s.next.ID] != nil
	if mode.IsString() && !repeated {
		s.stateMode(mode.Str())
	}
	switch string(kind.Bytes()) {
	case "user":
		s.readUser(rec)
	case "assistant":
		s.readAssistant(rec)
	case "system":
		s.readSystem(rec)
	case "attachment":
		s.readAttachment(rec.Get("attachment"))
	case "progress":
		if data := rec.Get("data"); data.Get("type").Is("hook_progress") {
			s.hookRun(rec.Get("toolUseID").Str(), hookOf(data))
		}
	case "file-history-snapshot":
		s.readBackups(rec.Get("snapshot", "trackedFileBackups"))
	case "file-history-delta":
		s.readBackup(rec.Get("trackingPath").Str(), rec.Get("backup"))
	case "call-started":
		s.readCallStarted(rec)
	case "custom-title":
		s.Title = rec.Get("customTitle").Str()
	case "ai-title":
		s.Title = cmp.Or(s.Title, rec.Get("aiTitle").Str())
	case "queue-operation":
		s.Queued = append(s.Queued, transcript.Text(rec.Get("content")))
	default:
		if !bookkeeping[string(kind.Bytes())] {
			s.reader.Note(transcript.UnreadType, kind.Str())
		}
	}
	if s.next.ID == "" {
		return
	}
	if !s.emitted {
		link := s.next
		link.Kind = model.KindLink
		link.Actor = model.ActorClient
		s.chain(s.Add(link))
	}
	s.tip = s.next.Parent
	s.records[s.next.ID] = s.tip
}

// readEnvelope sets s.next from the fields that all records share.
func (s *session) readEnvelope(rec transcript.Record) (kind, mode *record.Value) {
	e, c := rec.Event(), &s.context
	c.Plugin = ""
	c.Skill = ""
	var logicalParent string
	for v := range rec.All() {
		switch string(v.Key()) {
		case "type":
			kind = v
		case "permissionMode":
			mode = v
		case "uuid":
			e.ID = v.Str()
		case "parentUuid":
			e.ParentID = v.Str()
		case "logicalParentUuid":
			logicalParent = v.Str()
		case "timestamp":
			e.Time = v.Time()
		case "sessionId":
			v.Update(&c.SessionID)
			if !rec.Salvaged && v.IsString() {
				s.Count(c.SessionID)
			}
		case "cwd":
			v.Update(&c.Cwd)
		case "version":
			v.Update(&c.Version)
		case "gitBranch":
			v.Update(&c.GitBranch)
		case "isSidechain":
			c.Sidechain = v.True()
		case "agentId":
			v.Update(&c.AgentID)
		case "attributionAgent":
			v.Update(&c.AgentType)
		case "attributionPlugin":
			c.Plugin = v.Str()
		case "attributionSkill":
			c.Skill = v.Str()
		case "entrypoint":
			if s.Entry == "" {
				s.Entry = v.Str()
			}
		case "slug":
			if len(s.Aliases) == 0 || !v.Is(s.Aliases[len(s.Aliases)-1]) {
				s.Aliases = append(s.Aliases, v.Str())
			}
		case "forkedFrom":
			e.Copy = true
		case "message":
			if name := v.Get("model"); !name.Is("<synthetic>") {
				name.Update(&c.Model)
			}
		default:
			if !knownFields[string(v.Key())] && !holdsOnlyItsOwnFields(rec) {
				s.reader.Note(transcript.UnreadField, string(v.Key()))
			}
		}
	}
	e.Context = *c
	e.ParentID = cmp.Or(e.ParentID, logicalParent)
	e.Parent = s.records[e.ParentID]
	if e.ID == "" {
		e.Parent = s.tip
	}
	s.next = e
	s.emitted = false
	return kind, mode
}

// bookkeeping are the types of record that repeat what others hold, or say nothing of what happened.
var bookkeeping = set(`agent-color agent-name agent-setting api-request api-request-blob api-request-route api-request-shape
	atis-latch cost-state declined-call last-prompt mode permission-mode pr-link summary tag tools-used worktree-state`)

// holdsOnlyItsOwnFields reports whether a record is outside the conversation, so that a new field of it is no drift.
func holdsOnlyItsOwnFields(rec transcript.Record) bool {
	return rec.Get("uuid") == nil && rec.Get("message", "content") == nil || bookkeeping[string(rec.Get("type").Bytes())]
}

// knownFields are read with their type of record, or are known to say nothing of what happened.
var knownFields = set(`aiTitle agentName apiRefusalCategory apiRefusalExplanation attachment attributionMcpServer
	attributionMcpTool compactMetadata content customTitle data durationMs error fallbackModel hasOutput
	hookAdditionalContext hookCount hookErrors hookInfos isApiErrorMessage isCompactSummary isMeta isSnapshotUpdate
	isVisibleInTranscriptOnly lastPrompt leafUuid level maxRetries messageCount messageId mode operation origin
	originalModel parentToolUseID preventedContinuation promptId refusedUserMessageUuid requestId retractedMessageUuids
	retryAttempt retryInMs snapshot sourceToolAssistantUUID sourceToolUseID stopReason subtype summary
	supersedesUuids thinkingMetadata todos toolDenialKind toolUseID toolUseResult userType worktreeSession
	apiBlockIndex brief effort madeBy mcpCallNotReadOnly pendingBackgroundAgentCount pendingWorkflowCount perTurnEffort permissionDecision
	promptCacheRequested promptSource queueSkipAttachments rendered renderedBesideToolResult renderedRole requestRef requestSessionId
	requestedModel rowSource sandboxed sentAtMs sessionKind session_id toolDenialBeforeRun toolDenialByPerson toolInputStreamMs
	toolLimits toolRefusal toolResultScreened toolResultWriteKind turnOrigin turnPosition turnPromptId`)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// chain makes whatever else the current record holds descend from e.
func (s *session) chain(e *model.Event) *model.Event {
	s.next.Parent = e
	s.emitted = true
	return e
}

func modeNamed(name string) model.Mode {
	return model.Mode{Name: name, Unattended: name == "bypassPermissions"}
}

func (s *session) stateMode(name string) {
	if s.next.Sidechain && s.context.AgentID != "" {
		// A subagent's mode is its own, and is no change to the session's.
		s.Assume(modeNamed(name))
	} else if change := s.State(s.next, modeNamed(name)); change != nil {
		s.chain(change)
	}
}

// leavePlanMode forgets the mode, since the client may not state the next for a long while.
func (s *session) leavePlanMode() {
	if s.Mode().Name == "plan" {
		s.Assume(model.Mode{})
	}
}
