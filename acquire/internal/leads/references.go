package leads

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	commandKeys = []string{
		"command", "args", "bash", "powershell", "notify", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport",
		"otelHeadersHelper", "headersHelper", "model_instructions_file", "experimental_instructions_file",
	}
	withoutQuotes = strings.NewReplacer(`"`, "", `'`, "")
	shellWord     = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s;|&()<>"'` + "`" + `])+|[;|&(\n` + "`" + `]`)
	scriptName    = regexp.MustCompile(`(?i)\.(sh|bash|zsh|fish|py|js|mjs|cjs|ts|mts|rb|pl|php|lua|ps1|bat|cmd|vbs|md)$`)
	interpreter   = regexp.MustCompile(`(?i)^((ba|z|da|fi)?sh|python[0-9.]*|node|bun|deno|ruby|perl|php|pwsh|powershell|source|\.|exec|env|nohup|sudo)(\.exe)?$`)
	// The system's own programs are no evidence about an agent.
	systemProgram = regexp.MustCompile(`(?i)^(/(usr/(local/)?|opt/homebrew/)?s?bin/[^/.]+|/(dev|proc|sys)/.*|[a-z]:[/\\](windows|program files).*\.exe)$`)
)

// Scripts returns the programs and scripts that a configuration's commands
// name by path. Variables in them are not expanded.
func (s *Settings) Scripts() (paths []string) {
	for _, command := range s.values(commandKeys...) {
		runs := true
		for _, word := range shellWord.FindAllString(command, 256) {
			word = withoutQuotes.Replace(word)
			isPath := strings.ContainsAny(word, `/\`) && !strings.Contains(word, "://") && word[0] != '@'
			switch {
			case len(word) == 1 && strings.ContainsAny(word, ";|&(\n`"), interpreter.MatchString(path.Base(word)):
				runs = true
				continue
			case strings.HasPrefix(word, "-"), strings.Contains(word, "=") && runs:
				continue
			case (runs && isPath || scriptName.MatchString(word) && !strings.Contains(word, "://")) && !systemProgram.MatchString(word):
				paths = append(paths, word)
			}
			runs = false
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// PluginFolders returns the folders in a list of installed plugins or marketplaces.
func (s *Settings) PluginFolders() []string { return s.values("installPath", "installLocation") }

// Assignments returns the values that a shell start-up file gives to a
// variable, in the syntax of sh, fish or PowerShell, aliases included.
func Assignments(text []byte, variable string) (found []string) {
	for line := range bytes.Lines(text) {
		before, after, ok := bytes.Cut(line, []byte(variable))
		if !ok || bytes.HasPrefix(bytes.TrimSpace(before), []byte("#")) || notAssigned.Match(before) {
			continue
		}
		if match := assigned.FindSubmatch(after); match != nil {
			found = append(found, strings.NewReplacer(`\"`, "", `"`, "", `'`, "").Replace(string(match[1])))
		}
	}
	return found
}

var (
	notAssigned = regexp.MustCompile(`(\w|\$\{?)$`)
	assigned    = regexp.MustCompile(`^(?:\s*=\s*|\s+|["']\s*,\s*)((?:\\?"[^"\r\n]*"|'[^'\r\n]*'|[^\s;"')])+)`)
)

var (
	homeVariable    = regexp.MustCompile(`(?i)^(\$HOME|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)($|[/\\])`)
	projectVariable = regexp.MustCompile(`(?i)^(\$\{?(env:)?(\w+_PROJECT_DIR|PWD|workspaceFolder)(:-[^}]*)?\}?|%\w+_PROJECT_DIR%)[/\\]`)
	pluginVariable  = regexp.MustCompile(`^\$\{?\w*PLUGIN_ROOT\}?[/\\]`)
	absolute        = regexp.MustCompile(`^(/|~($|[/\\])|[A-Za-z]:[/\\]|\\\\|file://)`)
)

// Base says what a path is relative to.
type Base int

// The bases.
const (
	Absolute Base = iota
	InProject
	InPlugin
	// Unknown is for a path with a variable whose value the evidence does not give.
	Unknown
)

// Interpret takes the variables out of a path. A home becomes "~".
func Interpret(word string) (string, Base) {
	word = homeVariable.ReplaceAllString(word, "~$2")
	base := InProject
	if prefix := pluginVariable.FindString(word); prefix != "" {
		word, base = word[len(prefix):], InPlugin
	} else if prefix := projectVariable.FindString(word); prefix != "" {
		word = word[len(prefix):]
	} else if absolute.MatchString(word) {
		base = Absolute
	}
	if strings.ContainsAny(word, "$*") || word == "" {
		return word, Unknown
	}
	if base != Absolute {
		word = strings.ReplaceAll(word, `\`, "/")
	}
	return word, base
}

// IsAbsolute reports whether a path of any system is absolute, or starts at a home.
func IsAbsolute(name string) bool { return absolute.MatchString(name) }
