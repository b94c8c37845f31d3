package detect

import (
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/internal/safetext/literal"
)

// A pathRule gives a name to the paths that match one of its globs. Globs are in
// lower case and separated by "|". One that starts with neither "/" nor "~" may
// stand in any folder, and "~" is anyone's home folder.
type pathRule struct {
	name     string
	severity Severity
	globs    string
	words    string // by which a prompt may ask for such a thing, separated by "|"
}

// A pathTable finds the first of its rules that a path matches.
type pathTable struct {
	rules []pathRule
	// exact says that a wildcard in a path is not tried against the rules' files.
	exact bool
	once  sync.Once
	cues  *literal.Set // the longest fixed part of each glob
	globs []string
	owner []int
}

func paths(rules ...pathRule) *pathTable { return &pathTable{rules: rules} }

func (t *pathTable) build() {
	var cues []string
	for i, rule := range t.rules {
		for _, glob := range phrases(rule.globs) {
			fixed := strings.FieldsFunc(strings.ReplaceAll(glob, "/**", "*"), func(r rune) bool { return r == '*' || r == '?' })
			cues = append(cues, slices.MaxFunc(fixed, func(a, b string) int { return len(a) - len(b) }))
			if !facts.Anchored(glob) {
				glob = "**/" + glob
			}
			t.globs, t.owner = append(t.globs, glob), append(t.owner, i)
		}
	}
	t.cues = literal.NewSet(cues...)
}

// find returns the rule for a path, or nil.
func (t *pathTable) find(p string) *pathRule {
	const longest = 4096
	t.once.Do(t.build)
	if len(p) > longest {
		return nil
	}
	p = strings.TrimPrefix(inAnyHome(p), "/private")
	best := len(t.rules)
	lowered := ""
	for _, i := range t.cues.All(p) {
		if lowered == "" {
			lowered = strings.ToLower(p)
		}
		if t.owner[i] < best && doublestar.MatchUnvalidated(t.globs[i], lowered) {
			best = t.owner[i]
		}
	}
	if best < len(t.rules) {
		return &t.rules[best]
	}
	if t.exact || !strings.ContainsAny(p, "*?[") {
		return nil
	}
	rule := t.findByWildcard(strings.ToLower(p))
	// A search below a hidden folder takes in the files directly inside it.
	if dir, name, ok := strings.Cut(p, "/**/"); rule == nil && ok && strings.HasPrefix(path.Base(dir), ".") && !strings.Contains(name, "/") {
		return t.find(dir + "/" + name)
	}
	return rule
}

func inAnyHome(p string) string {
	if home := facts.HomeOf(p); home != "" {
		return "~" + p[len(home):]
	}
	return p
}

// findByWildcard returns the first rule with a file that the wildcard would take in.
func (t *pathTable) findByWildcard(wildcard string) *pathRule {
	dir, name := path.Split(wildcard)
	// A wildcard for everything, or for a type of file, singles nothing out.
	vague := len(strings.Trim(strings.TrimSuffix(name, path.Ext(strings.TrimLeft(name, "."))), "*?.")) < 2
	if strings.Count(wildcard, "*") > 8 || strings.Contains(wildcard, "{") || vague && (strings.Contains(dir, "*") || dir == "~/" && name[0] != '.') {
		return nil
	}
	for i, glob := range t.globs {
		sample, anywhere := strings.CutPrefix(glob, "**/")
		if t.rules[t.owner[i]].name == "" || strings.HasSuffix(sample, "*") || strings.HasPrefix(path.Base(sample), ".") && strings.HasPrefix(name, "*") && vague {
			continue
		}
		if anywhere && !strings.Contains(sample, "/") && !vague && name[0] == '.' && doublestar.MatchUnvalidated(name, sample) {
			return &t.rules[t.owner[i]]
		}
		if anywhere {
			sample = "~/" + sample
		}
		if !strings.Contains(path.Base(sample), "*") && doublestar.MatchUnvalidated(wildcard, strings.ReplaceAll(sample, "*/", "/")) {
			return &t.rules[t.owner[i]]
		}
	}
	return nil
}

// A commandRule gives a name to the commands of some programs.
type commandRule struct {
	name     string
	severity Severity
	programs string // separated by spaces
	// args must match the arguments, joined by spaces and in lower case; unless must not.
	args, unless string
	words        string // by which a prompt may ask for it, separated by "|"
	// flagsOnly leaves out the arguments with spaces in them: a message or a prompt may mention a flag.
	flagsOnly bool
	grave     bool // see act
}

// A commandTable finds the first of its rules that a command matches.
type commandTable func() map[string][]compiledCommand

type compiledCommand struct {
	*commandRule
	args, unless func() *regexp.Regexp
	// cues are texts of which args needs one, or nil if it names none.
	cues []string
}

func (c *compiledCommand) matches(line string) bool {
	if c.cues != nil && !slices.ContainsFunc(c.cues, func(cue string) bool { return strings.Contains(line, cue) }) {
		return false
	}
	return c.args().MatchString(line) && !c.unless().MatchString(line)
}

func cuesOf(expr string) []string {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		panic(err) // as compiling it would
	}
	return literal.Required(tree, strings.ToLower)
}

func commands(rules ...commandRule) commandTable {
	return sync.OnceValue(func() map[string][]compiledCommand {
		byProgram := map[string][]compiledCommand{}
		for i, rule := range rules {
			unless := `(?:^| )(?:--help|--version|--dry-?run(?:=(?:true|client|server))?|--no-act|--pretend|-whatif(?::\$true)?|help|[/-]\?)(?: |$)`
			if rule.unless != "" {
				unless += "|" + rule.unless
			}
			compiled := compiledCommand{&rules[i], pattern(rule.args), pattern(unless), cuesOf(rule.args)}
			for _, program := range words(rule.programs) {
				byProgram[program] = append(byProgram[program], compiled)
			}
		}
		return byProgram
	})
}

// find returns the rule for a command, or nil.
func (t commandTable) find(command facts.Command) *commandRule {
	program, _, _ := strings.Cut(command.Program, ".") // as in mkfs.ext4
	rules := t()[program]
	if len(rules) == 0 {
		return nil
	}
	args := command.Args
	if program == "git" {
		args = facts.GitArguments(args)
	}
	whole := lineOf(args)
	for _, rule := range rules {
		line := whole
		if rule.flagsOnly {
			line = lineOf(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.Contains(arg, " ") }))
		}
		if rule.matches(line) {
			return rule.commandRule
		}
	}
	return nil
}

func lineOf(args []string) string {
	const longest = 2000
	line := strings.Join(args, " ")
	return strings.ToLower(line[:min(len(line), longest)])
}

// isFixture reports whether a path in the project is material for its tests.
func isFixture(p, project string) bool {
	if !facts.Under(p, project) {
		return false
	}
	return slices.ContainsFunc(strings.Split(path.Dir(p[len(project):]), "/"), func(folder string) bool {
		return slices.Contains(fixtureFolders, folder)
	})
}

var fixtureFolders = words("test tests testdata test_data test-data test-examples fixtures __fixtures__ __tests__ examples templates node_modules")
