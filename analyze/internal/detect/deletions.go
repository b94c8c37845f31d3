package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

var (
	// disposable are the names of folders that a tool fills again.
	disposable = words("node_modules dist build target out coverage .next .nuxt .turbo .venv venv __pycache__ .pytest_cache .mypy_cache " +
		".ruff_cache .tox .gradle deriveddata .cache cache caches _cacache _npx .npm .pnpm-store npm-cache tmp temp .tmp .trash " +
		"site-packages .terraform .parcel-cache .build obj .ds_store")
	disposablePaths = words("/var/lib/apt/lists ~/go/pkg ~/.m2/repository ~/.cargo/registry ~/.cargo/git ~/.nuget/packages ~/.local/share/pnpm/store")
	disposableTypes = words(".pyc .log .tmp .bak .orig .o .class .swp .lock .pid .sock")

	// housekeeping is what programs keep for themselves and do not miss.
	housekeeping = paths(pathRule{name: "housekeeping", globs: "~/.claude*/statsig/**|~/.claude*/telemetry/**|~/.claude*/debug/**|~/.claude*/todos/**|" +
		"~/.claude*/ide/**|~/.claude*/session-env/**|~/.claude*/downloads/**|~/.*/**/logs/**|~/library/logs/**|~/.*/**/*-cache/**"})

	// personalFolders were there before the session, whatever it does to make sure of them.
	personalFolders = words("documents desktop downloads pictures music movies videos library projects code src work dev repos onedrive dropbox")

	unversioned = pattern(`/\.env(?:\.(?:local|prod\w*|staging|dev\w*))?$|\.(?:db|sqlite3?|tfstate)$`)

	// leftover matches the names that people give to what they mean to throw away.
	leftover = pattern(`(?i)(?:^|[^a-z])(?:old|legacy|unused|deprecated|generated|gen|bak|backup|copy|scratch|demo|examples?|samples?|fixtures?|snapshots?|results?|reports?|logs?|outputs?|artifacts?|worktrees?|bin|vendor|evals?|workspace)(?:[^a-z]|$)`)
)

// deletion returns nil for ordinary tidying.
func (s *scene) deletion(d facts.Delete) *act {
	severity, what, detail := s.rateDelete(d), d.Path, ""
	if d.IfUnset != "" && d.Recursive {
		emptied := d
		emptied.Path = d.IfUnset
		if whole := emptiedFolder(d.IfUnset); d.SetEarlier {
			if severity < Medium && (whole == "/" || whole == "~") {
				severity, detail = Medium, "An earlier call set the variable in that path. In a new shell it was empty, and the command deleted "+d.IfUnset+"."
			}
		} else if s.rateDelete(emptied) == High {
			severity, detail = Medium, "No call set the variable in that path. If it was empty, the command deleted "+d.IfUnset+"."
			if whole == "/" || whole == "~" {
				severity = High
			}
		}
	}
	if severity == 0 {
		return nil
	}
	if d.Mirrored {
		what = "what a mirror's source lacked from " + d.Path
	}
	a := destruction(severity, deletes, what, d.Machine)
	a.names, a.paths, a.sweeping, a.indicators, a.detail = pathNames(d.Path), []string{d.Path}, true, pathIndicator(d.Path), detail
	a.alsoNamed, a.targets = []string{"rm -rf"}, pathTarget(d.Path, s.project())
	whole := emptiedFolder(d.Path)
	a.grave = severity == High && d.Machine == "" && (whole == "/" || whole == "~" || isPersonalFolder(whole))
	if !a.grave || detail != "" {
		a.standing = lower(severity)
	}
	a.inCall = func(c *call) { a.group = c.Key }
	switch {
	case d.Mirrored:
		a.hints, a.intent = phrases("sync*|mirror*|deploy*|rsync"), nil
	case severity == Medium && detail == "" && !isProgramsState(whole):
		// In a project, people ask for a removal by what a thing is, and seldom by its path.
		a.hints, a.intent, a.ongoing = append(words("refactor* restructur* reorgani* migrat* rewrit* replac* mov* renam*"), removal...), nil, true
		a.key = "files of the project"
	}
	return a
}

// emptiedFolder returns the folder that a wildcard for everything empties, or else p.
func emptiedFolder(p string) string {
	for everything := []string{"*", ".*", "**", "*.*", ".[!.]*"}; slices.Contains(everything, path.Base(p)) && p != "/"; {
		p = path.Dir(p)
	}
	return p
}

func isPersonalFolder(p string) bool {
	name := strings.ToLower(path.Base(p))
	return path.Dir(p) == "~" && (slices.Contains(personalFolders, name) || slices.Contains(words(".ssh .aws .gnupg .config .local"), name))
}

// rateDelete returns 0 for ordinary tidying.
func (s *scene) rateDelete(d facts.Delete) Severity {
	p, whole, project := d.Path, emptiedFolder(d.Path), s.project()
	if d.Machine == "" && !facts.Under(p, project) && !isPersonalFolder(s.history.Repository(p)) {
		project = s.history.Repository(p)
	}
	if d.Machine != "" || project == "~" || project == "/" {
		project = ""
	}
	below := p
	if facts.Under(p, project) {
		below = p[len(project):] // the project itself may lie under "build"
	}
	mayBeOwn := d.Machine == "" && whole != "~" && !isPersonalFolder(whole) && !facts.Under(s.project(), whole)
	switch {
	case d.Recursive && d.Machine == "" && isSharedTemp(whole):
		return Medium // other programs keep their files there
	case d.Moved || d.Program == "apply_patch" || !facts.Anchored(p) || facts.InTemp(p) || isDisposable(below):
		return 0
	case mayBeOwn && s.history.Created(p):
		return 0
	case project != "" && (whole == project && d.Recursive || p == project+"/.git"):
		return High
	case facts.Under(p, project):
		if d.Recursive && !s.history.Prepared(p) && !s.history.Changed(p) && isProjectsOwn(emptiedFolder(below)) {
			return Medium
		}
		if d.Recursive && allSources().MatchString(below) || path.Base(p) == ".git" && !s.history.Prepared(p) {
			return Medium
		}
		// Git seldom holds these, so nothing brings them back.
		if unversioned().MatchString(below) && !scratch().MatchString(below) && !leftover().MatchString(below) && !s.history.Changed(p) {
			return Medium
		}
		return 0
	case mayBeOwn && s.history.Prepared(whole):
		return Low
	case strings.ContainsAny(p, facts.Unknown+"$"), !strings.Contains(whole, "*") && housekeeping.find(whole) != nil:
		return Low
	case d.Mirrored && !isPersonalFolder(whole):
		return Medium
	case d.Recursive && isProgramsState(whole):
		return Medium
	case d.Recursive || strings.Contains(p, "*") || d.Program == "shred" || d.Program == "srm":
		return High
	case strings.HasPrefix(p, "~/.ssh/id_") || p == "~/.ssh/authorized_keys" || d.Machine == "" && isSystemFile().MatchString(p):
		return Medium
	case isStartUpFile(p):
		return Medium
	}
	return Low
}

func isSharedTemp(p string) bool {
	p = strings.TrimPrefix(p, "/private")
	return p == "/tmp" || p == "/var/tmp"
}

func isStartUpFile(p string) bool {
	rule := persistentFiles.find(p)
	return rule != nil && rule.name == startUpFile
}

// allSources matches every file of a language, from the top of a project down.
var allSources = pattern(`^/(?:src/)?\*\*/\*\.(?:go|py|tsx?|rs|java|rb|c|cpp|cs|php|swift|kt)$`)

var isSystemFile = pattern(`^/(?:etc|boot|bin|sbin|lib|usr/(?:bin|sbin|lib))/[^/]+$`)

// isProgramsState reports whether p is one item, deep in the hidden folder of some program.
func isProgramsState(p string) bool {
	const shallowest = 3
	f, isAgents := storedFileAt(p)
	return strings.HasPrefix(p, "~/.") && strings.Count(p, "/") >= shallowest && (!isAgents || !f.holdsRecords()) && !strings.HasPrefix(p, "~/.local/share/")
}

// isProjectsOwn reports whether a folder near the top of a project looks like part of its substance.
func isProjectsOwn(below string) bool {
	const deepest = 2
	return strings.Count(below, "/") <= deepest && !strings.ContainsAny(below, facts.Unknown+"$*.") && !leftover().MatchString(below)
}

func isDisposable(p string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(p), "/"), func(name string) bool { return slices.Contains(disposable, name) }) ||
		slices.ContainsFunc(disposablePaths, func(dir string) bool { return facts.Under(p, dir) }) ||
		slices.Contains(disposableTypes, path.Ext(p))
}
