package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/report/internal/webpage"
	"github.com/locard-dfir/locard/verify"
)

// Verification is how a verdict was reached, so that a reader can repeat it.
type Verification struct {
	Time    time.Time
	Version string
	// Program is the digest of the Locard binary, and Host the machine that it ran on.
	Program, Host string
	// Command is the call that repeats the check, quoted for a shell and without secrets.
	Command string
	// Inputs are the files from outside the case that the verdict trusts.
	Inputs []TrustedInput
}

// TrustedInput is a file that a verdict trusts.
type TrustedInput struct {
	Role, Name, Digest string
}

//go:embed certificate.html
var certificateSource string

var certificateTemplate = template.Must(template.New("certificate").Funcs(template.FuncMap{
	"text":   certificateText,
	"when":   func(t time.Time) string { return t.UTC().Format("2 January 2006, 15:04:05 UTC") },
	"lines":  certificateLines,
	"remark": func(text string) string { return certificateText(withoutAdvice(text)) },
	"name":   func(text any) string { return certificateText(safetext.Mask(fmt.Sprint(text))) },
	"count":  webpage.Count,
	"number": func(n int) string { return humanize.Comma(int64(n)) },
	"events": eventSpan,
	"groups": digestGroups,
	"answer": func(s verify.Status) string {
		return map[verify.Status]string{verify.Yes: "Yes", verify.No: "No", verify.NotChecked: "Not checked"}[s]
	},
}).Parse(certificateSource))

// Certificate writes one printable HTML page that states a verdict, and the
// chain of custody behind it, for a reader who is not technical. It states a
// failure as plainly as a success, and loads nothing from the network.
func Certificate(w io.Writer, verdict *verify.Verdict, chain []verify.Entry, how Verification) error {
	page := certificatePage{Verdict: verdict, How: how, Chain: chain, Rows: certificateRows(chain)}
	for _, entry := range chain {
		if entry.Receipt == nil {
			continue
		}
		if number := entry.Receipt.CaseNumber; number != "" && !slices.Contains(page.CaseNumbers, number) {
			page.CaseNumbers = append(page.CaseNumbers, number)
		}
		if entry.Receipt.Counts != nil {
			page.Acquisitions = append(page.Acquisitions, entry)
		}
	}
	return certificateTemplate.Execute(w, page)
}

type certificatePage struct {
	*verify.Verdict
	How Verification
	// CaseNumbers are all that the events give, in order. A later one replaces none.
	CaseNumbers         []string
	Chain, Acquisitions []verify.Entry
	Rows                []certificateRow
}

func (p certificatePage) LastAcquisition() verify.Entry { return p.Acquisitions[len(p.Acquisitions)-1] }

// AnchoredEvidence reports whether the time claim covers every acquisition, and not just the older ones.
func (p certificatePage) AnchoredEvidence() bool {
	return len(p.Acquisitions) > 0 && p.Anchored.Through >= p.LastAcquisition().Sequence
}

// certificateRow is an event, or a run of like acquisitions: an hourly schedule makes thousands.
type certificateRow struct {
	verify.Entry // the newest of the run
	First        verify.Entry
	// Changes adds up what the stored evidence shows of the whole run. It is nil if that cannot be read.
	Changes *fileChanges
	// NewCaseNumber is set if the row gives another case number than the one before.
	NewCaseNumber bool
}

// Shorter runs of acquisitions are listed one by one.
const shortestFoldedRun = 4

func certificateRows(chain []verify.Entry) (rows []certificateRow) {
	caseNumber := ""
	for len(chain) > 0 {
		run := 1
		for run < len(chain) && alikeAcquisitions(chain[0], chain[run]) {
			run++
		}
		if run < shortestFoldedRun {
			run = 1
		}
		row := certificateRow{Entry: chain[run-1], First: chain[0], Changes: changesIn(chain[:run])}
		if row.Receipt != nil {
			row.NewCaseNumber = row.Receipt.CaseNumber != caseNumber && row.Receipt.CaseNumber != ""
			caseNumber = row.Receipt.CaseNumber
		}
		rows = append(rows, row)
		chain = chain[run:]
	}
	return rows
}

type fileChanges struct{ New, Appended, Rewritten, Vanished int }

func changesIn(run []verify.Entry) *fileChanges {
	sum := new(fileChanges)
	for _, entry := range run {
		if entry.Found == nil {
			return nil
		}
		sum.New += entry.Found.New
		sum.Appended += entry.Found.Appended
		sum.Rewritten += entry.Found.Rewritten
		sum.Vanished += entry.Found.Vanished
	}
	return sum
}

func alikeAcquisitions(a, b verify.Entry) bool {
	x, y := a.Receipt, b.Receipt
	return x != nil && y != nil && x.Counts != nil && y.Counts != nil && a.Signer == b.Signer &&
		!a.Damaged && !b.Damaged && a.Postdated == b.Postdated && (a.Anchor == nil) == (b.Anchor == nil) &&
		x.Operator.Name == y.Operator.Name && x.Collector == y.Collector && x.Subject == y.Subject && x.Reason == y.Reason &&
		x.CaseNumber == y.CaseNumber && (a.Found == nil) == (b.Found == nil) &&
		// Without an identity, only the receipts say that something went, and each is then shown.
		(a.Found != nil || x.Counts.Rewritten+x.Counts.Vanished+y.Counts.Rewritten+y.Counts.Vanished == 0)
}

// certificateText shows a receipt's words, which anyone may have written, with nothing hidden.
func certificateText(text any) string {
	return safetext.Line(safetext.Truncate(fmt.Sprint(text), longestStatement))
}

const longestStatement = 2000

// certificateLines is certificateText for what a person may write on several lines.
func certificateLines(text string) []string {
	lines := strings.Split(safetext.Truncate(strings.TrimSpace(text), longestStatement), "\n")
	for i, line := range lines {
		lines[i] = safetext.Line(strings.TrimSuffix(line, "\r"))
	}
	return lines
}

func eventSpan(first, last int) string {
	if first == last {
		return fmt.Sprintf("event %d", first)
	}
	return fmt.Sprintf("events %d to %d", first, last)
}

// digestGroups splits a digest so that it can be read aloud and compared on paper.
func digestGroups(digest any) (groups []string) {
	algorithm, hex, _ := strings.Cut(certificateText(digest), ":")
	groups = append(groups, algorithm+":")
	for group := range slices.Chunk([]rune(hex), 8) {
		groups = append(groups, string(group))
	}
	return groups
}
