// Package instructions knows the shape of the Markdown that agents load. Acquisition
// and analysis must agree on it, or one would miss what the other looks for.
package instructions

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// A name runs to the next space that has no backslash before it.
	imported = regexp.MustCompile(`(?:^|[\s\pZ*\x{FEFF}])@([\pL\pN_~./-](?:\\ |[^\s\pZ\\#"*<>?|\x00` + "`" + `])*)`)
	prose    = regexp.MustCompile(`(?i)\.(md|mdc|markdown|txt|rst)$`)
	media    = regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp|ico|pdf|zip|gz|mp[34]|mov|docx|xlsx|pptx|sqlite3?|db|woff2?|ttf|wasm)$`)
	// Under any other top folder, "@/lib/util.ts" is how a web project names its own modules.
	onHost = regexp.MustCompile(`^[^/]|^/(home|Users|root|etc|opt|srv|usr|var|tmp|private|mnt|Volumes|Library)/`)
)

// IsPage reports whether an imported file is prose, rather than code or data.
func IsPage(name string) bool { return prose.MatchString(name) || path.Ext(name) == "" }

var scriptTypes = strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .ps1 .rb .bat .cmd")

// IsScript reports whether a file in a skill's folder is a program that the skill may run.
func IsScript(name string) bool {
	return slices.Contains(scriptTypes, strings.ToLower(path.Ext(name))) || path.Ext(name) == "" && path.Base(path.Dir(name)) == "scripts"
}

// Imports returns the files that a text pulls in with @path. Clients take none from
// code. They may differ on where that ends, so the name of a page counts even there.
func Imports(text string, isPage bool) (paths []string) {
	fenced := false
	for line := range strings.Lines(text) {
		if start := strings.TrimLeft(line, " \t"); strings.HasPrefix(start, "```") || strings.HasPrefix(start, "~~~") {
			fenced = !fenced
		}
		if !strings.Contains(line, "@") {
			continue
		}
		ticks, counted := 0, 0
		for _, at := range imported.FindAllStringSubmatchIndex(line, -1) {
			ticks, counted = ticks+strings.Count(line[counted:at[2]], "`"), at[2]
			name := strings.TrimRight(strings.ReplaceAll(line[at[2]:at[3]], `\ `, " "), `.,;:!)]'。、，）`)
			inProse := isPage && !fenced && ticks%2 == 0
			if mayBeFile(name) && (prose.MatchString(name) || inProse && onHost.MatchString(name) && !media.MatchString(name)) {
				paths = append(paths, name)
			}
		}
	}
	return paths
}

// mayBeFile rules out a sentence in a script that has no spaces: no file system takes so long a name.
func mayBeFile(name string) bool {
	return name != "" && !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > 255 })
}

// FrontMatter returns the YAML between the lines of dashes that open a page, or "".
func FrontMatter(text string) string {
	rest, found := strings.CutPrefix(strings.TrimLeft(text, " \t\r\n\uFEFF"), "---")
	if !found {
		return ""
	}
	header, _, _ := strings.Cut(rest, "\n---")
	return header
}
