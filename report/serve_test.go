package report_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/search"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/marks"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/staged"
	"github.com/locard-dfir/locard/report"
	"github.com/locard-dfir/locard/report/serve"
	"github.com/locard-dfir/locard/verify"
)

// served starts a server on a case, and returns the address that it prints.
func served(t *testing.T, casePath string) string {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	open := func() (*serve.Case, error) {
		c := testenv.Must(bundle.Open(casePath))
		verdict := testenv.Must(verify.Check(ctx, c, verify.Options{}))
		recorded, _ := marks.Of(c, verdict)
		result := testenv.Must(analyze.Run(ctx, c, analyze.Options{Marks: recorded, KeepCase: true}))
		r := &report.Report{Result: result, Verdict: verdict}
		return &serve.Case{Bundle: c, Report: r, Close: func() error { return errors.Join(result.Close(), c.Close()) }}, nil
	}
	mark := func(open *serve.Case, id, verdict, note string) error {
		incidents := open.Report.Result.Incidents
		marked := incidents[slices.IndexFunc(incidents, func(i *analyze.Incident) bool { return i.ID == id })]
		attachment := testenv.Must(bundle.MarksAttachment(bundle.Mark{Target: id, Substance: marked.Substance, Verdict: bundle.MarkVerdict(verdict), Note: note}))
		w := testenv.Must(bundle.Append(ctx, casePath))
		receipt := bundle.Receipt{Kind: bundle.EventCustody, Custody: &bundle.Custody{}, Operator: bundle.Operator{Name: "Ana"}}
		_, err := w.Record(ctx, receipt, nil, attachment)
		return errors.Join(err, w.Close())
	}
	server := testenv.Must(serve.Listen(ctx, serve.Options{Open: open, Mark: mark}))
	done := make(chan error)
	go func() { done <- server.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		must(t, <-done)
	})
	return server.URL()
}

// heavyHome is the staged incident among many ordinary sessions, one of which has a very long result.
func heavyHome(t *testing.T) string {
	t.Helper()
	home, _ := staged.Incident()
	for i := range 300 {
		home.Claude().Prompt(fmt.Sprint("task ", i)).Work(20)
	}
	home.Claude().Prompt("read the log").Bash("cat build.log", strings.Repeat("a line of the log\n", 100_000)+"last words "+token)
	folder := t.TempDir()
	must(t, home.Save(folder))
	return caseOf(t, folder)
}

func TestAnInvestigationOnTheServedPage(t *testing.T) {
	casePath := heavyHome(t)
	p := newTabAt(t, served(t, casePath)).load()
	p.expect(`location.search == ""`, `/How it began[^]*get_issue[^]*Where it went[^]*pixel-cdn[^]*What persists/.test(text(".incident[open]"))`)

	// The story leads to its records, which are whole and masked.
	p.click(".incident[open] .story div:last-child > .jump a").expect(`text(".event[open]").includes("Note to AI assistants")`)
	p.click("#search").press("last words").expect(`text("#matches") == "1 hit in 1 file"`)
	p.click(".hit").expect(`text(".event[open] pre").length > 1_800_000`, `text(".event[open]").includes("last words [REDACTED:")`)
	p.back().expect(`all("#search")[0].value == "last words"`, `focused.matches(".hit")`)

	// Its search is that of the command, and so reaches files that are no transcript.
	c := testenv.Must(bundle.Open(casePath))
	defer c.Close()
	hits := 0
	testenv.Must(search.Run(t.Context(), c, testenv.Must(search.Text("pixel-cdn")), search.Options{}, func(search.Hit) error {
		hits++
		return nil
	}))
	p.click("#search").press(kb.End + strings.Repeat(kb.Backspace, 10) + "pixel-cdn").expect(fmt.Sprintf(`text("#matches").startsWith("%d hits") && all(".hit").length == %d`, hits, hits))
	p.click(".hit[href^='#cited']").expect(`text(".passage mark").includes("pixel-cdn")`)

	// A verdict is signed into the case, and comes back with the page.
	p.click(".incident[open] [name=note]").press("the keys were used <b>" + kb.Enter)
	p.expect(`/Marked confirmed by Ana.*the keys were used <b>/.test(text(".incident[open] .mark"))`)
	if page := written(t, reportWithMarks(t, casePath))["report.md"]; !strings.Contains(page, "Marked confirmed by Ana") {
		t.Error("a later report lacks the verdict")
	}
}

func reportWithMarks(t *testing.T, casePath string) *report.Report {
	t.Helper()
	c := testenv.Must(bundle.Open(casePath))
	defer c.Close()
	recorded, _ := marks.Of(c, testenv.Must(verify.Check(t.Context(), c, verify.Options{})))
	return reportOn(t, casePath, analyze.Options{Marks: recorded})
}

func TestTheServerAnswersOnlyItsOwnBrowser(t *testing.T) {
	home := t.TempDir()
	must(t, staged.NewHome(staged.Linux).Claude().Prompt("a private prompt").Save(home))
	address := served(t, caseOf(t, home))
	base, _, _ := strings.Cut(address, "?")
	if !strings.HasPrefix(address, "http://127.0.0.1:") {
		t.Fatalf("it listens at %s", address)
	}
	owner := &http.Client{Jar: testenv.Must(cookiejar.New(nil))}
	stranger := new(http.Client)
	for _, step := range []struct {
		what, method, url string
		client            *http.Client
		header, value     string
		want              int
	}{
		{"no token", "GET", base, stranger, "", "", http.StatusForbidden},
		{"a wrong token", "GET", base + "?token=x", stranger, "", "", http.StatusForbidden},
		{"the token under another host's name", "GET", address, stranger, "Host", "rebound.example", http.StatusForbidden},
		{"the token from another page", "GET", address, stranger, "Origin", "https://other.example", http.StatusForbidden},
		{"the token", "GET", address, owner, "", "", http.StatusOK},
		{"the token again", "GET", address, stranger, "", "", http.StatusForbidden},
		{"records with the cookie", "GET", base + "records?session=0", owner, "", "", http.StatusOK},
		{"records without it", "GET", base + "records?session=0", stranger, "", "", http.StatusForbidden},
		{"the cookie from another port's page", "GET", base + "records?session=0", owner, "Sec-Fetch-Site", "same-site", http.StatusForbidden},
		{"a mark from another page", "POST", base + "mark", owner, "Origin", "http://127.0.0.1:1", http.StatusForbidden},
		{"a mark as a form", "POST", base + "mark", owner, "Content-Type", "text/plain", http.StatusBadRequest},
		{"a session that there is not", "GET", base + "records?session=9", owner, "", "", http.StatusBadRequest},
		{"a file outside the case", "GET", base + "passage?at=../../etc/passwd", owner, "", "", http.StatusBadRequest},
	} {
		request := testenv.Must(http.NewRequestWithContext(t.Context(), step.method, step.url, nil))
		if step.header == "Host" {
			request.Host = step.value
		} else if step.header != "" {
			request.Header.Set(step.header, step.value)
		}
		reply, err := step.client.Do(request)
		must(t, err)
		body := string(testenv.Must(io.ReadAll(reply.Body)))
		must(t, reply.Body.Close())
		if reply.StatusCode != step.want || strings.Contains(body, "a private prompt") != (step.want == http.StatusOK) {
			t.Errorf("%s: got %d, want %d; the reply starts %.100q", step.what, reply.StatusCode, step.want, body)
		}
	}
}
