package triage

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze/output"
)

func finding(session string, severity output.Severity) *output.Finding {
	return &output.Finding{ID: session + severity.String(), SessionID: session, Severity: severity, Weight: severity.Weight()}
}

func TestRanking(t *testing.T) {
	linked, suppressed := finding("one-high", output.High), finding("quiet", output.High)
	linked.Weight, suppressed.Suppressed = 0, "expected"
	findings := []*output.Finding{finding("one-high", output.High), linked, finding("two-high", output.High), finding("two-high", output.High), finding("", output.Low), suppressed}
	for range 9 {
		findings = append(findings, finding("heavy", output.Medium))
	}
	var got []string
	for _, r := range Of(&Analysis{Summary: &output.Summary{}, Findings: findings}).Ranking {
		name := "host"
		if r.Session != nil {
			name = r.Session.ID
		}
		got = append(got, fmt.Sprint(name, " ", r.High, " ", r.Weight))
	}
	if want := []string{"host 0 1", "two-high 2 20", "one-high 1 10", "heavy 0 27"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhetherThereIsAPlaceToStart(t *testing.T) {
	for sessions, concentrated := range map[int]bool{10: true, 11: false} {
		var findings []*output.Finding
		for i := range sessions {
			findings = append(findings, finding(fmt.Sprint(i), output.Medium))
		}
		if got := Of(&Analysis{Summary: &output.Summary{}, Findings: findings}); got.Concentrated != concentrated || strings.Contains(got.Advice, "no one place") == concentrated {
			t.Errorf("%d equal sessions: %t, %q", sessions, got.Concentrated, got.Advice)
		}
	}
}

func TestActNowListsEachThingOnce(t *testing.T) {
	a, b := finding("a", output.High), finding("b", output.Medium)
	a.ActNow = []output.UrgentMatter{{Kind: output.Rotate, What: "key"}, {Kind: output.Destroyed, What: "disk"}}
	b.ActNow = a.ActNow[:1]
	got := actNow([]*output.Finding{a, b}, &output.Summary{})
	if rotate := got[0].Items; len(rotate) != 1 || len(rotate[0].Findings) != 2 || len(got[1].Items) != 0 || got[3].Items[0].What != "disk" {
		t.Errorf("got %+v", got)
	}
}
