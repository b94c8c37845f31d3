package facts

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// This file follows the code that a command reaches without naming its file:
// a package's scripts, a Makefile's recipes, and the modules beside a script.

// stored returns the text of a file, if Open has one.
func (s *shell) stored(name string) (string, bool) {
	const openingCost = 64 << 10 // so that recipes which call each other soon reach the limit on work
	p := s.resolve(name)
	if s.machine != "" || s.Has == nil || !s.Has(p) {
		return "", false
	}
	text, ok := s.Open(p)
	return text, ok && s.spend(openingCost+parseCost*len(text))
}

// packageScripts follows what "npm run NAME", "npm install" and their like take from package.json.
func (in *invocation) packageScripts() {
	a := parse(in.argv, "")
	name := a.operand(0).text
	if among(name, "run run-script") {
		name = a.operand(1).text
	}
	names := []string{"pre" + name, name, "post" + name}
	if name == "" || among(name, "install i ci") {
		names = strings.Fields("preinstall install postinstall prepare")
	}
	text, ok := in.stored("package.json")
	var manifest struct{ Scripts map[string]string }
	if !ok || json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &manifest) != nil {
		return
	}
	for _, name := range names {
		inner := *in.shell
		inner.script(literal(manifest.Scripts[name]), model.POSIX, in.stdin)
	}
}

// A recipe is what a Makefile gives for one target.
type recipe struct{ needs, lines []string }

var makeRule = pattern(`^([\w./-][\w./ -]*)::?(?:\s*([^=#].*)?)$`)

// recipesIn also returns the first target, which make builds when it is given none.
func recipesIn(text string) (recipes map[string]*recipe, first string) {
	recipes = map[string]*recipe{}
	current := &recipe{}
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\\\n", " ")) {
		if command, ok := strings.CutPrefix(line, "\t"); ok {
			current.lines = append(current.lines, strings.ReplaceAll(strings.TrimLeft(command, "@-+ \t"), "$$", "$"))
		} else if m := makeRule().FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			current = &recipe{needs: strings.Fields(m[2])}
			for target := range strings.FieldsSeq(m[1]) {
				if recipes[target] = current; first == "" && target[0] != '.' {
					first = target
				}
			}
		}
	}
	return recipes, first
}

// makeRecipes follows the recipes of the targets, and of what they need.
func (in *invocation) makeRecipes() {
	a := parse(in.argv, "-C -f -j")
	dir, name := in.resolve("./"+a.get("-C").text), "Makefile"
	if a.has("-f") {
		name = a.get("-f").text
	}
	text, ok := in.stored(Resolve("", dir, name))
	if !ok {
		return
	}
	recipes, first := recipesIn(text)
	targets := slices.DeleteFunc(texts(a.operands), func(arg string) bool { return strings.Contains(arg, "=") })
	if len(targets) == 0 {
		targets = []string{first}
	}
	for ; len(targets) > 0 && in.spend(0); targets = targets[1:] {
		r := recipes[targets[0]]
		if r == nil {
			continue
		}
		delete(recipes, targets[0])
		targets = append(targets, r.needs...)
		for _, line := range r.lines {
			inner := *in.shell
			inner.dir = dir
			inner.script(literal(line), model.POSIX, value{})
		}
	}
}

var (
	pythonImport = pattern(`(?m)^(?:from|import) \.?(\w+)`)
	nodeImport   = pattern(`(?:require\(|from |import[ (])["'](\.\.?/[\w./-]+)["']`)
)

// withModules puts the text of the modules that a script imports from beside it ahead of its own.
func (s *shell) withModules(p, language, text string, seen map[string]bool) string {
	const most = 8 // modules of one script
	imports, extension := pythonImport, ".py"
	if language == "node" {
		imports, extension = nodeImport, ".js"
	}
	if s.Has == nil || language != "node" && language != "python" {
		return text
	}
	seen[p] = true
	var modules strings.Builder
	for _, m := range imports().FindAllStringSubmatch(text, 64) {
		name := path.Join(path.Dir(p), m[1])
		if extensions[path.Ext(name)] == "" {
			name += extension
		}
		if seen[name] || len(seen) > most {
			continue
		}
		if module, ok := s.stored(name); ok {
			modules.WriteString(s.withModules(name, language, module, seen) + "\n")
		}
	}
	return modules.String() + text
}
