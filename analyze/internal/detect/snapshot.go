package detect

import (
	"slices"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

// eachSnapshot calls visit with each shell snapshot, read once for all detectors.
func (h *host) eachSnapshot(visit func(snapshot facts.Snapshot, at func(offset int) *model.Declared)) {
	for _, s := range h.Snapshots {
		read := h.snapshots[s.File.Digest]
		if read == nil {
			read = &readSnapshot{cites: map[int]model.Citation{}}
			text, _ := h.text(s.File)
			read.Snapshot = facts.ReadSnapshot(text, func(name string) bool { return slices.Contains(realPrograms, name) })
			for _, d := range slices.Concat(read.Definitions, read.Paths) {
				read.cites[d.Offset] = s.File.CiteAt(text, d.Offset)
			}
			if h.snapshots[s.File.Digest] = read; read.Unparsed {
				h.gaps["Part of "+s.File.Name+" does not parse as shell, and was matched as text."] = true
			}
		}
		visit(read.Snapshot, func(offset int) *model.Declared {
			cite := read.cites[offset]
			cite.Path = s.File.Name
			return &model.Declared{Agent: s.Agent, Source: s.File.Source, Scope: model.ScopeUser, Cite: cite, Sight: s.File.Sight, Modified: s.Time}
		})
	}
}

type readSnapshot struct {
	facts.Snapshot
	cites map[int]model.Citation
}

// reportInSnapshot merges one thing across snapshots, of which every session writes its own.
func (h *host) reportInSnapshot(d *model.Declared, found *hit) {
	if found.Severity > Low {
		found.Since = h.since(d)
		found.Detail = sentences(found.Detail, sinceSentence(found.Since))
	}
	h.report(artifact{d.Agent, d.Source, d.Cite, d.Modified}, found)
}
