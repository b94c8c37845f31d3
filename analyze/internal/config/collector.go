// Package config turns configuration files into components. It has what agents
// share: the formats, the shapes of hooks and MCP servers, instruction files,
// plugins, and the joining of a file's versions.
package config

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A Rule says how to read the files whose File.Rel, in lower case, matches Pattern.
// Read is called with each version, the newest first.
type Rule struct {
	Pattern string
	Read    func(*Doc)
}

// A Collector fills a Host.
type Collector struct {
	*model.Host
	// Reader reads files of records, and holds every gap.
	Reader *transcript.Reader

	seen       map[string]*model.Declared
	texts      map[uint64]*model.File // the version that gave each prompt or memory
	taken      map[*model.File]bool
	folders    map[string]*model.Plugin // by the folder's name in the case
	switches   map[[3]string]bool       // whether a source's agent has a plugin enabled
	disabled   map[[3]string]bool       // the project servers that a source's user has turned down
	unreadable map[[2]string]bool       // the sources and agents whose list of marketplaces is not known
	projects   map[[2]string]*model.File
	imports    []imported
}

// NewCollector returns a Collector that fills host.
func NewCollector(host *model.Host) *Collector {
	return &Collector{
		Host: host, Reader: &transcript.Reader{Files: host.Files},
		seen: map[string]*model.Declared{}, texts: map[uint64]*model.File{}, taken: map[*model.File]bool{},
		folders: map[string]*model.Plugin{}, switches: map[[3]string]bool{}, disabled: map[[3]string]bool{},
		unreadable: map[[2]string]bool{}, projects: map[[2]string]*model.File{},
	}
}

// Apply reads f by the first rule that matches, unless it has been read already.
func (c *Collector) Apply(f *model.File, rules []Rule) {
	c.apply(f, f.Rel, nil, rules)
}

func (c *Collector) apply(f *model.File, rel string, plugin *model.Plugin, rules []Rule) {
	rel = strings.ToLower(rel)
	for _, rule := range rules {
		if !c.taken[f] && doublestar.MatchUnvalidated(rule.Pattern, rel) {
			c.read(f, rel, plugin, rule.Read)
		}
	}
}

func (c *Collector) read(f *model.File, rel string, plugin *model.Plugin, read func(*Doc)) {
	c.taken[f] = true
	for version := f; version != nil; version = version.Earlier {
		d := &Doc{Collector: c, File: version, rel: rel, lines: new([]int), Declared: declare(version)}
		if plugin != nil {
			d.Declared.Agent = plugin.Agent
			d.Declared.Scope = model.ScopePlugin
			d.Declared.Plugin = plugin
		}
		if d.Declared.Project != "" {
			c.projects[[2]string{f.Source, d.Declared.Project}] = f
		}
		c.Reader.Agent = f.Agent
		read(d)
	}
}

func declare(f *model.File) model.Declared {
	d := model.Declared{
		Agent: f.Agent, Source: f.Source, Scope: f.Scope, Project: f.Project, Cite: f.Cite(), Sight: f.Sight, Modified: f.Modified,
	}
	if d.Scope == model.ScopeProject && strings.Contains(path.Base(f.Path), ".local.") {
		d.Scope = model.ScopeLocal
	}
	return d
}
