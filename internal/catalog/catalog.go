// Package catalog says where agents keep things. The facts are in catalog.toml.
package catalog

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
)

//go:embed catalog.toml
var source string

// Kinds that acquisition itself acts on. The catalog names the rest.
const (
	Transcript  = "transcript"
	Credentials = "credentials"
	Startup     = "startup"
	Script      = "script"
	Other       = "other"
)

// Catalog is the parsed catalog.
type Catalog struct {
	Places     map[string][]string
	Everywhere struct {
		Skip, Credentials Patterns
		ImportedSecrets   Patterns `toml:"imported_secrets"`
		Plugin            []string
		ProjectLists      Patterns `toml:"project_lists"`
		// Logins maps a table to words, one of which is in the key of each row that holds a token. With no words, every row does.
		Logins map[string][]string
		// Variables maps an XDG variable to the folder of a home that it moves.
		Variables map[string]string
	}
	Kinds []struct {
		Name  string
		Match Patterns
	} `toml:"kind"`
	Agents []*Agent `toml:"agent"`
}

// Agent is where one agent keeps things.
type Agent struct {
	ID, Name string
	// Checked says what the parser of the agent's transcripts was held against. It is "" if there is none.
	Checked string
	// Parsed says that analysis reads the agent's transcripts.
	Parsed bool `toml:"-"`
	// Common says that so many homes have the agent that acquisition notes its absence by name.
	Common bool
	// RetentionDays is how long the client keeps transcripts unless told otherwise; 0 is for ever.
	RetentionDays int `toml:"retention_days"`
	// Kind, if set, is that of all the agent's files.
	Kind string
	// Stores lie in a home and System in the system's root. Each is a folder, or
	// a folder, "//" and the names to take from it.
	Stores, System []string
	// A sibling is a store if it holds one of the markers.
	Siblings       []string
	SiblingMarkers []string `toml:"sibling_markers"`
	// Variables maps a variable to the store's path below the variable's value.
	Variables map[string]string
	Project   []string
	// These match paths below a store.
	Transcripts, Credentials, Mixed, Skip Patterns
	// SideFiles lie among the transcripts, and hold no session that those lack.
	SideFiles Patterns `toml:"side_files"`
}

// Load returns the catalog. It is part of the program, so a fault in it is a panic.
var Load = sync.OnceValue(func() *Catalog {
	c := new(Catalog)
	if err := toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(c); err != nil {
		panic("catalog.toml: " + err.Error())
	}
	c.Everywhere.Plugin = c.expand(c.Everywhere.Plugin...)
	lists := []*Patterns{&c.Everywhere.Skip, &c.Everywhere.Credentials, &c.Everywhere.ImportedSecrets, &c.Everywhere.ProjectLists}
	for i := range c.Kinds {
		lists = append(lists, &c.Kinds[i].Match)
	}
	for _, agent := range c.Agents {
		agent.Stores = c.expand(agent.Stores...)
		agent.System = c.expand(agent.System...)
		agent.Siblings = c.expand(agent.Siblings...)
		agent.Project = c.expand(agent.Project...)
		lists = append(lists, &agent.Transcripts, &agent.Credentials, &agent.Mixed, &agent.Skip, &agent.SideFiles)
		agent.Parsed = agent.Checked != ""
	}
	for _, list := range lists {
		*list = c.expand(*list...)
		for i, pattern := range *list {
			(*list)[i] = strings.ToLower(pattern)
		}
	}
	return c
})

// expand spells out the places and braces in patterns, leaving only wildcards.
func (c *Catalog) expand(patterns ...string) (plain []string) {
	for _, pattern := range patterns {
		var before, after string
		var choices []string
		if name, rest, _ := strings.Cut(pattern, "/"); strings.HasPrefix(name, "$") {
			choices, after = c.Places[name[1:]], "/"+rest
		} else if end := strings.IndexByte(pattern, '}'); end >= 0 {
			start := strings.LastIndexByte(pattern[:end], '{')
			before, choices, after = pattern[:start], strings.Split(pattern[start+1:end], ","), pattern[end+1:]
		} else {
			plain = append(plain, pattern)
		}
		for _, choice := range choices {
			plain = append(plain, c.expand(before+choice+after)...)
		}
	}
	return plain
}

// Agent returns the agent with this ID, or nil.
func (c *Catalog) Agent(id string) *Agent {
	if i := slices.IndexFunc(c.Agents, func(a *Agent) bool { return a.ID == id }); i >= 0 {
		return c.Agents[i]
	}
	return nil
}

// RetentionDays returns how long an agent keeps transcripts unless told otherwise; 0 is for ever.
func (c *Catalog) RetentionDays(id string) int {
	if agent := c.Agent(id); agent != nil {
		return agent.RetentionDays
	}
	return 0
}

// MayHoldSessions reports whether a path below one of the agent's stores is one where it keeps sessions.
func (a *Agent) MayHoldSessions(rel string) bool {
	return a.Transcripts.Match(rel) && !a.SideFiles.Match(rel) && !neverSessions.Match(rel)
}

// neverSessions are what systems and databases leave in any folder. A database's log is read with the database.
var neverSessions = Patterns{"**/.ds_store", "**/thumbs.db", "**/desktop.ini", "**/*.lock", "**/*-shm", "**/*-wal", "**/*-journal"}

// IsLogin reports whether the row of a table with this key is one in which some client keeps a login token.
func (c *Catalog) IsLogin(table, key string) bool {
	words, listed := c.Everywhere.Logins[strings.ToLower(table)]
	key = strings.ToLower(key)
	return listed && (len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(key, word) }))
}

// IsStoreOfAnother reports whether a different agent has a store with exactly this path.
func (c *Catalog) IsStoreOfAnother(agent *Agent, path string) bool {
	return slices.ContainsFunc(c.Agents, func(other *Agent) bool { return other != agent && slices.Contains(other.Stores, path) })
}

// Variables returns every variable that moves a store, sorted.
func (c *Catalog) Variables() []string {
	names := slices.Collect(maps.Keys(c.Everywhere.Variables))
	for _, agent := range c.Agents {
		names = slices.AppendSeq(names, maps.Keys(agent.Variables))
	}
	slices.Sort(names)
	return names
}

// KindOf classifies a path below one of the agent's stores.
func (c *Catalog) KindOf(agent *Agent, rel string) string {
	switch {
	case agent.Credentials.Match(rel):
		return Credentials
	case agent.Kind != "":
		return agent.Kind
	case agent.Transcripts.Match(rel):
		return Transcript
	}
	for _, kind := range c.Kinds {
		if kind.Match.Match(rel) {
			return kind.Name
		}
	}
	return Other
}

// Patterns are lower-case globs over slash-separated paths. Their only wildcards are * and, for any folders, **.
type Patterns []string

// Match reports whether any pattern matches the path, in any letter case.
func (p Patterns) Match(path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc(p, func(pattern string) bool {
		// Every file meets every pattern, so its plain ends turn most away first.
		head, tail := strings.IndexByte(pattern, '*'), strings.LastIndexByte(pattern, '*')
		if head < 0 {
			return pattern == path
		}
		if !strings.HasPrefix(path, strings.TrimSuffix(pattern[:head], "/")) || !strings.HasSuffix(path, strings.TrimPrefix(pattern[tail+1:], "/")) {
			return false
		}
		return doublestar.MatchUnvalidated(pattern, path)
	})
}
