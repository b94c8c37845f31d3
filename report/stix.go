package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A stixObject has the properties of every kind of STIX 2.1 object that Locard writes. None is custom.
type stixObject struct {
	Type        string   `json:"type"`
	SpecVersion string   `json:"spec_version"`
	ID          string   `json:"id"`
	CreatedBy   string   `json:"created_by_ref,omitempty"`
	Created     string   `json:"created"`
	Modified    string   `json:"modified"`
	Name        string   `json:"name,omitempty"`
	Description string   `json:"description,omitempty"`
	Labels      []string `json:"labels,omitempty"`

	References []stixReference `json:"external_references,omitempty"`

	IdentityClass string `json:"identity_class,omitempty"`

	IndicatorTypes []string `json:"indicator_types,omitempty"`
	Pattern        string   `json:"pattern,omitempty"`
	PatternType    string   `json:"pattern_type,omitempty"`
	ValidFrom      string   `json:"valid_from,omitempty"`

	ReportTypes []string `json:"report_types,omitempty"`
	Published   string   `json:"published,omitempty"`
	Objects     []string `json:"object_refs,omitempty"`
}

type stixReference struct {
	Source      string `json:"source_name"`
	ID          string `json:"external_id,omitempty"`
	Description string `json:"description,omitempty"`
}

// stixNamespace is Locard's own. An object's ID is a version 5 UUID of its content,
// so one ID never stands for two contents, and none needs a clock or chance.
var stixNamespace = uuid.MustParse("9d1f5c52-6a0e-4b7c-8c53-2f7e41b0a6d9")

const stixTime = "2006-01-02T15:04:05.000Z"

// A stixBundle writes each object as it is added. Its writer keeps the first error.
type stixBundle struct {
	w       io.Writer
	created time.Time
	author  string
	labels  []string
	ids     []string
	written map[string]bool
	err     error
}

func (b *stixBundle) add(o stixObject) string {
	o.SpecVersion, o.CreatedBy, o.Created = "2.1", b.author, b.created.UTC().Format(stixTime)
	o.Modified = o.Created
	o.Labels = append(o.Labels, b.labels...)
	o.ID = o.Type + "--" + uuid.NewSHA1(stixNamespace, fmt.Appendf(nil, "%q", o)).String()
	if !b.written[o.ID] {
		if len(b.ids) > 0 {
			fmt.Fprint(b.w, ",")
		}
		b.written[o.ID], b.ids, b.err = true, append(b.ids, o.ID), cmp.Or(b.err, safetext.WriteJSON(b.w, o, ""))
	}
	return o.ID
}

func (r *Report) writeSTIX(_ context.Context, w io.Writer) error {
	summary := &r.Result.Summary
	b := stixBundle{w: w, created: cmp.Or(summary.LastActivity, time.Unix(0, 0)), written: map[string]bool{}}
	description := "Findings on the case whose head is " + summary.Head + ". The evidence is " + r.verdictFacts()[0].value + "."
	if summary.Damaged {
		b.labels = []string{"case_damaged"}
		description = damageWarning + " " + description
	}
	fmt.Fprintln(w, `{"type":"bundle","objects":[`)
	b.author = b.add(stixObject{Type: "identity", Name: "Locard", IdentityClass: "system"})
	indicators := map[string][]string{} // by finding
	for _, i := range r.Result.Indicators {
		id := b.add(stixObject{
			Type: "indicator", Name: i.Value, Labels: []string{i.Type, "severity:" + i.Severity.String()},
			IndicatorTypes: []string{"anomalous-activity"}, Pattern: stixPattern(i), PatternType: "stix",
			ValidFrom: cmp.Or(i.First, b.created).UTC().Format(stixTime),
		})
		for _, finding := range i.Findings {
			indicators[finding] = append(indicators[finding], id)
		}
	}
	for _, f := range r.Result.Findings {
		if f.Suppressed == "" {
			b.addFinding(f, indicators[f.ID])
		}
	}
	last := b.add(stixObject{
		Type: "report", Name: "Locard report on " + safetext.Line(cmp.Or(r.Verdict.Subject, "an unnamed host")), Description: description,
		ReportTypes: []string{"threat-report"}, Published: b.created.UTC().Format(stixTime), Objects: b.ids,
	})
	fmt.Fprintf(w, "],\"id\":\"bundle--%s\"}\n", uuid.NewSHA1(stixNamespace, []byte(last)))
	return b.err
}

// addFinding makes a finding a report on its indicators and techniques. An incident
// or a note would fit too, but the published schema of a bundle admits neither.
func (b *stixBundle) addFinding(f *analyze.Finding, about []string) {
	for _, technique := range f.Techniques {
		source := "mitre-attack"
		if strings.HasPrefix(technique, "AML.") {
			source = "mitre-atlas"
		}
		about = append(about, b.add(stixObject{Type: "attack-pattern", Name: technique, References: []stixReference{{Source: source, ID: technique}}}))
	}
	references := []stixReference{{Source: "locard-finding", ID: f.ID}}
	for _, cite := range f.Citations[:min(len(f.Citations), shownCitations)] {
		references = append(references, stixReference{Source: "locard-citation", ID: cite.Digest, Description: cite.Place()})
	}
	facts := labelled("Evidence", f.Evidence, "Agent", f.Agent, "Session", f.SessionID, "Time", when(f.Time))
	b.add(stixObject{
		Type: "report", Name: f.Title, Description: strings.Join(append([]string{f.Detail}, facts...), "\n"),
		Labels: []string{"finding", f.Detector, "severity:" + f.Severity.String()}, References: references,
		ReportTypes: []string{"observed-data"}, Published: b.created.UTC().Format(stixTime),
		Objects: append(about, b.author), // the list may not be empty
	})
}

var stixEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func stixPattern(i analyze.Indicator) string {
	compare := func(property, operator, value string) string {
		return property + " " + operator + " '" + stixEscaper.Replace(value) + "'"
	}
	property := map[string]string{"host": "domain-name:value", "url": "url:value", "package": "software:name", "path": "file:name"}[i.Type]
	if address, err := netip.ParseAddr(strings.Trim(i.Value, "[]")); i.Type == "host" && err == nil {
		i.Value = address.String()
		property = "ipv6-addr:value"
		if address.Is4() {
			property = "ipv4-addr:value"
		}
	}
	slash := strings.LastIndexAny(i.Value, `/\`)
	if i.Type != "path" || slash < 0 {
		return "[" + compare(property, "=", i.Value) + "]"
	}
	folder, name, operator := i.Value[:max(slash, 1)], i.Value[slash+1:], "="
	if absolute := folder[0] == '/' || folder[0] == '\\' || len(folder) > 1 && folder[1] == ':'; !absolute {
		folder = "%" + folder
		operator = "LIKE" // it is below some home folder
	}
	if name == "" {
		return "[" + compare("directory:path", operator, folder) + "]"
	}
	return "[" + compare("file:name", "=", name) + " AND " + compare("file:parent_directory_ref.path", operator, folder) + "]"
}
