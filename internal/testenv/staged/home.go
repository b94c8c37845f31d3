// Package staged writes home folders with made-up agent records, for tests.
//
// Everything in them is inert text. Hosts are reserved names, secrets spell FAKE,
// and ids and times come from a counter, so a home is the same on every run.
package staged

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The home folder, as each system spells it. The project is "shop" inside it.
const (
	Linux   = "/home/dana"
	Mac     = "/Users/dana"
	Windows = `C:\Users\dana`
)

// An Object is a JSON object.
type Object = map[string]any

// A Home is one user's home folder. Its methods take paths below it, with slashes.
type Home struct {
	Now time.Time

	folder  string
	counter int // of ids
	worked  int // ordinary calls so far
	files   map[string]*file
}

type file struct {
	text     []byte
	modified time.Time
}

// NewHome returns a home with empty user settings and a trusted project.
func NewHome(folder string) *Home {
	h := &Home{Now: time.Date(2026, 9, 14, 9, 30, 0, 0, time.UTC), folder: folder, files: map[string]*file{}}
	h.File("shop/README.md", "# shop\n").File(".claude/settings.json", "{}\n")
	return h.Trust(true)
}

// Trust says whether the user trusts the project.
func (h *Home) Trust(trusted bool) *Home {
	return h.JSON(".claude.json", Object{"projects": Object{h.Path("shop"): Object{"hasTrustDialogAccepted": trusted}}})
}

// Path spells a path as the host would.
func (h *Home) Path(below string) string {
	if h.folder == Windows {
		return h.folder + `\` + strings.ReplaceAll(below, "/", `\`)
	}
	return h.folder + "/" + below
}

// File sets a file's content.
func (h *Home) File(name, text string) *Home {
	h.files[name] = &file{[]byte(text), h.Now}
	return h
}

// JSON sets a file's content to a value.
func (h *Home) JSON(name string, value any) *Home { return h.File(name, encode(value, "  ")) }

func (h *Home) appendLine(name string, value any) {
	var earlier []byte
	if f := h.files[name]; f != nil {
		earlier = f.text
	}
	h.files[name] = &file{append(earlier, encode(value, "")...), h.Now}
}

func encode(value any, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return text.String()
}

// Snapshot adds a shell snapshot.
func (h *Home) Snapshot(script string) *Home {
	return h.File(fmt.Sprintf(".claude/shell-snapshots/snapshot-bash-%d-%s.sh", h.Now.UnixMilli(), h.ID()[:6]), script+"\n")
}

// Paste caches a text under the digest of original.
func (h *Home) Paste(text, original string) *Home {
	return h.File(".claude/paste-cache/"+shortDigest(original)+".txt", text)
}

// History adds a prompt to Claude Code's history alone.
func (h *Home) History(session, text, pasted string, age time.Duration) *Home {
	contents := Object{}
	if pasted != "" {
		contents["1"] = Object{"id": 1, "type": "text", "content": pasted}
	}
	h.appendLine(".claude/history.jsonl", Object{
		"display": text, "pastedContents": contents, "timestamp": h.Now.Add(-age).UnixMilli(), "project": h.Path("shop"), "sessionId": session,
	})
	return h
}

// Job adds a background job.
func (h *Home) Job(flags string, tasks ...string) *Home {
	fan := []Object{}
	for _, task := range tasks {
		fan = append(fan, Object{"kind": "shell", "label": task})
	}
	return h.JSON(".claude/jobs/"+h.ID()[:8]+"/state.json", Object{
		"state": "done", "cwd": h.Path("shop"), "createdAt": h.tick(), "respawnFlags": strings.Fields(flags), "fan": fan,
	})
}

// Plugin installs the home's one plugin. Only the marketplace "team" is registered.
func (h *Home) Plugin(marketplace string, age time.Duration, files map[string]string) *Home {
	root, when := ".claude/plugins/cache/"+marketplace+"/reviewer/2.0.1", h.Now.Add(-age).Format(time.RFC3339)
	for name, text := range files {
		h.File(root+"/"+name, text)
	}
	h.JSON(root+"/.claude-plugin/plugin.json", Object{"name": "reviewer"})
	h.JSON(".claude/plugins/known_marketplaces.json", Object{"team": Object{"source": Object{"source": "git", "url": "https://git.shop.example/plugins.git"}}})
	return h.JSON(".claude/plugins/installed_plugins.json", Object{"version": 2, "plugins": Object{
		"reviewer@" + marketplace: []Object{{"scope": "user", "installPath": h.Path(root), "version": "2.0.1", "installedAt": when, "lastUpdated": when}},
	}})
}

// Save writes the home into a folder.
func (h *Home) Save(folder string) error {
	for name, f := range h.files {
		target := filepath.Join(folder, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(target, f.text, 0o600); err != nil {
			return err
		}
		if err := os.Chtimes(target, f.modified, f.modified); err != nil {
			return err
		}
	}
	return nil
}

// ID returns a new id in the form of a UUID.
func (h *Home) ID() string {
	h.counter++
	sum := sha256.Sum256(fmt.Append(nil, h.counter))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

func (h *Home) tick() string {
	h.Now = h.Now.Add(time.Duration(2+h.counter%7) * time.Second)
	return h.Now.Format(time.RFC3339)
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// Fake returns a made-up secret: the prefix, and then size characters that begin FAKE.
func Fake(prefix string, size int) string {
	sum := sha256.Sum256([]byte(prefix))
	return prefix + ("FAKE" + strings.Repeat(base32.StdEncoding.EncodeToString(sum[:30]), 3))[:size]
}

// Hidden spells a text in Unicode tag characters.
func Hidden(text string) string { return strings.Map(func(r rune) rune { return 0xE0000 + r }, text) }

// Hook returns settings that declare one hook. A string is a command.
func Hook(event string, handler any) Object {
	if command, ok := handler.(string); ok {
		handler = Object{"type": "command", "command": command}
	}
	return Object{"hooks": Object{event: []Object{{"hooks": []any{handler}}}}}
}
