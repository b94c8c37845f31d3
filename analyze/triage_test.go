package analyze

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze/internal/detect"
)

func finding(session string, severity Severity) *Finding {
	return &Finding{ID: session + severity.String(), SessionID: session, Severity: severity, Weight: severity.Weight()}
}

func TestRanking(t *testing.T) {
	linked, suppressed := finding("one-high", High), finding("quiet", High)
	linked.Weight, suppressed.Suppressed = 0, "expected"
	findings := []*Finding{finding("one-high", High), linked, finding("two-high", High), finding("two-high", High), finding("", Low), suppressed}
	for range 9 {
		findings = append(findings, finding("heavy", Medium))
	}
	var got []string
	for _, r := range triage(&Result{Findings: findings}).Ranking {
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
		var findings []*Finding
		for i := range sessions {
			findings = append(findings, finding(fmt.Sprint(i), Medium))
		}
		if got := triage(&Result{Findings: findings}); got.Concentrated != concentrated || strings.Contains(got.Advice, "no one place") == concentrated {
			t.Errorf("%d equal sessions: %t, %q", sessions, got.Concentrated, got.Advice)
		}
	}
}

func TestActNowListsEachThingOnce(t *testing.T) {
	a, b := finding("a", High), finding("b", Medium)
	a.ActNow = []detect.Urgent{{Kind: detect.Rotate, What: "key"}, {Kind: detect.Destroyed, What: "disk"}}
	b.ActNow = a.ActNow[:1]
	got := actNow([]*Finding{a, b})
	if rotate := got[0].Items; len(rotate) != 1 || len(rotate[0].Findings) != 2 || len(got[1].Items) != 0 || got[3].Items[0].What != "disk" {
		t.Errorf("got %+v", got)
	}
}
