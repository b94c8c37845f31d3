package collectors

import (
	"flag"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"go.yaml.in/yaml/v3"

	"github.com/locard-dfir/locard/internal/testenv"
)

var write = flag.Bool("write", false, "rewrite the files in collectors/ from the catalog")

func shipped(name string) string { return filepath.Join(testenv.Checkout(), "collectors", name) }

func TestTheShippedFilesAreThoseOfTheCatalog(t *testing.T) {
	for name, want := range map[string]string{"AICodingAgents.yaml": Velociraptor(), "AICodingAgents.tkape": KAPE()} {
		if *write {
			testenv.Check(t, os.WriteFile(shipped(name), []byte(want), 0o644))
		}
		if got, _ := os.ReadFile(shipped(name)); string(got) != want {
			t.Errorf("collectors/%s differs from the catalog; run: go test ./acquire/collectors -write", name)
		}
	}
}

func decodeStrictly[T any](t *testing.T, text string) (value T) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	testenv.Check(t, decoder.Decode(&value))
	return value
}

// The fields are those of KapeFiles' guide to targets.
type kapeFile struct {
	Description string `yaml:"Description"`
	Author      string `yaml:"Author"`
	Version     string `yaml:"Version"`
	ID          string `yaml:"Id"`
	Recreate    bool   `yaml:"RecreateDirectories"`
	Targets     []struct {
		Name      string `yaml:"Name"`
		Category  string `yaml:"Category"`
		Path      string `yaml:"Path"`
		FileMask  string `yaml:"FileMask"`
		Recursive bool   `yaml:"Recursive"`
		MaxSize   int64  `yaml:"MaxSize"`
	} `yaml:"Targets"`
}

func (k kapeFile) takes(file string) bool {
	for _, target := range k.Targets {
		folder := strings.TrimSuffix(strings.NewReplacer(`\`, "/", "%user%", "*").Replace(target.Path), "/")
		for above := path.Dir(file); above != "."; above = path.Dir(above) {
			isIn, _ := path.Match(folder, above)
			fits, _ := path.Match(target.FileMask, path.Base(file))
			if expression, isRegex := strings.CutPrefix(target.FileMask, "regex:"); isRegex {
				fits = regexp.MustCompile(expression).MatchString(path.Base(file))
			}
			if isIn && (target.Recursive || fits && above == path.Dir(file)) {
				return true
			}
		}
	}
	return false
}

func TestTheKAPETarget(t *testing.T) {
	target := decodeStrictly[kapeFile](t, KAPE())
	if uuid.Validate(target.ID) != nil || target.Description == "" || target.Author == "" || target.Version == "" || !target.Recreate {
		t.Errorf("a required field is missing: %.200v", target)
	}
	for _, entry := range target.Targets {
		if entry.Name == "" || entry.Category == "" || !strings.HasPrefix(entry.Path, `C:\`) || !strings.HasSuffix(entry.Path, `\`) {
			t.Errorf("the entry %+v is not valid", entry)
		}
	}
	for file, want := range map[string]bool{
		"Users/a/.claude/projects/p/s.jsonl": true, "Users/a/.claude.json": true, "Users/a/AppData/Roaming/Code/User/mcp.json": true,
		"Program Files/ClaudeCode/managed-settings.json": true, "Users/a/src/app/CLAUDE.md": true, "Users/a/app/.claude/hooks/h.sh": true,
		"Users/a/src/app/.vscode/tasks.json": true, "Users/a/src/app/.cursorrules": true, "Users/a/AGENTS.md": true,
		"Users/a/src/app/main.go": false, "Users/a/.ssh/id_rsa": false, "Users/a/Documents/letter.docx": false,
	} {
		if target.takes("C:/"+file) != want {
			t.Errorf("%s: taken is not %v", file, want)
		}
	}
}

// KapeFiles takes a target only if yamllint passes it, with these rules.
func TestTheKAPETargetPassesYamllint(t *testing.T) {
	lint := exec.Command(testenv.Program(t, "yamllint"), "--strict", "-d", "{extends: default, rules: {line-length: disable, document-start: disable}}", "-")
	lint.Stdin = strings.NewReader(KAPE())
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v: %.2000s", err, out)
	}
}

func TestTheVelociraptorArtifact(t *testing.T) {
	artifact := decodeStrictly[struct {
		Name, Description, Author, Type string
		Parameters                      []struct{ Name, Description, Type, Default string }
		Sources                         []struct{ Name, Query string }
	}](t, Velociraptor())
	lines := map[string][]string{}
	for _, parameter := range artifact.Parameters {
		lines[parameter.Name] = strings.Split(parameter.Default, "\n") // as the query does: an empty line would match every path
		if !strings.Contains(artifact.Sources[0].Query, parameter.Name) {
			t.Errorf("the parameter %s is not used", parameter.Name)
		}
	}
	if !slices.Contains(lines["InHome"], ".codex") || !slices.Contains(lines["InSystem"], "etc/claude-code") {
		t.Errorf("the stores are %q", lines["InHome"])
	}
	for _, c := range []struct{ parameter, in, out string }{
		{"InProject", "/home/a/app/.github/hooks/h.json", "/home/a/app/.github/workflows/ci.yml"},
		{"CredentialsInStores", "/home/a/.codex/auth.json", "/home/a/.codex/config.toml"},
		{"SkippedInStores", "/C:/Users/a/AppData/Roaming/Claude/vm_bundles/x", "/home/a/.claude/projects/cache/s.jsonl"},
		{"SkippedFolders", "/home/a/app/node_modules", "/home/a/node_modules_notes"},
	} {
		// VQL matches with Go's own expressions, in any letter case.
		pattern := regexp.MustCompile("(?i)" + strings.Join(lines[c.parameter], "|"))
		if !pattern.MatchString(c.in) || pattern.MatchString(c.out) {
			t.Errorf("%s does not tell %s from %s", c.parameter, c.in, c.out)
		}
	}
}
