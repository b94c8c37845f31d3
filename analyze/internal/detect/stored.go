package detect

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// A SessionResult is what the detectors found in one session. It is plain data,
// so that it can be stored between runs, and its text is already masked.
type SessionResult struct {
	Hits []StoredHit
	// PlainResults are the hashes of the tool results that were scanned and held
	// no marker. Nearly all results are such, and need no Tally.
	PlainResults []uint64
	Tallies      []Tally
	Gaps         []string
}

// A StoredHit is a finding of one session, before it is merged with those of others.
type StoredHit struct {
	Finding Finding
	// Subject is a digest of the detector, the home and the thing found.
	Subject     string
	Occurrences []Occurrence
	Missing     []MissingFile
	Pending     *Pending
}

// Pending is what a detector needs to complete a hit once the whole case has been read.
type Pending struct {
	Grave        bool     // habit does not make it less urgent
	Group        string   // a digest that the hits which are reported as one share
	Manner       string   // keeps it apart from a habit that is otherwise the same
	Also         []string // the titles of the hits that it absorbed, where they say something else
	Written      *Written
	HarmlessHook bool     // the hook's command does nothing outside the project
	WithdrawnIDs []string // of the messages that were taken out of the conversation
}

// An Occurrence is one time that a hit's subject was seen.
type Occurrence struct {
	Record    string // the same wherever the record is repeated
	IsCall    bool   // Record is the id of a tool call
	Deed      string // a digest of what that call ran, wrote and sent
	SessionID string
	Severity  Severity
	Time      time.Time
	Citations []model.Citation
}

// A Tally is what one record adds to the result, unless another session had the record first.
type Tally struct {
	Record   uint64
	Counters Counters
	Contact  *Contact
	Lead     *Lead
}

// A Contact lists the hosts that one call contacted and the files that it changed.
type Contact struct {
	Hosts, Files []string
	SessionID    string
	Time         time.Time
	Cite         model.Citation
}

// store masks a hit, and leaves out its key, which is raw evidence.
func (s *session) store(h *hit) StoredHit {
	stored := StoredHit{Finding: clone(h.Finding), Subject: h.subject, Occurrences: h.occurrences}
	stored.Finding.Techniques = nil // the detector has them
	s.maskFinding(&stored.Finding)
	for _, file := range h.lacks {
		stored.Missing = append(stored.Missing, MissingFile{file.Source, s.mask(file.Path)})
	}
	if h.Written != nil || h.HarmlessHook || h.WithdrawnIDs != nil || h.Grave || h.Group != "" || h.Manner != "" || h.Also != nil {
		stored.Pending = new(h.Pending)
		stored.Pending.Also = nil
		for _, title := range h.Also {
			stored.Pending.Also = append(stored.Pending.Also, s.mask(title))
		}
	}
	return stored
}

// restore returns a hit that can be merged without changing the stored one.
func (e *Engine) restore(stored StoredHit) *hit {
	h := &hit{
		Finding:     clone(stored.Finding),
		subject:     stored.Subject,
		occurrences: slices.Clip(stored.Occurrences),
		lacks:       slices.Clip(stored.Missing),
	}
	h.Techniques = e.named[h.Detector].Techniques
	if stored.Pending != nil {
		h.Pending = *stored.Pending
		h.WithdrawnIDs, h.Also = slices.Clip(h.WithdrawnIDs), slices.Clip(h.Also)
	}
	return h
}

// clone copies the parts of a finding that merging and masking change.
func clone(f Finding) Finding {
	f.Citations = slices.Clone(f.Citations)
	f.Indicators = slices.Clone(f.Indicators)
	f.ActNow = slices.Clone(f.ActNow)
	if f.Asked != nil {
		f.Asked = new(*f.Asked)
	}
	return f
}

// SessionKey digests all that a SessionResult depends on, apart from the session,
// the files that were looked up for it and the version of Locard.
func (e *Engine) SessionKey() string {
	lines := []string{fmt.Sprintf("rules %s, unmasked %t", e.rulesDigest, e.off)}
	for text, declarations := range e.declared {
		for _, d := range declarations {
			lines = append(lines, fmt.Sprintf("hook %q %q %t", text, d.Source, d.Scope == model.ScopeManaged))
		}
	}
	for _, f := range e.host.SettingsFiles {
		lines = append(lines, fmt.Sprintf("settings %q %q %q %q %q %t",
			f.Cite.Path, f.Agent, f.Source, f.Scope, f.Project, f.Parsed))
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(slices.Compact(lines), "\n")))
	return hex.EncodeToString(sum[:])
}
