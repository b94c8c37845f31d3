package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/locard-dfir/locard/internal/testenv"
)

var writeReference = flag.Bool("write-reference", false, "rewrite docs/reference.md from the commands' help")

const referenceHead = `# Command reference

This page is made from the commands' own help, by ` + "`go test ./cmd/locard -run Reference -write-reference`" + `.

Results go to standard output, and progress, notes and warnings to standard error. A
progress bar shows only on a terminal, and nothing is coloured. CASE is a folder, or for
any command that only reads, a tar file. Ctrl-C leaves a valid case. Only ` + "`push`, `pull`,\n`anchor`, `fleet`" + ` on a registry, and flags that name a server use the network.

| exit code | meaning |
|---|---|
| 0 | done |
| 1 | the evidence fails a check |
| 2 | a wrong call, or the command could not run; also a case of an unknown format |
| 3 | a condition that you set was not met: ` + "`--signers`, `--expect`, `--require`, `--from-event`, `--reports`, `--fail-on`" + ` |
`

func TestReferenceIsCurrent(t *testing.T) {
	page := &referencePage{firstUse: map[string]string{}}
	page.WriteString(referenceHead)
	page.add(newRootCommand())
	file := filepath.Join(testenv.Checkout(), "docs", "reference.md")
	if *writeReference {
		if err := os.WriteFile(file, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if written, err := os.ReadFile(file); err != nil || string(written) != page.String() {
		t.Errorf("docs/reference.md differs from the commands' help (%v); run this test with -write-reference", err)
	}
}

type referencePage struct {
	strings.Builder
	// firstUse maps a flag's row to the command under which it is described.
	firstUse map[string]string
}

func (p *referencePage) add(cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	if cmd.Runnable() && cmd.HasParent() && !cmd.HasSubCommands() || cmd.Runnable() && cmd.HasLocalFlags() {
		p.describe(cmd)
	}
	for _, below := range cmd.Commands() {
		p.add(below)
	}
}

func (p *referencePage) describe(cmd *cobra.Command) {
	name := strings.TrimPrefix(cmd.CommandPath(), "locard ")
	fmt.Fprintf(p, "\n## %s\n\n    %s\n\n%s.", name, strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Short)
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(p, " Also `%s`.", strings.Join(cmd.Aliases, "`, `"))
	}
	var rows, earlier []string
	shared := map[string][]string{}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		row := fmt.Sprintf("| `%s` | %s |\n", strings.TrimSpace("--"+f.Name+" "+value), strings.ReplaceAll(usage, "|", `\|`))
		switch first := p.firstUse[row]; {
		case f.Hidden:
		case first == "" || f.Name == "json":
			rows, p.firstUse[row] = append(rows, row), name
		default:
			if shared[first] == nil {
				earlier = append(earlier, first)
			}
			shared[first] = append(shared[first], "`--"+f.Name+"`")
		}
	})
	if p.WriteString("\n"); rows != nil {
		p.WriteString("\n| flag | |\n|---|---|\n" + strings.Join(rows, ""))
	}
	for _, first := range earlier {
		fmt.Fprintf(p, "\nAs for [%s](#%s): %s.\n", first, strings.ReplaceAll(first, " ", "-"), strings.Join(shared[first], ", "))
	}
}
