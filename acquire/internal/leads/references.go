package leads

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	quoted  = `"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`
	comment = `(?:#|//)[^\n]*|/\*(?s:.*?)\*/`
	// A list stands in brackets or, in YAML, on lines that start with a dash.
	token     = quoted + `|` + comment + `|[^\s,\[\]"']+`
	bracketed = `\[(?:` + token + `|[\s,\[])*\]`
	dashed    = `(-\s[^\n]*(?:\n[ \t]*(?:(?:- |#)[^\n]*|\r)?)*)`
	gap       = `(?:\s|` + comment + `)*`
	// A string that is a whole value may run over lines, and only a comment or the end of its entry follows it.
	wholeString = `("""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\]|\\(?s:.))*"|'(?:[^']|'')*')[ \t]*(?:[,}\]\r\n#]|/[/*]|$)`
)

var (
	commandKeys = []string{
		"command", "args", "bash", "powershell", "notify", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport",
		"otelHeadersHelper", "headersHelper", "model_instructions_file", "experimental_instructions_file",
	}
	settingValue = regexp.MustCompile(`^["']?` + gap + `[:=]` + gap + `(?:(` + bracketed + `)|` + dashed + `|(?:\{\s*"path"\s*:\s*)?` + wholeString + `|([^\r\n]+))`)
	quotedString = regexp.MustCompile(`^(?:` + quoted + `)$`)
	listToken    = regexp.MustCompile(token)
	listComment  = regexp.MustCompile(`^(?:` + comment + `)`)
	dashedItem   = regexp.MustCompile(`(?m)^[ \t]*- +(` + quoted + `|[^\r\n]+)`)
	shellWord    = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s;|&()<>"'` + "`" + `])+|[;|&(\n` + "`" + `]`)
	scriptName   = regexp.MustCompile(`(?i)\.(sh|bash|zsh|fish|py|js|mjs|cjs|ts|mts|rb|pl|php|lua|ps1|bat|cmd|vbs|md)$`)
	interpreter  = regexp.MustCompile(`(?i)^((ba|z|da|fi)?sh|python[0-9.]*|node|bun|deno|ruby|perl|php|pwsh|powershell|source|\.|exec|env|nohup|sudo)(\.exe)?$`)
	// The system's own programs are no evidence about an agent.
	systemProgram = regexp.MustCompile(`(?i)^(/(usr/(local/)?|opt/homebrew/)?s?bin/[^/.]+|/(dev|proc|sys)/.*|[a-z]:[/\\](windows|program files).*\.exe)$`)
)

// values returns what a JSON, TOML or YAML text gives to these keys. Each item of a list comes as an
// argument of a command named "list", once split into words and once whole.
func values(text []byte, keys ...string) (found []string) {
	for _, key := range keys {
		for rest := text; ; {
			_, after, ok := bytes.Cut(rest, []byte(key))
			if rest = after; !ok {
				break
			}
			near := rest[:min(len(rest), 16<<10)]
			match := settingValue.FindSubmatch(near)
			if match == nil {
				continue
			}
			for _, item := range items(match[1], match[2]) {
				word := scalar(item)
				found = append(found, "list "+word, `list "`+word+`"`)
			}
			if match[3] != nil {
				found = append(found, unquote(match[3]))
			} else if bare := match[4]; bare != nil && bare[0] != '{' {
				found = append(found, string(bare)+indented(near[len(match[0]):], column(text, len(text)-len(rest)-len(key))))
			}
		}
	}
	return found
}

// column returns how far into its line an offset lies, or more than any indentation.
func column(text []byte, offset int) int {
	before := text[max(0, offset-256):offset]
	return len(before) - 1 - bytes.LastIndexByte(before, '\n')
}

// indented returns the lines that continue a YAML value whose key is in this column.
func indented(text []byte, keyColumn int) string {
	end := 0
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 && len(line)-len(bytes.TrimLeft(line, " ")) <= keyColumn {
			break
		}
		end += len(line)
	}
	return string(text[:end])
}

func items(bracketed, dashed []byte) [][]byte {
	list := slices.DeleteFunc(listToken.FindAll(bracketed, -1), listComment.Match)
	for _, match := range dashedItem.FindAllSubmatch(dashed, -1) {
		list = append(list, match[1])
	}
	return list
}

func scalar(written []byte) string {
	if quotedString.Match(written) {
		return unquote(written)
	}
	return string(written)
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
