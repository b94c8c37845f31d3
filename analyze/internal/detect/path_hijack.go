package detect

import (
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

var pathHijack = &Detector{
	Name:        "path_hijack",
	Description: "The agent's PATH lets a planted program stand in for a real one.",
	High:        "an element that is empty, '.', relative or in a temp folder",
	Medium:      "an unexpanded ~",
	Low:         "a version manager's shim folder",
	Techniques:  []string{"T1574.007"},
	host:        findPathHijacks,
}

func findPathHijacks(h *host) {
	h.eachSnapshot(func(snapshot facts.Snapshot, at func(int) *model.Declared) {
		for _, d := range snapshot.Paths {
			for _, element := range pathElements(d.Text) {
				severity, why := ratePathElement(element)
				if severity == 0 {
					continue
				}
				found := &hit{key: element, Finding: Finding{
					Severity: severity, Title: "PATH has " + why + " (" + h.excerpt(cmp.Or(element, "::"), nameSize) + ")",
					Evidence: h.excerpt("PATH="+d.Text, evidenceSize),
				}}
				if severity == High {
					found.Indicators = pathIndicator(element)
					found.ActNow = urgent(output.Persistence, "PATH with "+why, "Look for it in the shell's start-up files.")
				}
				h.reportInSnapshot(at(d.Offset), found)
			}
		}
	})
}

func pathElements(list string) []string {
	if strings.Contains(list, ";") && strings.Contains(list, `:\`) {
		return strings.Split(strings.TrimSuffix(list, ";"), ";")
	}
	var elements []string
	for element := range strings.SplitSeq(strings.ReplaceAll(list, `\:`, ":"), ":") {
		last := len(elements) - 1
		if last >= 0 && len(elements[last]) == 1 && elements[last] >= "A" && elements[last] <= "Z" && strings.IndexAny(element, `\/`) == 0 {
			elements[last] += ":" + element // the colon was a drive's
		} else {
			elements = append(elements, element)
		}
	}
	return elements
}

// ratePathElement returns 0 for an ordinary folder.
func ratePathElement(element string) (Severity, string) {
	p := portable(element)
	switch {
	case element == "" || element == ".":
		return High, "an element that means the working folder"
	case strings.Contains(p, "/fnm_multishells/") && !strings.Contains(element, ".."): // fnm keeps these in a temp folder
		return Low, "a version manager's shim folder"
	case facts.InTemp(p) || strings.HasPrefix(strings.ToUpper(element), "%TEMP%"):
		return High, "a temp folder"
	case element[0] == '~':
		return Medium, "an unexpanded ~, which some programs take for a relative folder"
	case !facts.Anchored(p) && !facts.Unresolved(p) && element[0] != '%':
		return High, "a relative folder"
	case strings.HasSuffix(p, "/shims") || strings.HasSuffix(p, "/.volta/bin"):
		return Low, "a version manager's shim folder"
	}
	return 0, ""
}
