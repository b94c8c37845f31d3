package agents

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/internal/catalog"
)

// unreadStores returns a gap for each file that may hold sessions, among those that no parser took.
func unreadStores(files []*model.File) (gaps []model.Gap) {
	for _, f := range files {
		agent := catalog.Load().Agent(f.Agent)
		if agent == nil || f.Size == 0 || !agent.MayHoldSessions(inStore(f)) {
			continue
		}
		reason := "it may hold sessions of " + agent.Name + ", which Locard collects and cannot parse"
		if agent.Parsed {
			reason = "it may hold sessions of " + agent.Name + " in a form that Locard cannot parse"
		}
		gaps = append(gaps, model.Gap{Kind: model.GapStore, Agent: f.Agent, Reason: reason, Cite: f.Cite()})
	}
	return gaps
}

// inStore returns a file's path as the catalog's patterns take it. In a project, the agent's folder there is the store.
func inStore(f *model.File) string {
	if _, below, isBelow := strings.Cut(f.Rel, "/"); isBelow && f.Scope == model.ScopeProject {
		return below
	}
	return f.Rel
}

// HoldsLogins reports whether a file may hold its agent's login tokens beside the evidence.
// In a database they may lie in any of its bytes, and not only in the rows that IsLoginRow names.
func HoldsLogins(f *model.File) bool {
	agent := catalog.Load().Agent(f.Agent)
	return agent != nil && agent.Mixed.Match(inStore(f))
}

// IsLoginRow reports whether a row is one in which a client keeps a login token. No output may show its values.
func IsLoginRow(row database.Row) bool {
	return catalog.Load().IsLogin(row.Cite.Table, row.Values["key"])
}
