package claude

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/config"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

func readHistory(d *config.Doc) {
	for rec := range d.Reader.Records(d.File) {
		prompt := model.HistoryPrompt{
			SessionID: rec.Get("sessionId").Str(), Project: rec.Get("project").Str(),
			Time: rec.Get("timestamp").Time(), Text: rec.Get("display").Str(), Cite: rec.Cite,
		}
		for item := range rec.Get("pastedContents").All() {
			pasted := model.Pasted{Hash: item.Get("contentHash").Str()}
			if !item.Get("type").Is("image") {
				pasted.Text = item.Get("content").Str()
			}
			prompt.Pasted = append(prompt.Pasted, pasted)
		}
		d.Prompt(prompt)
	}
}

func readPaste(d *config.Doc) {
	hash := strings.ToLower(strings.TrimSuffix(path.Base(d.File.Path), ".txt"))
	if _, err := hex.DecodeString(hash); err != nil || hash == "" {
		return
	}
	d.Pastes = append(d.Pastes, &model.Paste{
		Agent: d.File.Agent, File: d.File, Hash: hash, Matches: strings.HasPrefix(d.File.Digest, "sha256:"+hash),
	})
}

func readFileVersion(d *config.Doc) {
	folder, name := path.Split(d.File.Path)
	hash, number, _ := strings.Cut(name, "@v")
	version, _ := strconv.Atoi(number) // a name with no number is version 0
	d.FileVersions = append(d.FileVersions, &model.FileVersion{
		Agent: d.File.Agent, File: d.File, SessionID: path.Base(folder), Hash: hash, Version: version,
	})
}

// PathHash returns the name under which file history keeps the file at an absolute path.
func PathHash(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:8])
}

// readSnapshot reads the name snapshot-<shell>-<milliseconds>-<id>.sh.
func readSnapshot(d *config.Doc) {
	snapshot := &model.ShellSnapshot{Agent: d.File.Agent, File: d.File, Shell: "bash", Time: d.File.Modified}
	if parts := strings.Split(strings.TrimSuffix(path.Base(d.File.Path), ".sh"), "-"); len(parts) > 2 {
		millis, _ := strconv.ParseInt(parts[2], 10, 64) // what is not a number is no time
		snapshot.Shell = parts[1]
		snapshot.Time = cmp.Or(record.Epoch(millis), snapshot.Time)
	}
	d.Snapshots = append(d.Snapshots, snapshot)
}

var skipFlags = []string{"--dangerously-skip-permissions", "--dangerously-skip-permission-prompts", "--no-confirm"}

func readJob(d *config.Doc) {
	v := d.Parse()
	if v == nil {
		return
	}
	job := &model.Job{
		Agent: d.File.Agent, Source: d.File.Source, ID: path.Base(path.Dir(d.File.Path)), SessionID: v.Get("sessionId").Str(),
		State: v.Get("state").Str(), Detail: v.Get("detail").Str(), Cwd: v.Get("cwd").Str(), Version: v.Get("cliVersion").Str(),
		Created: v.Get("createdAt").Time(), Updated: v.Get("updatedAt").Time(), Flags: v.Get("respawnFlags").Strings(),
		Cite: d.File.Cite(), Sight: d.File.Sight,
	}
	job.Mode = modeNamed(cmp.Or(modeOfFlags(job.Flags), v.Get("permissionMode").Str()))
	for task := range v.Get("fan").All() {
		if task.Get("kind").Is("shell") {
			job.Shell = append(job.Shell, task.Any("command", "label").Str())
		}
	}
	// The state is rewritten at every step. An earlier version matters only if it asked for something else.
	if last := len(d.Jobs) - 1; last >= 0 && d.Jobs[last].Cite.Path == d.File.Name &&
		slices.Equal(d.Jobs[last].Flags, job.Flags) && slices.Equal(d.Jobs[last].Shell, job.Shell) {
		d.Jobs[last].Sight.First = job.Sight.First
		return
	}
	if timeline := d.Files.Named(path.Dir(d.File.Name) + "/timeline.jsonl"); timeline != nil {
		for rec := range d.Reader.Records(timeline) {
			job.States = append(job.States, model.JobState{Time: rec.Get("at").Time(), State: rec.Get("state").Str()})
		}
	}
	d.Jobs = append(d.Jobs, job)
}

func modeOfFlags(flags []string) (mode string) {
	for i, flag := range flags {
		switch name, value, _ := strings.Cut(flag, "="); {
		case slices.Contains(skipFlags, name):
			return "bypassPermissions"
		case name == "--permission-mode" && value == "" && i+1 < len(flags):
			mode = flags[i+1]
		case name == "--permission-mode":
			mode = value
		}
	}
	return mode
}
