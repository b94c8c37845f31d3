package reread

import (
	"maps"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// Texts are those of one session's records, uncut, by the records' keys.
type Texts map[uint64]RecordTexts

// RecordTexts are the fields of an output.Record that an analysis cuts.
type RecordTexts struct{ Input, Result, Stderr string }

// Texts reads sessions whole. The keys of their records depend on hashKey.
func (r *Reader) Texts(sessions map[output.SessionKey][]timeline.Origin, hashKey transcript.HashKey) (map[output.SessionKey]Texts, error) {
	texts := map[output.SessionKey]Texts{}
	var all []timeline.Origin
	for session, origins := range sessions {
		texts[session] = Texts{}
		all = append(all, origins...)
	}
	r.parser.Key = hashKey
	r.parseOrigins(all, func(s *model.Session) {
		if wanted := texts[r.keyOf(s)]; wanted != nil {
			wanted.add(s, r.describer(s))
		}
	})
	return texts, r.Err()
}

// LearnSecrets reads some transcripts, and from then on masks their secrets in every session. It returns what knows them.
func (r *Reader) LearnSecrets(origins []timeline.Origin) (*safetext.Masker, error) {
	var maskers []*safetext.Masker
	r.parseOrigins(origins, func(s *model.Session) { maskers = append(maskers, detect.MaskerOf(s)) })
	r.Known = r.Known.WithTelling(maskers...)
	return r.Known, r.Err()
}

// parseOrigins gives the versions in the order that the analysis did, since of two records with one key the first is shown.
func (r *Reader) parseOrigins(origins []timeline.Origin, take func(*model.Session)) {
	units := map[uint64]bool{}
	versions := map[timeline.Origin]bool{}
	parts := map[[32]byte]bool{}
	for _, origin := range origins {
		units[origin.Unit] = true
		versions[timeline.Origin{Unit: origin.Unit, Earlier: origin.Earlier}] = true
		parts[origin.Part] = true
	}
	r.parser.ReadPart = func(digest [32]byte, read func()) {
		if parts[digest] {
			delete(parts, digest) // an earlier version of the database may have it too
			read()
		}
	}
	defer func() { r.parser.ReadPart = nil }()

	var wanted []*transcript.Unit
	for _, hash := range slices.Sorted(maps.Keys(units)) {
		wanted = append(wanted, r.whole.unitsNamed[hash]...)
	}
	slices.SortStableFunc(wanted, func(x, y *transcript.Unit) int { return strings.Compare(x.Files[0].Name, y.Files[0].Name) })
	for _, unit := range wanted {
		if versions[timeline.Origin{Unit: UnitHash(*unit)}] {
			r.parse(unit, unit.Files, take)
		}
	}
	for _, unit := range wanted {
		for _, f := range unit.Files {
			for earlier := f.Earlier; earlier != nil; earlier = earlier.Earlier {
				if versions[timeline.Origin{Unit: UnitHash(*unit), Earlier: earlier.Digest}] {
					r.parse(unit, []*model.File{earlier}, take)
				}
			}
		}
	}
}

// keyOf returns a session's key as a result has it.
func (r *Reader) keyOf(s *model.Session) output.SessionKey {
	if !r.redact {
		return output.SessionKey{Home: s.Source, Agent: s.Agent, ID: s.ID}
	}
	return output.SessionKey{Home: safetext.Mask(s.Source), Agent: s.Agent, ID: safetext.Mask(s.ID)}
}

func (t Texts) add(s *model.Session, describer *timeline.Describer) {
	for _, e := range s.Events {
		key := timeline.KeyOf(s, e)
		if _, known := t[key]; known || !timeline.HasRecord(e) {
			continue
		}
		record := describer.Event(s, e)
		t[key] = RecordTexts{record.Input, record.Result, record.Stderr}
	}
}
