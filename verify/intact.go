package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/bundle"
)

// Intact claims that every blob, file digest, link of the chain and signature holds.
type Intact struct {
	Claim
	bundle.Checked
	Faults []bundle.Fault `json:"faults,omitempty"`
	// GoodThrough is the last event up to which nothing is damaged, or 0.
	GoodThrough int `json:"good_through_event"`
}

func checkIntact(c *bundle.Case, checked bundle.Checked) Intact {
	intact := Intact{Checked: checked, Faults: c.Faults()}
	damaged := map[int]bool{}
	for _, fault := range intact.Faults {
		damaged[fault.Event] = true
	}
	for _, event := range c.Events {
		if event.Receipt == nil || damaged[event.Sequence] {
			break
		}
		intact.GoodThrough = event.Sequence
	}
	unknown := slices.IndexFunc(c.Events, func(e *bundle.Event) bool { return e.Unknown != nil })
	switch {
	case len(intact.Faults) > 0:
		intact.Claim = Claim{No, english.Plural(len(intact.Faults), "fault", "") + "; " + stillGood(c, intact)}
	case unknown >= 0:
		intact.Claim = Claim{NotChecked, c.Events[unknown].Unknown.Error()}
	case len(checked.Sealed) > 0:
		intact.Claim = Claim{NotChecked, fmt.Sprintf("stored bytes intact; content not checked: %s encrypted, and no identity given opens it",
			english.Plural(len(checked.Sealed), "event", ""))}
	default:
		intact.Claim = Claim{Yes, fmt.Sprintf("every digest, link and signature holds in %s, %s and %s",
			english.Plural(len(c.Events), "event", ""), english.Plural(checked.Blobs, "blob", ""), english.Plural(checked.Files, "file version", ""))}
	}
	return intact
}

func stillGood(c *bundle.Case, intact Intact) string {
	var good []string
	if intact.GoodThrough > 0 {
		good = append(good, span(c.Events[0].Sequence, intact.GoodThrough))
	}
	if intact.Good > 0 {
		good = append(good, fmt.Sprintf("%d of the %s that readable inventories list",
			intact.Good, english.Plural(intact.Files, "file version", "")))
	}
	if good == nil {
		return "nothing in the case can be confirmed"
	}
	return "still good: " + strings.Join(good, ", and ")
}

// remarks returns what a reader must know that changes no claim.
func remarks(c *bundle.Case, v *Verdict) (notes []string) {
	if v.Expected == nil && v.Intact.Status != No {
		notes = append(notes, "Anyone can build an intact case, and cutting off the newest events leaves one. Compare the head with one noted elsewhere (--expect HEAD).")
	}
	if len(v.OtherSubjects) > 0 {
		notes = append(notes, fmt.Sprintf("The first acquisition names the machine %q, and later events name it %s.",
			v.Subject, some(v.OtherSubjects)))
	}
	for _, event := range c.Events {
		if event.Receipt != nil && event.Receipt.Ended.Before(event.Receipt.Started) {
			notes = append(notes, fmt.Sprintf("Event %d ends before it starts: the signer's clock was put back, or the date is false.",
				event.Sequence))
			break
		}
	}
	if v.Start != nil && c.Volumes[0].Number > 1 {
		notes = append(notes, fmt.Sprintf("This copy starts at volume %d: it lacks %s, of which the verdict says nothing.",
			c.Volumes[0].Number, span(1, c.Events[0].Sequence-1)))
	}
	if v.Branch != "" {
		notes = append(notes, fmt.Sprintf("The head is on the branch %q: its events were added to a copy, and the host may have acquired more since.",
			v.Branch))
	}
	for _, run := range v.Authentic.Runs {
		if run.Throwaway {
			notes = append(notes, fmt.Sprintf("A throw-away key signed %s, which proves no identity.", span(run.First, run.Last)))
		}
	}
	if n := len(v.Intact.Unnamed); n > 0 {
		notes = append(notes, fmt.Sprintf("The case holds %s that nothing names, not read as evidence: %s",
			english.Plural(n, "blob", ""), some(v.Intact.Unnamed)))
	}
	if n := len(v.Intact.Others); n > 0 {
		notes = append(notes, fmt.Sprintf("The case holds %s, temporary or no part of it, not read as evidence: %s",
			english.Plural(n, "file", ""), some(v.Intact.Others)))
	}
	return notes
}

func some[S ~string](names []S) string {
	const most = 5
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, string(name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}
