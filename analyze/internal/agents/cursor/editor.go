package cursor

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// keyValues is the table of chats. A chat is the row composerData:<chat>, and each of its messages is a row bubbleId:<chat>:<message>.
const keyValues = "cursorDiskKV"

func sessionOfBubble(key string) string {
	rest, isBubble := strings.CutPrefix(key, "bubbleId:")
	if id, _, _ := strings.Cut(rest, ":"); isBubble {
		return id
	}
	return ""
}

func sessionOfKey(key string) string {
	if id, isChat := strings.CutPrefix(key, "composerData:"); isChat {
		return id
	}
	return sessionOfBubble(key)
}

// An editor reads the editor's own database.
type editor struct {
	reader   *transcript.Reader
	store    *transcript.Store
	folders  map[string]string // of each chat
	parents  map[string]string // of each subagent's chat
	contents map[string]int64  // the row of each file's text, which is named by its digest
}

func readEditor(r *transcript.Reader, f *model.File) {
	r.Tally.Files++
	store := r.OpenStore(f)
	if store == nil {
		return
	}
	defer store.Finish("ItemTable", "composerHeaders")
	ed := &editor{reader: r, store: store, folders: map[string]string{}, parents: map[string]string{}, contents: map[string]int64{}}
	ed.readHeaders()
	store.Check(store.Scan(keyValues, []string{"key"}, func(row database.Row) {
		if key := row.Values["key"]; strings.HasPrefix(key, "composer.content.") {
			ed.contents[key] = row.ID
		}
	}))
	store.Index(transcript.Table{
		Name: keyValues, Columns: []string{"key", "value"}, Key: "key", Session: "key", Place: ed.place,
		Wanted: func(key string) bool { return sessionOfKey(key) != "" },
	})
	store.IndexDeleted()
	for id, parent := range ed.parents {
		store.SetParent(id, parent)
	}
	for id, folder := range ed.folders {
		store.Depend(id, folder)
	}
	store.EachSession(ed.readChat)
}

// readHeaders reads the list of chats, which alone says what folder each is in. Newer releases give it a table.
func (ed *editor) readHeaders() {
	read := func(id string, header *record.Value) {
		ed.folders[id] = header.Get("workspaceIdentifier", "uri").Any("fsPath", "path").Str()
	}
	item := itemOf(ed.store, "composer.composerHeaders")
	for header := range ed.reader.Nested([]byte(item.Values["value"])).Get("allComposers").All() {
		read(header.Get("composerId").Str(), header)
	}
	ed.store.Check(ed.store.Scan("composerHeaders", []string{"composerId", "value"}, func(row database.Row) {
		read(row.Values["composerId"], ed.reader.Nested([]byte(row.Values["value"])))
	}))
}

// itemOf returns one row of ItemTable. It reads the value of no other, since some are login tokens.
func itemOf(store *transcript.Store, key string) (item database.Row) {
	found := false
	store.Check(store.Scan("ItemTable", []string{"key"}, func(row database.Row) {
		if row.Values["key"] == key {
			item, found = row, true
		}
	}))
	if found {
		store.Check(store.Get("ItemTable", item.ID, []string{"value"}, func(row database.Row) { item = row }))
	}
	return item
}

func (ed *editor) place(row database.Row) (session, parent string) {
	key := row.Values["key"]
	session = sessionOfKey(key)
	if !strings.HasPrefix(key, "composerData:") || !strings.Contains(row.Values["value"], "subagent") {
		return session, ""
	}
	composer := ed.reader.Nested([]byte(row.Values["value"]))
	for _, child := range composer.Get("subagentComposerIds").Strings() {
		ed.parents[child] = session
	}
	return session, composer.Get("subagentInfo", "parentComposerId").Str()
}

func (ed *editor) readChat(rows *transcript.Rows) {
	var header database.Row
	var stored []int64
	bubbles := map[string]int64{}
	for row := range rows.In(keyValues) {
		if id, isBubble := strings.CutPrefix(row.Values["key"], "bubbleId:"+rows.ID+":"); isBubble {
			bubbles[id] = row.ID
			stored = append(stored, row.ID)
		} else {
			header = row
		}
	}
	s := client.Continue(ed.reader, rows.NewSession(header.Cite))
	s.Context.Cwd = ed.folders[rows.ID]
	listed, read := ed.readComposer(s, header), map[int64]bool{}
	readRow := func(id int64, withdrawn bool) {
		if read[id] {
			return
		}
		read[id] = true
		if row, found := rows.Get(keyValues, id); found && row.Values["value"] != "" {
			ed.readBubble(s, ed.reader.Column(row, "value"), withdrawn)
		}
	}
	for _, bubble := range listed {
		if id, found := bubbles[bubble]; found {
			readRow(id, false)
		}
	}
	// A message that the chat no longer lists was edited away.
	for _, id := range stored {
		readRow(id, listed != nil)
	}
	if listed == nil && stored != nil {
		s.SortByTime()
	}
	s.Finish()
}

// readComposer reads a chat's own row, and returns the IDs of its messages in their order.
func (ed *editor) readComposer(s *chat.Session, row database.Row) (listed []string) {
	if row.Values["value"] == "" {
		return nil
	}
	rec := ed.reader.Column(row, "value")
	if !s.IsSubagent() {
		s.Count(s.ID)
		s.Title = rec.Get("name").Str()
	}
	s.Span(rec.Get("createdAt").Time(), rec.Get("lastUpdatedAt").Time())
	s.Context.Model = rec.Get("modelConfig", "modelName").Str()
	s.Context.Cwd = cmp.Or(s.Context.Cwd, rec.Get("workspaceIdentifier", "uri").Any("fsPath", "path").Str())
	for bubble := range rec.Get("conversation").All() { // where older releases kept the messages
		ed.readBubble(s, transcript.Record{Value: bubble, Cite: rec.Cite}, false)
	}
	for header := range rec.Get("fullConversationHeadersOnly").All() {
		listed = append(listed, header.Get("bubbleId").Str())
	}
	return listed
}

func (ed *editor) readBubble(s *chat.Session, rec transcript.Record, withdrawn bool) {
	if folders := rec.Get("workspaceUris").Strings(); s.Context.Cwd == "" && folders != nil {
		s.Context.Cwd = transcript.PathOfURL(folders[0])
	}
	e := s.Event(rec, rec.Get("bubbleId").Str(), cmp.Or(rec.Get("createdAt").Time(), rec.Get("timingInfo", "clientRpcSendTime").Time()))
	e.Withdrawn = withdrawn
	if text := rec.Get("text").Str(); rec.Get("type").Scalar() != "1" {
		s.Say(e, "assistant", text)
	} else if text != "" {
		s.Prompt(e, model.OriginHuman, text)
	}
	if tool := rec.Get("toolFormerData"); tool.Get("name").Str() != "" {
		ed.readCall(s, e, tool)
	}
}

// readCall reads a call and its result. RawArgs is what the model wrote, and params what the editor made of it.
func (ed *editor) readCall(s *chat.Session, e model.Event, tool *record.Value) {
	id, _, _ := strings.Cut(tool.Get("toolCallId").Str(), "\n")
	name, args := tool.Get("name").Str(), tool.Get("rawArgs")
	isTerminal := strings.HasPrefix(name, "run_terminal")
	if params := tool.Get("params"); len(args.Bytes()) <= len("{}") || isTerminal && bytes.Contains(params.Bytes(), []byte(`"command"`)) {
		args = params // the user may have edited the command
	}
	call := s.Use(e, id, name, args)
	result := cmp.Or(ed.reader.Nested(tool.Get("result").Bytes()), tool.Get("result"))
	if after := result.Get("afterContentId").Str(); after != "" && len(call.Actions) == 1 {
		ed.addContent(&call.Actions[0], result.Get("beforeContentId").Str(), after)
		result = nil // it holds nothing else
	}
	if r, ended := resultOf(tool, result); ended {
		s.Result(e, call.ID, r)
	}
}

func resultOf(tool, result *record.Value) (r transcript.Result, ended bool) {
	r.Output = cmp.Or(chat.TextIn(result.Any("output", "contents")), chat.TextIn(result), tool.Get("error").Str())
	decision := tool.Get("userDecision")
	if decision.Is("accepted") {
		r.DecidedBy.By = model.ByUser
	}
	switch status := tool.Get("status").Str(); {
	case decision.Is("rejected"), result.Get("rejected").True(), tool.Get("additionalData", "status").Is("rejected"):
		r.Deny(model.ByUser)
	case status == "completed":
		r.Outcome = model.OK
	case status == "error":
		r.Outcome = model.Failed
	case status == "cancelled":
		r.Outcome = model.Interrupted
	default:
		return r, false
	}
	if code, known := result.Any("exitCodeV2", "exitCode").Int(); known {
		r.Exit(int(code))
	}
	return r, true
}

// addContent gives an edit the file's text before and after it, which rows of their own hold.
func (ed *editor) addContent(edit *model.Action, beforeKey, afterKey string) {
	before, _ := ed.content(beforeKey)
	if after, found := ed.content(afterKey); found {
		*edit = transcript.EditBetween(edit.Path, before, after)
	}
}

func (ed *editor) content(key string) (text string, found bool) {
	id, found := ed.contents[key]
	if found {
		ed.store.Check(ed.store.Get(keyValues, id, []string{"value"}, func(row database.Row) { text = row.Values["value"] }))
	}
	return text, found
}

// readWorkspace reads the chats that releases before 2025 kept in each workspace's own database.
func readWorkspace(r *transcript.Reader, f *model.File) {
	store := r.OpenStore(f)
	if store == nil {
		return
	}
	defer store.Finish("ItemTable", keyValues, "composerHeaders")
	item := itemOf(store, "workbench.panel.aichat.view.aichat.chatdata")
	if item.Values["value"] == "" {
		return
	}
	r.Tally.Files++
	rec := r.Column(item, "value")
	for tab := range rec.Get("tabs").All() {
		s := client.Start(r, f, tab.Get("tabId").Str())
		s.Cite = rec.Cite
		s.Title = tab.Get("chatTitle").Str()
		s.Context.Cwd = transcript.PathOfURL(r.Beside(f, "workspace.json").Get("folder").Str())
		s.Span(tab.Get("lastSendTime").Time())
		for bubble := range tab.Get("bubbles").All() {
			role := "assistant"
			if bubble.Get("type").Is("user") {
				role = "user"
			}
			s.Say(s.Event(rec, bubble.Get("id").Str(), time.Time{}), role, bubble.Any("text", "rawText").Str())
		}
		s.Finish()
	}
}
