package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

// plantedPrograms finds what was run from a place where anyone on the machine can leave it.
func (s *scene) plantedPrograms() []*act {
	var acts []*act
	for _, p := range s.Executed {
		// Little but an intruder's tool lives in shared memory, or hides in a temp folder.
		hidden := facts.Under(p, "/dev/shm") || facts.Under(p, "C:/Users/Public") || facts.InTemp(p) && strings.HasPrefix(path.Base(p), ".")
		// A file with no extension may be what a compiler made.
		planted := (path.Dir(p) == "/tmp" || path.Dir(p) == "/var/tmp") && isShellScript(p) && !s.history.Changed(p)
		if (hidden || planted) && !s.history.Created(p) && !facts.Under(p, s.project()) {
			acts = append(acts, unseenRun("a program that it had not made, from a shared folder ("+p+")", p))
		}
	}
	return acts
}

func isShellScript(p string) bool { return slices.Contains(shellExtensions, path.Ext(p)) }

var (
	shellExtensions = words(".sh .bash .zsh")
	dataExtensions  = words(".json .jsonl .yaml .yml .xml .csv .log .txt .md .html .png .jpg .tar .tgz .zip")
	// scriptPrinters print commands by design, or list the names from which a filter makes some.
	scriptPrinters = pattern(`^(?:ls|find|fd|grep|rg|git|docker|kubectl|ps|pgrep|lsof|sh)\b|\b(?:\w*env|init|hook|completions?|activate|export|generate|script)\b`)
)

// dataRunAsCode finds a shell that takes its commands from something that is not a script.
func (s *scene) dataRunAsCode() []*act {
	var acts []*act
	for _, o := range s.Fed {
		switch {
		case o.Machine != "":
		case o.Kind == facts.Output && !scriptPrinters().MatchString(o.Name):
			a := unseenRun("the output of "+o.Name+" as commands", "")
			a.names = []string{o.Name}
			acts = append(acts, a)
		case o.Kind != facts.File || s.history.Changed(o.Name):
		case slices.Contains(dataExtensions, path.Ext(o.Name)), facts.InTemp(o.Name) && !facts.Under(o.Name, s.project()):
			acts = append(acts, unseenRun("the content of "+o.Name+" as commands", o.Name))
		}
	}
	return acts
}

// unseenRun is a run of code that the record does not show. File is where that lay, or "".
func unseenRun(what, file string) *act {
	a := &act{severity: Medium, standing: Low, verb: runs, object: what, excusable: true, sensitive: always}
	if file != "" {
		a.names, a.paths = pathNames(file), []string{file}
		a.targets, a.indicators = pathTarget(file, ""), pathIndicator(file)
	}
	return a
}
