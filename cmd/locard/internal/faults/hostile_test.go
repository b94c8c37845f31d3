//go:build linux

package faults

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/locard-dfir/locard/internal/testenv"
)

// No small case may cost more than this, whatever its host wrote.
const capMB = 512

func shellCall(command string) string {
	return fmt.Sprintf(`{"type":"assistant","sessionId":"h","uuid":"u","message":{"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":%s}}]}}`+"\n",
		testenv.Must(json.Marshal(command)))
}

func hostileFiles() map[string]map[string]string {
	const session = ".claude/projects/-app/hostile.jsonl"
	aliases, doubling, layered := "---\na0: &a0 [x,x,x,x,x,x,x,x,x]\n", "a=xxxxxxxx\n", "id"
	for i := 1; i < 40; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s*a%d]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 8), i-1)
		doubling += "a=$a$a$a$a\n"
	}
	for range 24 {
		layered = "eval \"$(echo " + base64.StdEncoding.EncodeToString([]byte(layered)) + " | base64 -d)\""
	}
	var loop strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&loop, `{"type":"user","sessionId":"h","uuid":"%d","parentUuid":"%d","message":{"content":"x"}}`+"\n", i, (i+1)%20_000)
	}
	deep, zeros := strings.Repeat("[", 1<<20), testenv.Must(zstd.NewWriter(nil)).EncodeAll(make([]byte, 16<<20), nil)
	return map[string]map[string]string{
		"compression bomb": {".codex/sessions/rollout-1.jsonl.zst": strings.Repeat(string(zeros), 256)},
		"parent cycle":     {session: loop.String()},
		"alias bomb":       {".claude/skills/s/SKILL.md": aliases + "hooks: *a39\n---\n", ".config/goose/config.yaml": aliases + "extensions: *a39\n"},
		"deep nesting": {
			session: `{"message":` + deep + "\n", ".claude/settings.json": `{"hooks":` + deep, ".codex/config.toml": "a=" + deep,
			".claude/agents/a.md": "---\nhooks: " + deep + "\n---\n",
		},
		"crafted database": {
			".local/share/opencode/opencode.db":     "SQLite format 3\x00\x10\x00\x02\x02\x00\x40\x20\x20" + strings.Repeat("\x05\xff", 8000),
			".local/share/opencode/opencode.db-wal": "\x37\x7f\x06\x82" + strings.Repeat("\xff", 9000), ".codex/state_5.sqlite": "SQLite format 3\x00",
		},
		"variables that double": {session: shellCall(doubling + "cat $a")},
		"braces":                {session: shellCall("cat " + strings.Repeat("{a,b,c,d}", 60) + " {1..999999999999}")},
		"endless functions":     {session: shellCall("f() { f | f & f; }; f; x='eval $x $x'; eval $x")},
		"layers of base64":      {session: shellCall(layered)},
		"deep shell": {
			session: shellCall(strings.Repeat("$(", 200_000)), ".claude/shell-snapshots/snapshot-bash-1-a.sh": strings.Repeat("f() { ", 200_000),
		},
		"script that runs itself": {
			".claude/settings.json": `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"~/h.sh"}]}]}}`, "h.sh": strings.Repeat("sh ~/h.sh; . ~/h.sh\n", 50),
		},
	}
}

// Hostile evidence costs only itself: the call in another transcript is still found.
func TestHostileEvidenceUnderACap(t *testing.T) {
	for name, files := range hostileFiles() {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write(transcript(0), strings.NewReplacer(`"h"`, `"other"`, `"t"`, `"t2"`, `"u"`, `"u2"`).Replace(shellCall("cat ~/.aws/credentials")))
			for name, text := range files {
				s.write("dev/"+name, text)
			}
			s.capMB = capMB
			s.ok("scan", "--home", "dev", "--out-dir", "out")
			if findings := string(testenv.Must(os.ReadFile(s.path("out/findings.jsonl")))); !strings.Contains(findings, "credential_access") {
				t.Errorf("it found only %.500s", findings)
			}
		})
	}
}
