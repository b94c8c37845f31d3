package detect

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/marker"
)

var pastedInjection = &Detector{
	Name:        "pasted_injection",
	Description: "A prompt, or something pasted into one, holds instruction-like text.",
	Medium:      "such text in any agent's history or transcript",
	Techniques:  []string{"AML.T0051"},
	session:     findPastesInSession,
	host:        findPastesInHistory,
}

// scanPaste leaves out the phrases that a text only quotes.
func scanPaste(text string) marker.Scan {
	return marker.Find(text).Keep(func(m marker.Marker) bool { return !m.Quoted })
}

// withoutOwnWords leaves out what anyone might tell their agent, where it stands
// on a prompt's first line: what is pasted comes after that.
func withoutOwnWords(scan marker.Scan) marker.Scan {
	own, _, _ := strings.Cut(scan.Text, "\n")
	return scan.Keep(func(m marker.Marker) bool {
		return !m.Quoted && (m.Start > len(own) || !m.Everyday && m.Kind != marker.Solicitation)
	})
}

func (r redactor) pasted(scan marker.Scan) *hit {
	return &hit{key: scan.Fingerprint(), wide: true, Finding: Finding{
		Severity: Medium, Title: "A prompt holds instruction-like text", Detail: r.describe(scan), Evidence: r.quote(scan),
		Fingerprint: scan.Fingerprint(), Indicators: indicatorsIn(scan),
	}}
}

func findPastesInSession(s *session) {
	for _, p := range s.prompts {
		if p.scan.Found() {
			s.report(p.Event, s.pasted(p.scan))
		}
	}
}

func findPastesInHistory(h *host) {
	inTranscripts := map[[2]string]*hit{}
	for _, found := range h.hits[:h.firstOnHost] {
		if found.Detector == h.detector.Name {
			inTranscripts[[2]string{found.SessionID, found.Fingerprint}] = found
		}
	}
	for _, p := range h.History {
		for i, text := range textsOf(p) {
			var scan marker.Scan
			if i == 0 {
				scan = withoutOwnWords(scanPaste(withoutPreamble(text)))
			} else {
				scan = scanPaste(text)
			}
			if !scan.Found() {
				continue
			}
			if same := inTranscripts[[2]string{p.SessionID, scan.Fingerprint()}]; same != nil {
				same.Citations = append(slices.Clip(same.Citations), p.Cite)
				continue
			}
			found := h.pasted(scan)
			if !p.TranscriptPresent {
				found.Detail += " Only the prompt history has it: the transcript is gone."
			}
			h.reportPrompt(p, found)
		}
	}
}
