package files

import (
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/agents/claude"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/analyze/output"
)

// A namedBackup is a transcript's word on which file a client's backup is of.
type namedBackup struct {
	place   place
	session string
	name    string // "" if only the hash of its path is known
	hash    string
	time    time.Time
}

func (g *gathered) nameBackups(s *model.Session, backups []transcript.Backup) {
	for _, b := range backups {
		at := placeOf(s.Source, s.Home, facts.Resolve(s.Home, "", b.Path))
		if g.target.matches(at) {
			named := namedBackup{place: at, session: strings.Clone(s.ID), name: strings.Clone(b.Name), hash: claude.PathHash(b.Path), time: b.Time}
			g.backups = append(g.backups, named)
		}
	}
}

// addBackups adds a step for each backup that is of the target. One whose transcript is gone is found by the hash of its path.
func (g *gathered) addBackups(versions []*model.FileVersion) {
	type version struct{ source, session, name string }
	byName, byHash := map[version]namedBackup{}, map[version]place{}
	for _, b := range g.backups {
		if name := (version{b.place.source, b.session, b.name}); byName[name].time.IsZero() {
			byName[name] = b
		}
		byHash[version{source: b.place.source, name: b.hash}] = b.place
	}
	for _, v := range versions {
		if at := g.targetIn(v.File.Source); claude.PathHash(at.asSpelt()) == v.Hash {
			byHash[version{source: at.source, name: v.Hash}] = at
		}
	}
	// A resumed session copies the backups of the one before it.
	type copied struct {
		digest string
		time   time.Time
		of     key
	}
	added := map[copied]bool{}
	for _, v := range versions {
		backup, isNamed := byName[version{v.File.Source, v.SessionID, path.Base(v.File.Path)}]
		if !isNamed {
			backup.place, isNamed = byHash[version{source: v.File.Source, name: v.Hash}]
			if !isNamed {
				continue
			}
		}
		at := cmp.Or(backup.time, v.File.Modified)
		if id := (copied{v.File.Digest, at, backup.place.key()}); !added[id] {
			added[id] = true
			g.addCopy(Change{Kind: Backup, Time: at, Agent: v.Agent, SessionID: v.SessionID}, backup.place, v.File)
		}
	}
}

// targetIn returns the place that the target names, if it is taken as one file of a source.
func (g *gathered) targetIn(source string) place {
	home := cmp.Or(g.homes[source], facts.HomeOf(string(g.target)))
	return placeOf(source, home, facts.Resolve(home, "", string(g.target)))
}

// asSpelt returns the path as a client on the host writes it.
func (p place) asSpelt() string {
	if p.onWindows() {
		return strings.ReplaceAll(p.absolute(), "/", `\`)
	}
	return p.absolute()
}

// addStored adds each version that the case has of the target itself, and of the files that have steps.
func (g *gathered) addStored(set *evidence.Set) {
	var places []place
	for _, s := range g.steps {
		if g.target.matches(s.place) {
			places = append(places, s.place)
		}
	}
	if facts.Anchored(string(g.target)) {
		for _, source := range set.View.Sources {
			places = append(places, g.targetIn(source.ID))
		}
	}
	added := map[*model.File]bool{}
	for _, at := range places {
		for f := set.Find(at.source, at.asSpelt()); f != nil && !added[f]; f = f.Earlier {
			added[f] = true
			g.addCopy(Change{Kind: Stored, Time: f.Sight.First.Time}, at, f)
			if f.Sight.Last.Time.Sub(f.Sight.First.Time) >= time.Second { // it was still the same then
				g.addCopy(Change{Kind: Stored, Time: f.Sight.Last.Time}, at, f)
			}
		}
	}
}

func (g *gathered) addCopy(change Change, at place, f *model.File) {
	change.Cite = f.Cite()
	if f.Size > maxFile {
		g.gaps = append(g.gaps, output.Gap{Kind: model.GapLimit, Reason: errTooLarge.Error(), Cite: f.Cite()})
		return
	}
	content, err := f.Bytes()
	if err != nil {
		g.gaps = append(g.gaps, output.Gap{Kind: model.GapDamaged, Reason: err.Error(), Cite: f.Cite()})
		return
	}
	g.steps = append(g.steps, &step{Change: change, place: at, order: change.Time, found: new(string(content)), isBytes: true})
}
