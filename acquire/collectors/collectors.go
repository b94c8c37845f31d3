// Package collectors writes, from the catalog, the definitions with which Velociraptor and KAPE collect
// the agents' files. What they collect is then given to acquisition as a root.
//
// Neither tool follows what the files name, so they miss a moved store, a script that a hook runs from
// outside an agent's folder, and a project outside the homes.
package collectors

import (
	"regexp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/internal/catalog"
)

// place is a file or folder to collect, as a pattern whose only wildcard is *.
type place struct {
	agent   *catalog.Agent
	pattern string
	// isStore is set if it can only be a folder.
	isStore bool
}

// places returns what one field of the catalog lists for all the agents, each pattern once.
func places(field func(*catalog.Agent) []string, areStores bool) (all []place) {
	seen := map[string]bool{}
	for _, agent := range catalog.Load().Agents {
		for _, written := range field(agent) {
			pattern := strings.TrimPrefix(strings.Replace(written, "//", "/", 1), "/")
			if !seen[pattern] {
				all = append(all, place{agent, pattern, areStores && pattern == written})
			}
			seen[pattern] = true
		}
	}
	return all
}

func inHomes() []place {
	return places(func(a *catalog.Agent) []string { return slices.Concat(a.Stores, a.Siblings) }, true)
}

func inSystem() []place   { return places(func(a *catalog.Agent) []string { return a.System }, true) }
func inProjects() []place { return places(func(a *catalog.Agent) []string { return a.Project }, false) }

var wildcards = strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`)

// anyOf returns a regular expression for the paths that match one of the patterns.
func anyOf(patterns []string) string {
	choices := make([]string, len(patterns))
	for i, pattern := range patterns {
		choices[i] = wildcards.Replace(regexp.QuoteMeta(pattern))
	}
	slices.Sort(choices)
	return "(" + strings.Join(slices.Compact(choices), "|") + ")"
}

func patternsOf(places []place) []string {
	patterns := make([]string, len(places))
	for i, p := range places {
		patterns[i] = p.pattern
	}
	return patterns
}
