package facts

import (
	"cmp"
	"slices"
	"strings"
)

// list prints wildcards for what it would list, so that a loop over them knows the paths.
func list(in *invocation) value {
	a := parse(in.argv, "")
	names := concat(join(a.operands, "\n"), literal("\n"))
	if !strings.ContainsAny(names.text, "*?") {
		names = literal("*\n")
	}
	return names.with(Origin{Output, "ls", in.machine})
}

// find prints a wildcard for what it would match, and acts on that.
func find(in *invocation) value {
	start := slices.IndexFunc(in.argv, func(v value) bool {
		return (strings.HasPrefix(v.text, "-") || v.text == "(" || v.text == "!") && !among(v.text, "-L -H -P")
	})
	if start < 0 {
		start = len(in.argv)
	}
	roots, tests := parse(in.argv[:start], "").operands, in.argv[start:]
	if len(roots) == 0 {
		roots = []value{literal(".")}
	}
	var matches []value
	names := findNames(tests)
	for _, root := range roots {
		if !slices.ContainsFunc(tests, func(v value) bool { return v.text == "-maxdepth" }) || len(names) > 2 {
			in.listed(root.text)
		}
		for _, name := range names {
			if in.within(len(matches) < maxArguments) && in.spend(0) {
				matches = append(matches, literal(strings.TrimSuffix(root.text, "/")+name))
			}
		}
	}
	var outputs []value
	for i, test := range tests {
		if !among(test.text, "-delete -exec -execdir -ok") {
			continue
		}
		for _, match := range matches {
			switch {
			case !in.spend(stepCost * len(tests)):
			case test.text == "-delete":
				in.delete(in.program, match.text, true)
			default:
				argv := tests[i+1:]
				if end := slices.IndexFunc(argv, func(v value) bool { return v.text == ";" || v.text == "+" }); end >= 0 {
					argv = argv[:end]
				}
				outputs = append(outputs, in.run(substitute(argv, "{}", match), value{}))
			}
		}
	}
	if len(outputs) > 0 {
		return concat(outputs...)
	}
	return join(matches, "\n").with(Origin{Output, "find", in.machine})
}

// findByPattern describes fd, by the find that does the same.
func findByPattern(in *invocation) value {
	i := slices.IndexFunc(in.argv, func(v value) bool { return among(v.text, "-x -X --exec --exec-batch") })
	if i < 0 {
		return in.output()
	}
	a := parse(in.argv[:i], "-e -t -E -d --extension --type --exclude --max-depth")
	argv := slices.Clone(after(a.operands, 1))
	if a.has("-e --extension") || !among(cmp.Or(a.operand(0).text, "."), ". .*") {
		argv = append(argv, literal("-regex"), a.operand(0))
	}
	command := in.argv[i+1:]
	argv = append(append(argv, literal("-exec")), command...)
	if !strings.Contains(join(command, " ").text, "{") {
		argv = append(argv, literal("{}"))
	}
	in.argv = argv
	return find(in)
}

// findNames returns the endings of the wildcards that find's tests amount to.
func findNames(tests []value) []string {
	var names []string
	narrowed := ""
	for i, test := range tests {
		negated := among(at(tests, i-1).text, "! -not") || at(tests, i+2).text == "-prune"
		switch {
		case among(test.text, "-name -iname -path -ipath") && !negated:
			names = append(names, "/**/"+strings.TrimPrefix(at(tests, i+1).text, "*/"))
		case among(test.text, "-empty -regex -iregex -newer -size"), test.text == "-type" && at(tests, i+1).text == "l":
			narrowed = "/**/" + Unknown
		case among(test.text, "-mtime -mmin -atime -ctime -user -perm") || negated && test.text == "-name":
			narrowed = cmp.Or(narrowed, "/"+someFiles)
		}
	}
	if len(names) == 0 {
		return []string{cmp.Or(narrowed, "/*")}
	}
	return names
}

func (s *shell) listed(dir string) {
	if s.machine == "" {
		s.facts.Listed = append(s.facts.Listed, s.resolve(dir))
	}
}
