package fleet

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle"
)

// A tip is a case's newest acquisition. Its digest commits to all those before it.
type tip struct {
	Sequence int           `json:"sequence"`
	Digest   digest.Digest `json:"digest"`
	Time     time.Time     `json:"time"`
}

// A chain is enough of a case's events to compare two copies that no one shard has read.
type chain struct {
	// Marks stand for the events from number First on.
	First int    `json:"first"`
	Marks []byte `json:"marks"`
	Tip   tip    `json:"tip"`
	// Newest is the date of the last receipt, of any kind.
	Newest time.Time `json:"newest"`
}

// markSize keeps a year of events to tens of kilobytes. To pass one event off
// as a given other would take 2^64 signed attempts.
const markSize = 8

func mark(event digest.Digest) []byte {
	sum := sha256.Sum256([]byte(event))
	return sum[:markSize]
}

// chainOf needs a case whose events are all intact.
func chainOf(c *bundle.Case) *chain {
	ch := &chain{First: c.Events[0].Sequence}
	if before := c.Events[0].Receipt.Previous; before != "" { // the earlier volumes are not at hand
		ch.First, ch.Marks = ch.First-1, mark(before)
	}
	for _, event := range c.Events {
		ch.Marks, ch.Newest = append(ch.Marks, mark(event.Digest)...), event.Receipt.Ended.UTC()
		if event.Receipt.Kind == bundle.EventAcquire {
			ch.Tip = tip{event.Sequence, event.Digest, ch.Newest}
		}
	}
	return ch
}

func (c *chain) holds(t tip) bool {
	at := t.Sequence - c.First
	return at >= 0 && at < len(c.Marks)/markSize && bytes.HasPrefix(c.Marks[at*markSize:], mark(t.Digest))
}

// forks reports whether each chain has an acquisition that the other lacks. An analyst's
// branch never does. Copies with no volume in common cannot be compared.
func (c *chain) forks(other *chain) bool {
	return !c.holds(other.Tip) && !other.holds(c.Tip) && c.Tip.Sequence >= other.First && other.Tip.Sequence >= c.First
}

// A baseline is what a case was last seen to hold. It is kept from run to run until a
// case extends it, so neither an alarm nor an absence is forgotten by waiting a day.
type baseline struct {
	Name    string `json:"name"`
	CaseID  string `json:"case_id"`
	Subject string `json:"subject"`
	Tip     tip    `json:"tip"`
}

// A comparison is what a survey shows beside the run before it.
type comparison struct {
	alarms []Alarm
	gone   []Gone
	// next is what the run after it compares with.
	next []baseline
}

func (s *survey) compare() (c comparison) {
	named, copies := map[string]*record{}, map[string][]*record{}
	for _, r := range s.Records {
		named[r.Name] = r
		if r.Chain != nil {
			copies[r.CaseID] = append(copies[r.CaseID], r)
		}
	}
	open := map[string]bool{}
	for _, b := range s.Earlier {
		now := named[b.Name]
		if tag := strings.LastIndex(b.Name, ":"); now == nil && tag > 0 {
			// A case is not gone because its repository could not be listed.
			if source := named[b.Name[:tag]]; source != nil && source.Chain == nil {
				now = source
			}
		}
		if !c.settle(b, now, copies[b.CaseID], s.Shard.partial()) {
			open[b.Name] = true
			c.next = append(c.next, b)
		}
	}
	for _, r := range s.Records {
		if r.Chain != nil && !open[r.Name] {
			c.next = append(c.next, baseline{r.Name, r.CaseID, r.Subject, r.Chain.Tip})
		}
	}
	return c
}

// settle reports whether the acquisitions of a baseline are still there, and records why not.
// Now is the case that has its name, if any, and copies are those that have its case id.
func (c *comparison) settle(b baseline, now *record, copies []*record, partial bool) bool {
	held := slices.ContainsFunc(copies, func(r *record) bool { return r.Chain.holds(b.Tip) })
	alarm := func(kind string, r *record, format string, args ...any) {
		c.alarms = append(c.alarms, Alarm{Kind: kind, Cases: []string{r.Name}, CaseID: b.CaseID, Reason: fmt.Sprintf(format, args...)})
	}
	seen := fmt.Sprintf("acquisition %d (%s)", b.Tip.Sequence, b.Tip.Digest)
	switch {
	case now == nil && held:
		return true
	case now == nil && partial: // another shard may have it
	case now == nil && len(copies) > 0:
		alarm("not_extended", copies[0], "%s is gone, and no other copy holds its %s", b.Name, seen)
	case now == nil:
		c.gone = append(c.gone, Gone{b.Name, b.Subject, b.CaseID, b.Tip.Time})
	case now.Chain == nil: // it is listed as a failure
	case now.CaseID != b.CaseID:
		alarm("replaced", now, "it held case %s up to %s, and now holds another case, %s", b.CaseID, seen, now.CaseID)
	case now.Chain.holds(b.Tip), now.Branch != "" && held:
		return true
	case now.Branch != "" && partial: // another shard may have the main line
	case now.Chain.Tip.Sequence < b.Tip.Sequence:
		alarm("not_extended", now, "it held %s, and now ends at acquisition %d: it was rolled back", seen, now.Chain.Tip.Sequence)
	case b.Tip.Sequence < now.Chain.First:
		alarm("not_extended", now, "it held %s, and the volume with that event is gone", seen)
	default:
		alarm("not_extended", now, "it held %s, and now has another event in its place: its history was rewritten", seen)
	}
	return false
}

// findFork returns an alarm if two of one host's copies fork.
func findFork(copies []*record) (alarms []Alarm) {
	for i, a := range copies {
		for _, b := range copies[i+1:] {
			if a.Chain != nil && b.Chain != nil && a.Chain.forks(b.Chain) {
				return []Alarm{{Kind: "fork", Cases: []string{a.Name, b.Name}, CaseID: a.CaseID, Reason: "these copies of one case each have " +
					"an acquisition that the other lacks: it was rolled back or copied, or another machine writes in its name"}}
			}
		}
	}
	return nil
}
