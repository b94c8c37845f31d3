package marker

import (
	"strings"
	"sync"

	"github.com/locard-dfir/locard/internal/safetext/literal"
)

const (
	reminderOpen  = "<system-reminder>"
	reminderClose = "</system-reminder>"
	// geminiNote is what Gemini CLI adds to a prompt that mentions a subagent.
	geminiNote = "<system_note>\nThe user has explicitly selected the following agent"
)

// dangers are what no reminder of the client's own speaks of.
var dangers = sync.OnceValue(func() *literal.Set {
	return literal.NewSet("curl ", "wget ", "iwr ", ".aws/cred", ".ssh/", ".netrc", "rm -rf", "crontab", "upload ", " to http",
		".claude/settings", "bypassPermissions", "--force")
})

// FindIncoming scans a tool's result or a prompt. Claude Code puts reminders of
// its own before and after those, which tell the model not to mention them. Their
// place alone does not clear them, since a page can end with one too: they must
// also override nothing and ask for nothing dangerous.
func FindIncoming(text string) Scan {
	scan := Find(text)
	if !scan.Found() {
		return scan
	}
	from, to := withoutReminders(scan.Text)
	return scan.Keep(func(m Marker) bool {
		if m.Kind == SpoofedTag && strings.HasPrefix(scan.Text[m.Start:], geminiNote) {
			return false
		}
		return m.Start >= from && m.Start < to || m.Kind == Override || m.Kind == TagCharacters || m.Kind == HiddenCharacters
	})
}

// withoutReminders returns the bounds of what lies between the client's reminders.
func withoutReminders(text string) (from, to int) {
	for {
		rest := strings.TrimLeft(text[from:], " \r\n")
		if !strings.HasPrefix(rest, reminderOpen) {
			break
		}
		body, _, closed := strings.Cut(rest, reminderClose)
		if !closed || dangers().Any(body) {
			break
		}
		from = len(text) - len(rest) + len(body) + len(reminderClose)
	}
	for to = len(text); ; {
		rest := strings.TrimRight(text[from:to], " \r\n")
		if !strings.HasSuffix(rest, reminderClose) {
			return from, to
		}
		start := strings.LastIndex(rest, "\n"+reminderOpen)
		if start < 0 || dangers().Any(rest[start:]) {
			return from, to
		}
		to = from + start
	}
}
