package report

import "github.com/locard-dfir/locard/report/internal/workbench"

// Served returns report.html as package serve sends it: without records, which it reads as they
// are asked for. The analysis must have had KeepCase. With mayMark, the page has forms for verdicts.
func (r *Report) Served(mayMark bool) *workbench.Served {
	return workbench.NewServed(r.subject(), mayMark)
}
