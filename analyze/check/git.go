package check

import (
	"path"
	"regexp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// gitHooks returns what git would run. A clone brings none of it, but an archive of a
// repository can, and editors and agents run git as soon as they open a folder.
func (t *tree) gitHooks() []*model.Hook {
	var hooks []*model.Hook
	add := func(f *model.File, cite model.Citation, folder, event, command string) {
		declared := model.Declared{Agent: "shared", Source: f.Source, Scope: model.ScopeProject, Project: path.Join(top, path.Dir(folder)), Cite: cite}
		hooks = append(hooks, &model.Hook{Declared: declared, Event: "git " + event, Handler: model.HandlerCommand, Command: command})
	}
	for _, folder := range t.gitFolders {
		entries, _ := t.list(folder + "/hooks") // there need be none
		for _, entry := range entries {
			if f := t.Named(folder + "/hooks/" + entry.Name()); f != nil && path.Ext(f.Name) == "" {
				add(f, f.Cite(), folder, entry.Name(), ".git/hooks/"+entry.Name())
			}
		}
		config := t.Named(folder + "/config")
		if config == nil {
			continue
		}
		text, err := config.Text()
		if err != nil {
			t.noteUnread(config.Name, err)
		}
		for _, s := range gitSettings(text) {
			isAlias := strings.HasPrefix(s.key, "alias.")
			if runsCommand.MatchString(s.key) && s.value != "true" && s.value != "false" && (!isAlias || strings.HasPrefix(s.value, "!")) {
				add(config, config.CiteTextLine(text, s.line, s.offset), folder, s.key, strings.TrimPrefix(s.value, "!"))
			}
		}
	}
	return hooks
}

var (
	runsCommand = regexp.MustCompile(`^` + facts.GitCommandSetting + `$`)
	gitLine     = regexp.MustCompile(`^\s*(?:\[\s*([\w.-]+)(?:\s+"([^"]*)")?\s*\])?\s*(?:([\w-]+)\s*=\s*(.*\S))?`)
	unquoter    = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `"`, "")
)

type gitSetting struct {
	key, value   string
	line, offset int
}

// gitSettings reads git's configuration format, with each key in lower case.
func gitSettings(text string) []gitSetting {
	var settings []gitSetting
	section, number, offset, continues := "", 0, 0, false
	var value strings.Builder
	for line := range strings.Lines(text) {
		number++
		match := gitLine.FindStringSubmatch(line)
		rest := strings.TrimRight(line, "\r\n")
		if !continues {
			if match[1] != "" {
				section = strings.TrimSuffix(match[1]+"."+match[2], ".")
			}
			if rest = match[4]; rest != "" {
				value.Reset()
				settings = append(settings, gitSetting{key: strings.ToLower(section + "." + match[3]), line: number, offset: offset})
			}
		}
		if continues || rest != "" {
			rest, continues = strings.CutSuffix(rest, `\`)
			value.WriteString(unquoter.Replace(rest))
			settings[len(settings)-1].value = value.String()
		}
		offset += len(line)
	}
	return settings
}
