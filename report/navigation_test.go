package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/testenv/staged"
)

func TestBackKeepsTheSearchThePlaceAndTheFocus(t *testing.T) {
	p := incidentTab(t).load()
	p.click("#search").press("tar cz").expect(`all(".event").length == 1`, `location.hash.includes("search=tar")`)
	p.click(".event summary").expect(`shown(".event[open] a").length > 1`)
	p.click(".event[open] a").expect(`focused.matches(".finding[open] > summary")`)
	p.back().expect(`all("#search")[0].value == "tar cz"`, `all(".event").length == 1`, `focused.matches(".event[open] a")`,
		`focused.getBoundingClientRect().top > 0 && focused.getBoundingClientRect().top < innerHeight`)

	// A hit leads to its context, which no filter hides, and Back to the hit.
	p.click(".event[open] a[href^='#session-']").expect(`all(".event").length > 10`, `focused.innerText.includes("tar cz")`)
	p.back().expect(`all(".event").length == 1`)

	// An address is enough to bring a view back.
	p.do(chromedp.Reload()).expect(`all("#search")[0].value == "tar cz"`, `all(".event").length == 1`)
}

func TestEscapeLinksAndPrintedFilters(t *testing.T) {
	p := incidentTab(t).load()
	p.click(".node.prompt").click(".record.open a").expect(`focused.matches(".event.prompt[open] > summary")`)
	p.press(kb.Escape).expect(`all(".event[open]").length == 0`, `focused.matches(".event.prompt > summary")`)
	p.click(".node.content").press(kb.Escape).expect(`shown(".record").length == 0`, `focused.matches(".node.content")`)

	// The counts of the lists add up to the header's.
	p.expect(`all("#start .badge.high").reduce((sum, badge) => sum + parseInt(badge.textContent), 0) == parseInt(text(".totals .high b"))`)
	p.click("#start .why .note a").expect(`focused.id == "findings"`, `shown(".finding").length > 3 && shown(".finding").length < all(".finding").length`)
	p.expect(`shown(".filtered").length == 0`).emulate("print", "light").expect(`/Filtered: \d+ of \d+ shown/.test(text("#findings"))`)
}

func TestNothingIsOutOfSightOnAPhone(t *testing.T) {
	p := incidentTab(t).load().do(chromedp.EmulateViewport(390, 800))
	p.expect(`all("nav a").every((a) => a.getBoundingClientRect().right <= 390)`,
		`shown("td").length > 20 && shown("td").every((cell) => cell.getBoundingClientRect().right <= 390)`, `shown(".sideways").length > 1`)
}

func TestRecordsAreWholeWhileTheyFitAndThePageSaysWhenNot(t *testing.T) {
	long := func(size int) string { return strings.Repeat("plain words ", size/12) + "needle-at-the-end" }
	home := staged.NewHome(staged.Linux)
	home.Claude().Prompt("look").Bash("cat notes", long(50_000))
	p := newTab(t, pageOf(t, home, analyze.Options{})).load()
	p.click("#search").press("needle-at").expect(`text("#matches") == "1 record in 1 session"`, `text("#reach") == ""`, `text(".event mark") == "needle-at"`)
	p.click(".event summary").expect(`/Citation of the result\s+\S+jsonl:3/.test(text(".event[open]"))`)

	home.Claude().Prompt("look again").Bash("cat more", long(12_000_000))
	p = newTab(t, pageOf(t, home, analyze.Options{})).load()
	p.click("#search").press("needle-at").expect(`text("#matches") == "1 record in 1 session"`, `text("#reach").includes("Of 1 record this page holds, and searched, only the start")`)
}

func TestOneDetectorCannotCrowdOutAnother(t *testing.T) {
	r := incidentReport(t)
	rare := r.Result.Findings
	var many []*analyze.Finding
	for i := range 1000 {
		many = append(many, &analyze.Finding{ID: fmt.Sprint("routine", i), Detector: "routine", Severity: analyze.High, Title: "Routine"})
	}
	r.Result.Findings = append(many, rare...)
	outputs := written(t, r)
	for _, f := range rare {
		if f.Severity > analyze.Low && (!strings.Contains(outputs["report.html"], "<code>"+f.Detector+"</code>") || !strings.Contains(outputs["report.md"], f.Detector)) {
			t.Errorf("a report has no finding of %s", f.Detector)
		}
	}
	if !strings.Contains(outputs["report.html"], "This page lacks ") {
		t.Error("the page does not say that it lacks findings")
	}
}

func TestTheSummaryIsOnePrintedPage(t *testing.T) {
	r := incidentReport(t)
	wordy := strings.Repeat("many words ", 500)
	r.Result.Summary.Conclusion.Text = wordy
	r.Result.Summary.Damaged = true
	for _, incident := range r.Result.Incidents {
		incident.Title = wordy
		for i := range incident.Story {
			incident.Story[i].Text = wordy
		}
	}
	if sheets := newTab(t, written(t, r)["summary.html"]).load().sheets(); sheets != 1 {
		t.Errorf("it prints on %d sheets", sheets)
	}
}
