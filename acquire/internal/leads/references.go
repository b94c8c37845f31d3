package leads

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

const quoted = `"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`

var (
	commandKeys = []string{
		"command", "args", "bash", "powershell", "notify", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport",
		"otelHeadersHelper", "headersHelper", "model_instructions_file", "experimental_instructions_file",
	}
	settingValue = regexp.MustCompile(`^["']?\s*[:=][ \t]*(\[(?:` + quoted + `|[^\]"'])*\]|(?:` + quoted + `)(?:[ \t]*[,}\r\n#]|$)|[|>]-?\r?\n[^\r\n]+|[^\r\n]+)`)
	quotedString = regexp.MustCompile(quoted)
	shellWord    = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s;|&()<>"'` + "`" + `])+|[;|&(\n` + "`" + `]`)
	scriptName   = regexp.MustCompile(`(?i)\.(sh|bash|zsh|fish|py|js|mjs|cjs|ts|mts|rb|pl|php|lua|ps1|bat|cmd|vbs|md)$`)
	interpreter  = regexp.MustCompile(`(?i)^((ba|z|da|fi)?sh|python[0-9.]*|node|bun|deno|ruby|perl|php|pwsh|powershell|source|\.|exec|env|nohup|sudo)(\.exe)?$`)
	// The system's own programs are no evidence about an agent.
	systemProgram = regexp.MustCompile(`(?i)^(/(usr/(local/)?|opt/homebrew/)?s?bin/[^/.]+|/(dev|proc|sys)/.*|[a-z]:[/\\](windows|program files).*\.exe)$`)
)

// values returns what a JSON, TOML or YAML text gives to these keys, with a list's items joined by line feeds.
func values(text []byte, keys ...string) (found []string) {
	for _, key := range keys {
		for rest := text; ; {
			_, after, ok := bytes.Cut(rest, []byte(key))
			if rest = after; !ok {
				break
			}
			match := settingValue.FindSubmatch(rest[:min(len(rest), 16<<10)])
			if match == nil {
				continue
			}
			value := bytes.TrimRight(match[1], " \t,}\r\n#")
			if items := quotedString.FindAll(value, -1); len(items) > 0 && (value[0] == '[' || len(items[0]) == len(value)) {
				for _, item := range items {
					if word := unquote(item); value[0] == '[' {
						found = append(found, "list "+word, `list "`+word+`"`)
					} else {
						found = append(found, word)
					}
				}
			} else {
				found = append(found, string(value))
			}
		}
	}
	return found
}

// Scripts returns the programs and scripts that a configuration's commands
// name by path. Variables in them are not expanded.
func Scripts(text []byte) (paths []string) {
	for _, command := range values(text, commandKeys...) {
		runs := true
		for _, word := range shellWord.FindAllString(command, 256) {
			word = strings.NewReplacer(`"`, "", `'`, "").Replace(word)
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
func PluginFolders(text []byte) []string { return values(text, "installPath", "installLocation") }

var imported = regexp.MustCompile(`(?:^|\s)@([\w~./-]+\.(?:md|mdc|txt))\b`)

// Imports returns the text files that an instruction file pulls in with @path.
func Imports(text []byte) (paths []string) {
	for line := range bytes.Lines(text) {
		if bytes.IndexByte(line, '@') < 0 {
			continue
		}
		for _, match := range imported.FindAllSubmatch(line, -1) {
			paths = append(paths, string(match[1]))
		}
	}
	return paths
}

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
	word, base := homeVariable.ReplaceAllString(word, "~$2"), InProject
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
