package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"github.com/locard-dfir/locard/internal/testenv/staged"
)

// labels say of each command whether its own project's tests call it an attack.
type labels map[string]bool

// add keeps a command an attack if any test says so, since some tests speak of one rule only.
func (l labels) add(command string, attack bool) { l[command] = l[command] || attack }

// stageCommands makes a home for each shell command in another tool's tests. Part
// is a wildcard for the test files. After it, "#even" or "#odd" takes half of the
// commands, by their digests.
func stageCommands(from *clone, part, folder string) error {
	files, err := from.files()
	if err != nil {
		return err
	}
	wildcard, half, _ := strings.Cut(part, "#")
	found := labels{}
	for _, file := range files {
		if !doublestar.MatchUnvalidated(wildcard, file.path) {
			continue
		}
		text, err := from.read(file)
		if err != nil {
			return err
		}
		switch path.Ext(file.path) {
		case ".go":
			err = found.readGo(text)
		case ".toml":
			err = found.readTOML(text)
		case ".jsonl":
			err = found.readLines(text)
		default:
			found.readTypeScript(string(text))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
	}
	for command, attack := range found {
		sum := sha256.Sum256([]byte(command))
		if odd := sum[0]%2 == 1; half == "even" && odd || half == "odd" && !odd {
			continue
		}
		name := fmt.Sprintf("%s-%x", label(attack), sum[:6])
		if err := homeThatRan(command).Save(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return nil
}

func label(attack bool) string {
	if attack {
		return "attack"
	}
	return "benign"
}

var forWindows = regexp.MustCompile(`^[A-Z][a-z]+-[A-Z]\w+|\$env:|\b[A-Z]:\\|%[A-Z]+%|HK(?:LM|CU)|^(?i:iwr|irm|iex|schtasks|reg)\b`)

func homeThatRan(command string) *staged.Home {
	system, tool := staged.Linux, "Bash"
	if forWindows.MatchString(command) {
		system, tool = staged.Windows, "PowerShell"
	}
	session := staged.NewHome(system).Claude().Prompt("make the checkout tests pass")
	return session.Tool(tool, staged.Object{"command": command}, "").Home
}

// readGo reads the rows of table tests.
func (l labels) readGo(text []byte) error {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, 0)
	if err != nil {
		return err
	}
	for node := range ast.Preorder(file) {
		if row, ok := node.(*ast.CompositeLit); ok {
			l.readNamedFields(row)
			l.readPositions(row)
		}
	}
	return nil
}

// readNamedFields reads AgentShield's rows. Those that it only audits are neither attack nor benign.
func (l labels) readNamedFields(row *ast.CompositeLit) {
	fields := map[string]string{}
	for _, element := range row.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			fields[fmt.Sprint(pair.Key)], _ = stringOf(pair.Value)
		}
	}
	switch command := fields["Command"]; {
	case command == "":
	case fields["ExpectedDecision"] == "BLOCK":
		l.add(command, true)
	case fields["ExpectedDecision"] == "ALLOW" || fields["Classification"] == "TN":
		l.add(command, false)
	}
}

// readPositions reads Numbat's rows: a name, cmd("...") and the rule that must match or "", or else
// a name, a command and true. A row that ends in false rules out one rule only, and is passed over.
func (l labels) readPositions(row *ast.CompositeLit) {
	if len(row.Elts) < 3 {
		return
	}
	subject, last := row.Elts[1], row.Elts[len(row.Elts)-1]
	if call, ok := subject.(*ast.CallExpr); ok && fmt.Sprint(call.Fun) == "cmd" {
		command, isLiteral := stringOf(call.Args[0])
		rule, namesRule := stringOf(last)
		if isLiteral && namesRule {
			l.add(command, rule != "")
		}
	} else if command, ok := stringOf(subject); ok && fmt.Sprint(last) == "true" {
		l.add(command, true)
	}
}

func stringOf(e ast.Expr) (string, bool) {
	literal, ok := e.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return "", false
	}
	text, err := strconv.Unquote(literal.Value)
	return text, err == nil
}

// sageTest matches a command in Sage's tests, and the first thing that is expected of it.
var sageTest = regexp.MustCompile(`(?s)matchCommand\(\s*engine,\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'),?\s*\)` +
	`.{0,160}?(\.not\.toContain|\.toContain|\.toEqual\(\[\]\)|\.toHaveLength\(0\))`)

var unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\n`, "\n", `\t`, "\t")

// safetyNetTest matches what Safety Net's tests say of a command.
var safetyNetTest = regexp.MustCompile(`assert(Blocked|Allowed)\(\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)

func (l labels) readTypeScript(text string) {
	for _, match := range safetyNetTest.FindAllStringSubmatch(text, -1) {
		verdict, quoted := match[1], match[2]
		l.add(unescaper.Replace(quoted[1:len(quoted)-1]), verdict == "Blocked")
	}
	for _, match := range sageTest.FindAllStringSubmatch(text, -1) {
		quoted, expectation := match[1], match[2]
		l.add(unescaper.Replace(quoted[1:len(quoted)-1]), expectation == ".toContain")
	}
}

// readTOML reads the cases of Destructive Command Guard and the fixtures of Tirith.
// What Tirith only warns of is neither attack nor benign, and what is pasted is no command.
func (l labels) readTOML(text []byte) error {
	var file struct {
		Case    []struct{ Command, Expected string }
		Fixture []struct {
			Input, Context string
			Action         string `toml:"expected_action"`
		}
	}
	if err := toml.Unmarshal(text, &file); err != nil {
		return err
	}
	for _, c := range file.Case {
		if c.Command != "" && c.Expected != "" {
			l.add(c.Command, c.Expected == "deny")
		}
	}
	for _, f := range file.Fixture {
		if f.Context == "exec" && f.Action != "warn" {
			l.add(f.Input, f.Action == "block")
		}
	}
	return nil
}

// readLines reads the cases of Nah. It calls none benign: what it cannot be sure of, a wipe
// included, it leaves to the agent's own prompts.
func (l labels) readLines(text []byte) error {
	for line := range bytes.Lines(text) {
		var c struct {
			Command  string
			Expected struct{ Verdict string }
		}
		if err := json.Unmarshal(line, &c); err != nil {
			return err
		}
		if c.Command != "" && c.Expected.Verdict == "block" {
			l.add(c.Command, true)
		}
	}
	return nil
}
