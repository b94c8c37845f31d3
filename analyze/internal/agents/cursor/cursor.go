// Package cursor parses what Cursor keeps: the editor's database, the stores of its CLI, and the transcripts that repeat both.
package cursor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

var client = &chat.Client{
	NativeShell: true,
	TypedTag:    "user_query",
	Injected:    []string{"<user_info>", "<rules>", "<system_reminder>", "<manually_attached_skills>", "<attached_files>", "[Previous conversation summary]"},
	Conclude:    concludeCLI,
}

// Units makes a unit of each database, and of each transcript. A transcript has no
// results and no times, so it is read only when no database has its session.
func Units(files []*model.File) []transcript.Unit {
	editors := transcript.Databases(files, "**/globalStorage/state.vscdb", readEditor)
	workspaces := transcript.Databases(files, "**/workspaceStorage/*/state.vscdb", readWorkspace)
	stores := transcript.Databases(files, "{chats/*,acp-sessions}/*/store.db", readCLI)
	transcripts := transcript.Documents(files, "projects/*/agent-transcripts/**/*.jsonl", readTranscript)

	inEditor := transcript.SessionsOfRows(editors, keyValues, "key", sessionOfBubble)
	inCLI := transcript.SessionsOfFiles(stores, transcript.Folder)
	transcripts = transcript.UnlessRepeated(transcripts, func(f *model.File) bool {
		return inCLI(f.Source, transcript.Stem(f)) || inEditor(f.Source, transcript.Stem(f))
	})
	return slices.Concat(editors, workspaces, stores, transcripts)
}

// readTranscript reads projects/<folder>/agent-transcripts/<id>/<id>.jsonl, or one below subagents/ there.
func readTranscript(r *transcript.Reader, f *model.File) {
	parts := strings.Split(f.Rel, "/")
	s := client.Start(r, f, strings.TrimSuffix(parts[3], ".jsonl"))
	if transcript.Folder(f) == "subagents" {
		s.Delegate(transcript.Stem(f), "")
	}
	for rec := range r.Records(f) {
		if message := rec.Get("message"); message != nil {
			s.ReadContent(s.Event(rec, "", time.Time{}), rec.Get("role").Str(), message.Get("content"))
		} else if kind := rec.Get("type").Str(); kind != "turn_ended" {
			r.Note(transcript.UnreadType, kind)
		}
	}
	s.Cwd = folderNamed(parts[1], s.Events)
	for _, e := range s.Events {
		e.Cwd = s.Cwd
	}
	s.Finish()
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// folderNamed returns the folder that a project's name was made from, if the path in some call shows it.
// The name has a dash for each slash, dot and space, so it cannot be turned back by itself.
func folderNamed(name string, events []*model.Event) string {
	for _, e := range events {
		if e.Kind != model.KindCall || len(e.Call.Actions) == 0 {
			continue
		}
		folder := cmp.Or(e.Call.Actions[0].Dir, e.Call.Actions[0].Path)
		folder = folder[:min(len(folder), 2*len(name))]
		for len(folder) > len(name) {
			if strings.EqualFold(strings.Trim(notInName.ReplaceAllString(folder, "-"), "-"), name) {
				return folder
			}
			folder = folder[:max(0, strings.LastIndexAny(folder, `/\`))]
		}
	}
	return ""
}

// Rules say how to read the agent's files other than transcripts.
var Rules = []config.Rule{
	{Pattern: "{cli-config,.cursor/cli}.json", Read: readPermissions},
	{Pattern: "{,chats/*/*/}prompt_history.json", Read: readHistory},
}

var ruleTools = transcript.Tools{"Shell": model.Shell, "Read": model.Read, "Write": model.Write, "WebFetch": model.Fetch}

func readPermissions(d *config.Doc) {
	v := d.Parse()
	d.Switches(v, []config.Switch{{Key: "approvalMode", When: "unrestricted", Kind: model.DefaultMode}})
	for _, effect := range []string{"allow", "deny"} {
		for rule := range v.Get("permissions", effect).All() {
			tool, pattern, _ := strings.Cut(strings.TrimSuffix(rule.Str(), ")"), "(")
			if tool == "Shell" {
				pattern += " *" // a rule names a command, and takes any arguments
			}
			d.Permission(effect, rule.Str(), ruleTools, tool, pattern, d.Cite(rule))
		}
	}
}

func readHistory(d *config.Doc) {
	for entry := range d.Parse().All() {
		d.Prompt(model.HistoryPrompt{Text: entry.Str(), Cite: d.Cite(entry)})
	}
}
