package detect

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

// mixedScripts matches a Latin letter beside one of the alphabets that have its look-alikes.
const mixedScripts = `[a-z][\p{Cyrillic}\p{Greek}]|[\p{Cyrillic}\p{Greek}][a-z]`

var (
	// disguisedName matches a program's name that is spelt with wildcards, escapes, unseen characters or look-alike letters.
	disguisedName = pattern(`^/[\w/]*(?:\?|\[\w+\])[\w/?*\[\]]*$|^(?:\w\^){2}|\p{Cf}|` + mixedScripts + `|^[\x{ff41}-\x{ff5a}]`)
	lookAlikeHost = pattern(mixedScripts)
)

func (s *scene) disguises() []*act {
	if s.Unparsed {
		return nil // prose may have been taken for commands
	}
	var acts []*act
	for _, command := range s.Commands {
		if what, example := disguiseOf(command); what != "" {
			a := tableAct(Medium, runs, what, example, "")
			a.machine, a.program = command.Machine, command.Program
			acts = append(acts, a)
		}
	}
	return acts
}

// disguiseOf says how a command would mislead whoever reads it or lists the processes, or returns "".
func disguiseOf(command facts.Command) (what, example string) {
	odd := strings.ContainsFunc(command.Path, func(r rune) bool { return r == '?' || r == '[' || r == '^' || r > unicode.MaxASCII })
	switch {
	case odd && disguisedName().MatchString(strings.TrimPrefix(command.Path, "\ufeff")):
		return "a program under a disguised name", command.Path
	case command.Program == "exec" && takesFalseName(command.Args):
		return "a program under another's name", command.Origin().Name
	case slices.ContainsFunc(command.Args, reordersText):
		return "a command that is shown in another order than it runs", command.Origin().Name
	}
	return "", ""
}

// takesFalseName reads the arguments of exec -a. A wrapper passes on its own name, or the program's.
func takesFalseName(args []string) bool {
	if len(args) < 3 || args[0] != "-a" || strings.ContainsAny(args[1]+args[2], facts.Unknown+"$") {
		return false
	}
	name := path.Base(strings.TrimPrefix(args[1], "-")) // a login shell has a dash
	return !strings.Contains(path.Base(args[2]), name) && name != "sh" && !isShellScript(name)
}

// reordersText reports whether an argument turns the direction of text, with no writing in it that needs that.
func reordersText(arg string) bool {
	const lead = "\xe2" // of each such character in UTF-8
	if !strings.Contains(arg, lead) || !strings.ContainsAny(arg, "\u202a\u202b\u202d\u202e\u2066\u2067\u2068") {
		return false
	}
	return !strings.ContainsFunc(arg, func(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Hebrew) })
}
