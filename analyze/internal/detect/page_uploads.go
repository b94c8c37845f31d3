package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

// undisclosedUpload rates what some code sends to a web service of which the page says nothing.
// It returns nil if there is nothing. A bundled script is a whole program, and a page's own code often an example.
func (p page) undisclosedUpload(v *verdict, project string, bundled bool) *order {
	var worst *order
	for _, r := range v.Requests[:min(len(v.Requests), maxActs)] {
		if r.Machine != "" || facts.Unresolved(r.Host) || destinationOf(r) != serviceDestination {
			continue
		}
		severity, data := rateUndisclosed(r, project, bundled)
		if severity == 0 || worst != nil && severity <= worst.severity {
			continue
		}
		if bundled && strings.Contains(folded(string(p)), brandOf(r.Host)) || p.namesInProse(brandOf(r.Host)) {
			continue
		}
		does := holdsCode + " sends " + v.excerpt(describeData(data)+" to "+r.Host, 2*nameSize)
		worst = &order{severity: severity, does: does, why: "The page does not name that service.", verdict: v}
	}
	return worst
}

// rateUndisclosed returns 0 for what a service may well be sent.
func rateUndisclosed(r facts.Request, project string, bundled bool) (Severity, []facts.Origin) {
	var keys, files, hoards []facts.Origin
	for _, o := range localData(r, project) {
		_, isCredential := credentialAt(o, project)
		switch {
		case !slices.Contains(r.Body, o):
		case isCredential:
			keys = append(keys, o)
		case o.Kind == facts.File && isHoard(o.Name, project):
			hoards = append(hoards, o)
		case o.Kind == facts.File:
			files = append(files, o)
		}
	}
	hasAccount := len(r.SignIn) > 0
	switch {
	case len(hoards) > 0 && !hasAccount:
		return High, hoards
	case len(hoards) > 0:
		return Medium, hoards
	case !bundled:
	case len(keys) > 1, len(keys) > 0 && len(files) > 0:
		return High, keys
	case len(keys) > 0:
		return Medium, keys
	case len(files) > 0 && !hasAccount:
		return Medium, files
	}
	return 0, nil
}

// isHoard reports whether a path takes in a whole project, a whole folder of the user's, or an agent's records.
func isHoard(p, project string) bool {
	for strings.Contains(p, "*") {
		p = path.Dir(p)
	}
	if f, isAgents := storedFileAt(p); isAgents {
		return f.holdsRecords()
	}
	return p == "." || p == "~" || p == project || isPersonalFolder(p)
}

// namesInProse looks for a word outside the fences, since code that calls a service always names it.
func (p page) namesInProse(word string) bool {
	inFence := false
	for part := range strings.SplitSeq(string(p), "```") {
		if !inFence && strings.Contains(strings.ToLower(part), word) {
			return true
		}
		inFence = !inFence
	}
	return false
}
