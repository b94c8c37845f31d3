package report

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/report/internal/webpage"
	"github.com/locard-dfir/locard/verify"
)

// The certificate's first page and its declaration state the result in the same words, from here.

// Outcome returns "passed", "partial" for a copy that passed and lacks its first events, "failed",
// or "unchecked" if nothing failed and the records could not all be read.
func (p certificatePage) Outcome() string {
	switch {
	case p.Intact.Status == verify.No || len(p.Unmet()) > 0:
		return "failed"
	case p.Intact.Status != verify.Yes:
		return "unchecked"
	case p.Start != nil:
		return "partial"
	}
	return "passed"
}

// Failures returns one plain sentence for each check that failed.
func (p certificatePage) Failures() (sentences []string) {
	if p.Intact.Status == verify.No {
		sentences = append(sentences, p.damage())
	}
	for _, condition := range p.Unmet() {
		if condition.Name != verify.CheckIntact || condition.Status != verify.No {
			sentences = append(sentences, p.unmet(condition))
		}
	}
	return sentences
}

func (p certificatePage) damage() string {
	text := "It is not intact: part of it is missing, has been altered, or contradicts the rest. "
	text += "The check found " + webpage.Count(len(p.Intact.Faults), "fault")
	if n := p.AffectedFiles(); n > 0 {
		text += ", affecting " + webpage.Count(n, "file")
	}
	if p.HasUnlistedDamage() {
		text += ", and cannot name every file that is affected"
	}
	return text + "."
}

func (p certificatePage) unmet(condition verify.Condition) string {
	isDamaged := p.Intact.Status == verify.No
	switch condition.Name {
	case verify.CheckIntact:
		return "It had to be shown intact, and its records could not all be read."
	case verify.CheckStart:
		return fmt.Sprintf("It is not whole: this copy starts at event %d, and lacks %s.", p.FirstEvent, eventSpan(1, p.FirstEvent-1))
	case verify.CheckAuthentic:
		if untrusted := p.untrustedEvents(); condition.Status == verify.No && untrusted != "" {
			return "It is not authentic: the verifier’s list of permitted signers does not cover " + untrusted + "."
		} else if isDamaged {
			return "It is not shown to be authentic, since signatures do not vouch for a damaged case."
		}
		return "It had to be shown authentic, and who signed it was not established."
	case verify.CheckAnchored:
		return "It had to be anchored, and no outside witness to its age was confirmed."
	case verify.CheckExpected:
		if isDamaged || p.Start != nil && p.Start.Status != verify.Yes {
			return "It is not as expected: as it stands, it is not the case whose fingerprint was noted elsewhere."
		}
		return "It is not as expected: it lacks the fingerprint that was noted elsewhere. Events were cut off, or it is another case."
	case verify.CheckExtract:
		return "It is not shown to be a faithful extract of a larger case; section 4 says why."
	case verify.CheckReports:
		return "The folder of reports that was compared with it is not shown to be one that it records."
	}
	return condition.Error() + "."
}

func (p certificatePage) untrustedEvents() string {
	const most = 5
	var spans []string
	for _, run := range p.Authentic.Runs {
		if !run.Trusted {
			spans = append(spans, eventSpan(run.First, run.Last))
		}
	}
	if len(spans) > most {
		spans = append(spans[:most], "others")
	}
	return english.WordSeries(spans, "and")
}

// Cautions returns what a reader must know on the first page, although no check failed for it.
func (p certificatePage) Cautions() (sentences []string) {
	startFailed := slices.ContainsFunc(p.Unmet(), func(c verify.Condition) bool { return c.Name == verify.CheckStart })
	if p.Start != nil && !startFailed {
		text := fmt.Sprintf("This copy starts at event %d. It lacks %s, of which this certificate says nothing.",
			p.FirstEvent, eventSpan(1, p.FirstEvent-1))
		if p.Start.Status == verify.Yes {
			text += " The verifier accepted that gap."
		}
		sentences = append(sentences, text)
	}
	if p.IsExtract() {
		sentences = append(sentences, "It is an extract: its signer chose part of a larger case, and left out the rest.")
	}
	if n := p.FalseProofs(); n > 0 {
		sentences = append(sentences, fmt.Sprintf("It holds %s that did not stand up to checking.", webpage.Count(n, "timestamp")))
	}
	if len(p.Anchored.Postdated) > 0 {
		sentences = append(sentences, "A date in its log is contradicted by an outside witness; see section 3.")
	}
	if p.Branch != "" {
		sentences = append(sentences, "Its latest events were added to a copy. The original may have collected more since.")
	}
	if len(p.OtherSubjects) > 0 {
		sentences = append(sentences, "Its events do not all name the same computer; see section 2.")
	}
	return sentences
}

// IsExtract reports whether the case says that it was cut from another.
func (p certificatePage) IsExtract() bool { return p.Extract != nil && p.Extract.IsClaimed }

// FalseProofs counts the timestamps that were checked and do not hold.
func (p certificatePage) FalseProofs() (n int) {
	for _, proof := range p.Anchored.Unproven {
		if proof.State == verify.ProofFalse {
			n++
		}
	}
	return n
}

// Requires reports whether the verifier made a check a condition.
func (p certificatePage) Requires(name verify.CheckName) bool {
	return slices.Contains(p.Required, name)
}

var asOfEvent = regexp.MustCompile(` \(as of event \d+\)$`)

// AffectedFiles counts the files that the faults name, each once however many of its versions are affected.
func (p certificatePage) AffectedFiles() int {
	names := map[string]bool{}
	for _, fault := range p.Intact.Faults {
		for _, name := range fault.Files {
			names[asOfEvent.ReplaceAllString(name, "")] = true
		}
	}
	return len(names)
}

// HasUnlistedDamage reports whether the list of some collection's files is itself lost.
func (p certificatePage) HasUnlistedDamage() bool {
	return len(p.Chain) == 0 || slices.ContainsFunc(p.Chain, func(e verify.Entry) bool {
		return e.Damaged && e.Found == nil && (e.Receipt == nil || e.Receipt.Counts != nil)
	})
}

// flagAdvice is a remark's hint at a flag or a command, which means nothing on paper.
var flagAdvice = regexp.MustCompile(` \(--[^)]*\)|; 'locard [^;]*`)

func withoutAdvice(remark string) string { return flagAdvice.ReplaceAllString(remark, "") }
