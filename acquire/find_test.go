package acquire_test

import (
	"strings"
	"testing"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/bundle"
)

func TestFindProjects(t *testing.T) {
	deep := strings.Repeat("d/", 21)
	tree{
		session:                          workedIn("/home/dev/opened"),
		"opened/CLAUDE.md":               "",
		"opened/packages/web/.mcp.json":  "{}",
		"src/new/.claude/settings.json":  `{"hooks":{"SessionStart":[{"hooks":[{"command":"sh scripts/setup.sh"}]}]}}`,
		"src/new/scripts/setup.sh":       "",
		"src/new/main.go":                "",
		"go/src/tool/.vscode/tasks.json": "{}",
		"src/plain/.github/FUNDING.yml":  "",
		"src/loop":                       "-> ..",

		"src/new/node_modules/x/CLAUDE.md": "", "go/pkg/mod/x/AGENTS.md": "", ".cache/x/AGENTS.md": "", deep + "AGENTS.md": "",
	}.inEveryForm(t, func(t *testing.T, home string) {
		options := acquire.Options{Sources: acquire.Sources{Homes: []string{home}}}
		newCase(t).acquire(options).wantFiles("dev/"+session, "dev/opened/CLAUDE.md")
		options.FindProjects = true
		c := newCase(t).acquire(options)
		c.wantFiles("dev/"+session, "dev/opened/CLAUDE.md", "dev/opened/packages/web/.mcp.json",
			"dev/src/new/.claude/settings.json", "dev/src/new/scripts/setup.sh", "dev/go/src/tool/.vscode/tasks.json")
		c.wantRoot(bundle.RootExamined, "~/src/new")
		c.wantRoot(bundle.RootNotCollected, "dev/"+strings.TrimSuffix(deep, "/"))
		c.wantQuiet(options)
	})
}
