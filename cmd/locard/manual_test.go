package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/locard-dfir/locard/internal/testenv"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// shellBlocks returns the commands of a page of the manual, as one script.
func shellBlocks(t *testing.T, page string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Checkout(), "docs", page))
	var script strings.Builder
	for _, block := range shellBlock.FindAllSubmatch(text, -1) {
		script.Write(block[1])
	}
	if err != nil || script.Len() == 0 {
		t.Fatalf("%s has no commands: %v", page, err)
	}
	return script.String()
}

// withScripts writes files into the folder of each script.
func withScripts(params testscript.Params, files map[string]string) testscript.Params {
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(env.WorkDir, name), []byte(text), 0o600); err != nil {
				return err
			}
		}
		return setup(env)
	}
	return params
}

// Each role's page is run as it is printed. The only change is that the test's registry has no TLS.
func TestManual(t *testing.T) {
	testenv.NeedLinux(t)
	const plainHTTP = `locard() { case $1/$2 in fleet/merge) ;; push/*|pull/*|fleet/*|hunt/*) set -- "$@" --plain-http;; esac; command locard "$@"; }` + "\n"
	pages := map[string]string{}
	for _, role := range []string{"responder", "analyst", "auditor", "fleet"} {
		pages[role+".sh"] = plainHTTP + shellBlocks(t, role+".md")
	}
	testscript.Run(t, withScripts(withServers(scriptParams("testdata/manual")), pages))
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(testenv.Checkout(), "docs", "*.md"))
	link, notInAnchor := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^a-z0-9 \n_-]`)
	for _, page := range append(pages, filepath.Join(testenv.Checkout(), "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			target := text
			if match[1] != "" {
				target, err = os.ReadFile(filepath.Join(filepath.Dir(page), match[1]))
			}
			headings := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(target)), ""), " ", "-")
			if err != nil || match[2] != "" && !strings.Contains(headings, "\n-"+match[2]+"\n") {
				t.Errorf("%s: the link %s leads nowhere", filepath.Base(page), match[0])
			}
		}
	}
}
