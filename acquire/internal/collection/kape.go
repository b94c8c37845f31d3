package collection

import (
	"encoding/csv"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

// KAPE writes a folder for each drive, named by its letter, and beside them logs of what it
// copied, of what it skipped and of its console.

func isKAPE(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return isKAPELog(name, "copylog.csv") })
}

// isKAPELog goes by a part of the name, which starts with the time and may have its ending twice.
func isKAPELog(name, kind string) bool { return strings.Contains(strings.ToLower(name), kind) }

var kapeMachine = regexp.MustCompile(`Machine name: ([^,]+),`)

func (r *reader) readKAPE() {
	names, _ := r.top.Names()
	logs := func(kind string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isKAPELog(name, kind) })
	}
	drives := map[string]string{}
	for _, name := range names {
		if len(name) == 1 && r.top.children[name].IsDir() {
			drives[strings.ToLower(name)] = name
			r.index(r.top.children[name], name+":", verbatim)
		}
	}
	bySum := map[string]*node{}
	for _, log := range logs("copylog.csv") {
		r.readCSV(log, func(cell func(string) string) {
			r.setTimes(cell("SourceFile"), kapeTime(cell("ModifiedOnUtc")), time.Time{}, kapeTime(cell("CreatedOnUtc")))
			if copies := r.byHostPath[keyOf(cell("SourceFile"))]; len(copies) > 0 && cell("SourceFileSha1") != "" {
				bySum[cell("SourceFileSha1")] = copies[0]
			}
		})
	}
	for _, log := range logs("skiplog.csv") {
		r.readCSV(log, func(cell func(string) string) {
			if twin := bySum[cell("SourceFileSha1")]; twin != nil && strings.EqualFold(cell("Reason"), "Deduped") {
				r.restoreDuplicate(drives, cell("SourceFile"), twin)
			}
		})
	}
	// The console names the machine that KAPE ran on. That is the examiner's if the source was a mounted image.
	if drives["c"] != "" {
		for _, log := range logs("consolelog") {
			r.setHost(r.firstMatch(log, kapeMachine))
		}
	}
}

// restoreDuplicate puts back a file that KAPE left out because it had copied the same content from
// another place. One hook that was planted in many projects is such a file. Its times were not logged.
func (r *reader) restoreDuplicate(drives map[string]string, hostPath string, twin *node) {
	drive := drivePrefix.FindStringSubmatch(hostPath)
	if drive == nil || len(r.byHostPath[keyOf(hostPath)]) > 0 {
		return
	}
	folder := drives[strings.ToLower(drive[1])]
	if folder == "" {
		folder = drive[1]
	}
	duplicate := &node{mode: twin.mode, size: twin.size, content: twin.content, failure: twin.failure}
	duplicate.details.LacksMode = true
	if err := r.add(folder+"/"+strings.ReplaceAll(hostPath[len(drive[0]):], `\`, "/"), duplicate); err != nil {
		r.noteProblem("a file that KAPE skipped as a duplicate cannot be put back: " + err.Error())
	}
	r.byHostPath[keyOf(hostPath)] = []*node{duplicate}
}

func kapeTime(text string) time.Time {
	parsed, _ := time.Parse(time.DateTime, strings.TrimSuffix(strings.Replace(text, "T", " ", 1), "Z"))
	return parsed
}

// readCSV gives use each row, whose cells it asks for by the header's names. No cell of KAPE's spans lines.
func (r *reader) readCSV(name string, use func(cell func(column string) string)) {
	var header []string
	r.readLines(name, func(line []byte) {
		cells := csv.NewReader(strings.NewReader(string(line)))
		cells.LazyQuotes = true
		row, err := cells.Read()
		if _, isBad := errors.AsType[*csv.ParseError](err); isBad {
			r.noteProblem(name + ": a row is not CSV")
		}
		if header == nil {
			header = row
			return
		}
		use(func(column string) string {
			if i := slices.Index(header, column); i >= 0 && i < len(row) {
				return row[i]
			}
			return ""
		})
	})
}
