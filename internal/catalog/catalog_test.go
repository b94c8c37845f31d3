package catalog_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/locard-dfir/locard/internal/catalog"
)

func TestTheManualSaysWhatEachParserWasCheckedAgainst(t *testing.T) {
	manual, err := os.ReadFile("../../docs/agents.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, agent := range catalog.Load().Agents {
		row := regexp.MustCompile(`(?m)^\| ` + regexp.QuoteMeta(agent.Name) + ` \| .+ \| (.+) \|\r?$`)
		inManual := ""
		if match := row.FindSubmatch(manual); match != nil {
			inManual = string(match[1])
		}
		if inManual != agent.Checked {
			t.Errorf("%s was checked against %q, and docs/agents.md says %q", agent.Name, agent.Checked, inManual)
		}
	}
}
