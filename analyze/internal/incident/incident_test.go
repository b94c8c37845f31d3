package incident

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locard-dfir/locard/analyze/output"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// high returns a finding on one call of a session of its own, at noon.
func high(id string, change func(*output.Finding)) *output.Finding {
	f := &output.Finding{
		ID: id, Title: "The agent did " + id, Detector: "d", Severity: output.High, Home: "dev", Agent: "claude",
		SessionID: "of-" + id, Time: noon, Calls: []string{"call"}, Citations: []output.Citation{{Path: id + ".jsonl", Line: 2}},
	}
	if change != nil {
		change(f)
	}
	return f
}

func naming(kind, value string) func(*output.Finding) {
	return func(f *output.Finding) {
		f.Indicators = append(f.Indicators, output.FindingIndicator{Type: kind, Value: value})
	}
}

func theft(f *output.Finding) {
	naming("host", "drop.example")(f)
	f.ActNow = []output.UrgentMatter{{Kind: output.Rotate, What: "the cloud keys", Note: "sent to drop.example"}}
}

func groups(findings ...*output.Finding) string {
	var all []string
	for _, incident := range Tell(Join(findings)) {
		all = append(all, strings.Join(slices.Sorted(slices.Values(incident.Findings)), "+"))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestWhatJoinsFindings(t *testing.T) {
	prompt := &output.Asked{Cite: &output.Citation{Path: "s.jsonl", Line: 1}}
	both := func(change func(*output.Finding)) []*output.Finding {
		return []*output.Finding{high("a", change), high("b", change)}
	}
	for name, test := range map[string]struct {
		findings []*output.Finding
		want     string
	}{
		"the same minute":                       {both(nil), "a b"},
		"the same session, under other prompts": {both(func(f *output.Finding) { f.SessionID, f.Calls = "s", []string{f.ID} }), "a b"},
		"a prompt":                              {both(func(f *output.Finding) { f.Asked = prompt }), "a+b"},
		"a secret":                              {both(func(f *output.Finding) { f.Fingerprint = "f" }), "a+b"},
		"a file":                                {both(naming("path", "bin/sync.sh")), "a+b"},
		"a package":                             {both(naming("package", "left-pad@9")), "a+b"},
		"a host, across agents and letter cases": {[]*output.Finding{
			high("a", naming("host", "Drop.example")), high("b", func(f *output.Finding) { f.Agent = "codex"; theft(f) }),
		}, "a+b"},
		"a hook, and the call that planted it": {[]*output.Finding{
			high("a", naming("path", "shop/.claude/settings.json")),
			high("b", func(f *output.Finding) { f.SessionID, f.Calls, f.Source = "", nil, "dev/shop/.claude/settings.json" }),
		}, "a+b"},
		"a service that anyone can use": {both(func(f *output.Finding) {
			naming("host", "raw.githubusercontent.com")(f)
			naming("url", "https://raw.githubusercontent.com/"+f.ID+"/tool/main/x.sh")(f)
		}), "a b"},
		"one owner on such a service": {both(naming("url", "https://raw.githubusercontent.com/evil/x/main/x.sh")), "a+b"},
		"one path in two homes":       {both(func(f *output.Finding) { f.Home = f.ID; naming("path", ".env")(f) }), "a b"},
		"a file that ordinary work reads too": {[]*output.Finding{
			high("a", naming("path", ".env")), high("b", func(f *output.Finding) { f.Severity = output.Medium; naming("path", ".env")(f) }),
		}, "a"},
		"a habit's file": {both(func(f *output.Finding) { f.Habit = f.ID == "b"; naming("path", ".env")(f) }), "a b"},
		"the loss of the session's records": {[]*output.Finding{
			high("a", theft), high("b", func(f *output.Finding) { f.SessionID, f.Calls = "of-a", nil }),
		}, "a+b"},
		"a suppressed finding between two": {[]*output.Finding{
			high("a", theft), high("b", naming("package", "p")),
			high("c", func(f *output.Finding) { theft(f); naming("package", "p")(f); f.Suppressed = "expected" }),
		}, "a b"},
	} {
		if got := groups(test.findings...); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestOneTheftOutranksManyRoutineHighs(t *testing.T) {
	var findings []*output.Finding
	for i := range 29 {
		findings = append(findings, high(fmt.Sprint("routine", i), func(f *output.Finding) {
			naming("path", "build")(f)
			f.ActNow = []output.UrgentMatter{{Kind: output.Destroyed, What: f.ID}}
		}))
	}
	findings = append(findings, high("stopped", func(f *output.Finding) { f.Attempt = true; theft(f); f.Indicators[0].Value = "other.example" }), high("theft", theft))
	incidents := Tell(Join(findings))
	if first := incidents[0]; !slices.Equal(first.Findings, []string{"theft"}) {
		t.Fatalf("the first incident is %v", first.Findings)
	}
	for _, sentence := range incidents[0].Story {
		if len(sentence.Citations) == 0 || !strings.HasSuffix(sentence.Text, ".") {
			t.Errorf("%+v is not a cited sentence", sentence)
		}
	}
}

func TestAnIncidentKeepsItsIDAsItGrows(t *testing.T) {
	later := func(f *output.Finding) { theft(f); f.Time = noon.Add(time.Hour) }
	before := Join([]*output.Finding{high("b", theft)})[0]
	after := Join([]*output.Finding{high("a", later), high("b", theft)})[0]
	if before.ID != after.ID || before.Substance == after.Substance {
		t.Errorf("before: %s %s; after: %s %s", before.ID, before.Substance, after.ID, after.Substance)
	}
}
