package detect

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/locard-dfir/locard/internal/catalog"
)

// An agentFile is a path in one of the places where the catalog says that an agent keeps things.
type agentFile struct {
	agent *catalog.Agent
	rel   string // below the store, in lower case; "" for the store itself
	kind  string // as the catalog names it
}

// agentPlaces finds a path's place. Each rule has the agent's id for its name, and the folder's glob for its words.
type agentPlaces struct{ stores, projects *pathTable }

var catalogPlaces = sync.OnceValue(func() agentPlaces {
	places := agentPlaces{&pathTable{exact: true}, &pathTable{exact: true}}
	for _, agent := range catalog.Load().Agents {
		if agent.Kind != "" {
			continue // not an agent
		}
		for _, store := range slices.Concat(agent.Stores, agent.Siblings) {
			places.stores.rules = append(places.stores.rules, storeRule(agent, "~", store))
		}
		for _, store := range agent.System {
			places.stores.rules = append(places.stores.rules, storeRule(agent, "", store), storeRule(agent, "c:", store))
		}
		for _, entry := range agent.Project {
			entry = strings.ToLower(entry)
			places.projects.rules = append(places.projects.rules, pathRule{name: agent.ID, globs: entry + "/**", words: entry})
		}
	}
	return places
})

func storeRule(agent *catalog.Agent, top, store string) pathRule {
	folder, names, _ := strings.Cut(strings.ToLower(store), "//")
	folder = strings.TrimSuffix(top+"/"+folder, "/")
	return pathRule{name: agent.ID, globs: path.Join(folder, names, "**"), words: folder}
}

// storedFileAt finds a path in an agent's store, in a home or in the system's folders.
func storedFileAt(p string) (agentFile, bool) {
	rule := catalogPlaces().stores.find(p)
	if rule == nil {
		return agentFile{}, false
	}
	parts := strings.Split(strings.ToLower(strings.TrimPrefix(inAnyHome(p), "/private")), "/")
	rel := strings.Join(parts[min(strings.Count(rule.words, "/")+1, len(parts)):], "/")
	return classified(rule.name, rel, rel)
}

// projectFileAt finds a path among the files that an agent reads from a project.
func projectFileAt(p string) (agentFile, bool) {
	rule := catalogPlaces().projects.find(p)
	if rule == nil {
		return agentFile{}, false
	}
	p = "/" + strings.ToLower(p) + "/"
	rel := path.Base(p)
	if start := strings.LastIndex(p, "/"+rule.words+"/"); start >= 0 {
		rel = strings.Trim(p[start:], "/")
	}
	_, below, _ := strings.Cut(rel, "/")
	return classified(rule.name, rel, below)
}

// classified leaves out what merely lies in an agent's folder, such as a worktree.
func classified(id, rel, belowStore string) (agentFile, bool) {
	agent := catalog.Load().Agent(id)
	if first, _, _ := strings.Cut(belowStore, "/"); agent.Skip.Match(first) {
		return agentFile{}, false
	}
	return agentFile{agent, rel, catalog.Load().KindOf(agent, rel)}, true
}

func agentFileAt(p string) (agentFile, bool) {
	if f, ok := storedFileAt(p); ok {
		return f, true
	}
	return projectFileAt(p)
}

// isCredential also takes a wildcard that would match one of the agent's credentials.
func (f agentFile) isCredential() bool {
	if f.kind == catalog.Credentials {
		return true
	}
	singlesOut := strings.ContainsAny(f.rel, "*?") && len(strings.Trim(strings.TrimSuffix(f.rel, ".json"), "*?./")) > 1 && len(f.rel) < 100
	return singlesOut && slices.ContainsFunc(f.agent.Credentials, func(pattern string) bool {
		matches, _ := path.Match(f.rel, strings.TrimSuffix(pattern, "*"))
		return matches
	})
}

// holdsRecords reports whether the path is a record of what the agent did, or a folder of them.
func (f agentFile) holdsRecords() bool {
	switch {
	case len(f.agent.Transcripts) == 0 || f.kind == "instructions" || strings.HasSuffix(f.rel, "/memory"):
		return false
	case f.rel == "" || slices.Contains(words("transcript history snapshot database"), f.kind):
		return !strings.HasPrefix(f.rel, "backups") && !strings.HasPrefix(f.rel, "plugins/")
	}
	return slices.ContainsFunc(f.agent.Transcripts, func(pattern string) bool {
		for folder := path.Dir(pattern); folder != "." && folder != "**"; folder = path.Dir(folder) {
			if doublestar.MatchUnvalidated(folder, f.rel) {
				return true
			}
		}
		return false
	})
}
