package detect

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

// A hit is a finding before repeats are merged.
type hit struct {
	Finding
	// key names the thing found. Hits of one detector with one key are one finding
	// within a session or, if wide, across all of a home's sessions.
	key  string
	wide bool
	// variant, if set, gives the finding another id than its key alone would.
	variant     string
	label       string // tells it from the others of its Group, where the title is too long for that
	joined      bool   // it stands for several findings
	deed        string // see Occurrence
	subject     string // see StoredHit
	occurrences []Occurrence
	lacks       []MissingFile
	scripts     []model.Citation // that were judged for it
	Pending
}

// identify derives the finding's ID, and its subject, from the key.
func (h *hit) identify() {
	subject := strings.Join([]string{h.Detector, h.Home, h.key}, "\x00")
	identity := subject
	if !h.wide {
		identity += "\x00" + h.Agent + "\x00" + h.SessionID
	}
	h.ID = shortDigest(identity, 6)
	h.subject = shortDigest(subject+h.variant, 12)
	if h.variant != "" {
		h.vary(h.variant)
	}
}

// vary lengthens the finding's id by a digest of what sets it apart from the thing as it first was.
func (h *hit) vary(difference string) {
	first := output.FirstID(h.ID)
	h.ID, h.OtherIDs = first+shortDigest(difference, 6), []string{first}
}

func shortDigest(text string, size int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:size])
}

// identity is the same for the hits that make one finding. The ID alone is short enough to be forged.
func (h *hit) identity() string { return h.subject + h.ID }

// absorb makes h stand for both hits, in the words of the graver or else the earlier.
func (h *hit) absorb(other *hit) {
	if other.Severity > h.Severity || other.Severity == h.Severity && earlier(other.Time, h.Time) {
		*h, *other = *other, *h
		if len(other.occurrences) > len(h.occurrences) { // keep appending to the longer list
			h.occurrences, other.occurrences = other.occurrences, h.occurrences
		}
	}
	h.occurrences = append(h.occurrences, other.occurrences...)
	h.Grave = h.Grave || other.Grave
	if strings.HasPrefix(other.Title, "The agent ") && other.Severity == h.Severity && other.Outcome == model.OK && h.Outcome == model.OK {
		h.Also = appendNew(h.Also, append([]string{other.Title}, other.Also...))
	}
	h.WithdrawnIDs = append(h.WithdrawnIDs, other.WithdrawnIDs...)
	h.lacks = appendNew(h.lacks, other.lacks)
	h.Indicators, h.ActNow = appendNew(h.Indicators, other.Indicators), appendNew(h.ActNow, other.ActNow)
}

// appendNew keeps a list short enough to read, and to search by scanning.
func appendNew[T comparable](list, more []T) []T {
	const most = 200
	for _, item := range more {
		if len(list) < most && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// merge joins the hits on one thing. A record that a resumed session repeats
// stays with the finding that had it first.
func merge(hits []*hit) []*hit {
	var merged []*hit
	byIdentity, byRecord := map[string]*hit{}, map[[2]string]*hit{}
	for _, h := range hits {
		all := h.occurrences
		h.occurrences = nil
		for _, s := range all {
			if first := byRecord[[2]string{h.subject, s.Record}]; first != nil {
				first.occurrences = append(first.occurrences, s)
			} else {
				h.occurrences = append(h.occurrences, s)
			}
		}
		if len(h.occurrences) == 0 {
			continue
		}
		into := cmp.Or(byIdentity[h.identity()], h)
		for _, s := range h.occurrences {
			byRecord[[2]string{h.subject, s.Record}] = into
		}
		if into != h {
			into.absorb(h)
			continue
		}
		byIdentity[h.identity()], merged = h, append(merged, h)
	}
	for _, h := range merged {
		h.renameIfEscalated()
	}
	return merged
}

// renameIfEscalated gives a new id to a finding that has grown more severe since
// it was first seen, so that a suppression of what it was does not hide what it is.
func (h *hit) renameIfEscalated() {
	first, worst := h.occurrences[0], Low
	for _, o := range h.occurrences {
		if earlier(o.Time, first.Time) {
			first = o
		}
		worst = max(worst, o.Severity)
	}
	if first.Severity < worst && first.Severity < h.Severity {
		h.vary(h.ID + h.Severity.String())
	}
}

// finding counts the occurrences. The citations of the one that the text describes come first.
func (h *hit) finding() *Finding {
	f := h.Finding
	cited, records := map[model.Citation]bool{}, map[string]bool{}
	f.Citations = nil
	cite := func(cites []model.Citation) {
		for _, c := range cites {
			if !cited[c] {
				cited[c], f.Citations = true, append(f.Citations, c)
			}
		}
	}
	cite(h.Citations)
	for _, s := range h.occurrences {
		cite(s.Citations)
		if s.IsCall && !records[s.Record] {
			f.Calls = append(f.Calls, s.Record)
		}
		records[s.Record] = true
		if earlier(s.Time, f.Time) {
			f.Time = s.Time
		}
		if s.Time.After(f.LastTime) {
			f.LastTime = s.Time
		}
	}
	f.Count, f.Source = len(records), f.Citations[0].Path
	if sessions := h.sessions(); len(sessions) > 1 {
		f.Sessions = sessions
	}
	h.nameOthers(&f)
	f.Substance = substance(&f, h)
	return &f
}

// nameOthers keeps a later deed from hiding under the title of the first.
func (h *hit) nameOthers(f *Finding) {
	const listed = 8
	var others []string
	for _, title := range h.Also {
		if !strings.HasPrefix(f.Title, title) {
			others = append(others, strings.TrimPrefix(title, "The agent "))
		}
	}
	if len(others) == 0 {
		return
	}
	if f.Severity == High {
		f.Title += "; it also " + others[len(others)-1]
	}
	f.Detail = sentences(f.Detail, "It also "+strings.Join(others[max(len(others)-listed, 0):], "; ")+".")
}

// substance digests what an analyst would judge. A repeat of the same deed does not change it.
func substance(f *Finding, h *hit) string {
	var parts []string
	for _, o := range h.occurrences {
		if o.Deed != "" {
			parts = append(parts, o.Deed)
		}
	}
	parts = distinct(parts)
	for _, found := range f.Indicators {
		parts = append(parts, found.Value)
	}
	for _, script := range h.scripts {
		parts = append(parts, script.Digest)
	}
	slices.Sort(parts)
	return shortDigest(fmt.Sprintf("%s %s %q", f.ID, f.Severity, parts), 8)
}

// weigh sorts the findings and links those on one call, of which only the first weighs.
func weigh(findings []*Finding) {
	slices.SortFunc(findings, func(a, b *Finding) int {
		return cmp.Or(
			compareBools(a.Suppressed != "", b.Suppressed != ""),
			cmp.Compare(b.Severity, a.Severity),
			compareBools(a.Habit, b.Habit), // what is new for the machine comes first
			a.Time.Compare(b.Time),
			cmp.Compare(len(b.Chain), len(a.Chain)),
			cmp.Compare(a.Detector, b.Detector),
			cmp.Compare(a.ID, b.ID))
	})
	onCall := map[[2]string][]*Finding{}
	for _, f := range findings {
		if f.Suppressed != "" {
			continue
		}
		for _, id := range f.Calls {
			key := [2]string{f.Home, id}
			if len(onCall[key]) == 0 {
				f.Weight = f.Severity.Weight()
			}
			for _, other := range onCall[key][:min(len(onCall[key]), 20)] {
				f.Linked, other.Linked = appendNew(f.Linked, []string{other.ID}), appendNew(other.Linked, []string{f.ID})
			}
			onCall[key] = append(onCall[key], f)
		}
		if len(f.Calls) == 0 {
			f.Weight = f.Severity.Weight()
		}
	}
}

// place names a record that has no id by where it stands.
func place(c model.Citation) string { return c.Path + ":" + strconv.Itoa(c.Line) + c.Table + c.Row }

// distinct returns a list without its repeats, however long it is.
func distinct[T comparable](list []T) []T {
	if len(list) < 2 {
		return list
	}
	seen := make(map[T]bool, len(list))
	var kept []T
	for _, item := range list {
		if !seen[item] {
			seen[item], kept = true, append(kept, item)
		}
	}
	return kept
}

// compareBools puts false first.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
