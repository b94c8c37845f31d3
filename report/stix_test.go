package report_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze"
)

// These are the rules of the STIX 2.1 specification for the objects that Locard writes.
var (
	stixRequired = map[string][]string{
		"identity": {"name"}, "attack-pattern": {"name"}, "indicator": {"pattern", "pattern_type", "valid_from"},
		"report": {"name", "published", "object_refs"},
	}
	stixID         = regexp.MustCompile(`^([a-z-]+)--[0-9a-f]{8}-[0-9a-f]{4}-[1-5][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)
	stixTimestamp  = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`)
	stixComparison = `[a-z0-9-]+:[a-z_.]+ (=|LIKE) '([^'\\]|\\['\\])*'`
	stixPattern    = regexp.MustCompile(`^\[` + stixComparison + `( AND ` + stixComparison + `)*\]$`)
)

// checkSTIX returns a bundle's objects by type.
func checkSTIX(t *testing.T, text string) map[string][]map[string]any {
	t.Helper()
	var bundle struct {
		Type, ID string
		Objects  []map[string]any
	}
	must(t, json.Unmarshal([]byte(text), &bundle))
	if bundle.Type != "bundle" || stixID.ReplaceAllString(bundle.ID, "$1") != "bundle" {
		t.Errorf("the bundle is a %q with the ID %q", bundle.Type, bundle.ID)
	}
	byType, known := map[string][]map[string]any{}, map[any]bool{}
	for _, o := range bundle.Objects {
		kind, id := o["type"].(string), o["id"].(string)
		if stixID.ReplaceAllString(id, "$1") != kind || known[id] || o["spec_version"] != "2.1" || stixRequired[kind] == nil {
			t.Errorf("%s is repeated, or of the wrong form", id)
		}
		for _, name := range append([]string{"created", "modified"}, stixRequired[kind]...) {
			if o[name] == nil {
				t.Errorf("%s has no %s", id, name)
			}
		}
		for name, value := range o {
			if !validProperty(name, value, known) {
				t.Errorf("%s has the %s %q", id, name, value)
			}
		}
		byType[kind], known[id] = append(byType[kind], o), true
	}
	return byType
}

func validProperty(name string, value any, known map[any]bool) bool {
	text, _ := value.(string)
	list, isList := value.([]any)
	switch {
	case strings.HasSuffix(name, "_ref"):
		return known[value]
	case strings.HasSuffix(name, "_refs"):
		return len(list) > 0 && !slices.ContainsFunc(list, func(id any) bool { return !known[id] })
	case slices.Contains([]string{"created", "modified", "published", "valid_from"}, name):
		return stixTimestamp.MatchString(text)
	case name == "pattern":
		return stixPattern.MatchString(text)
	}
	return value != nil && (!isList || len(list) > 0)
}

func TestSTIXHasEveryFindingAndIndicator(t *testing.T) {
	r := incidentReport(t)
	objects := checkSTIX(t, written(t, r)["stix.json"])
	if got, want := len(objects["report"])-1, len(r.Result.Findings); got != want || want == 0 {
		t.Errorf("there are %d reports for %d findings", got, want)
	}
	if got, want := len(objects["indicator"]), len(r.Result.Indicators); got != want || want == 0 {
		t.Errorf("there are %d indicators, want %d", got, want)
	}
	checkSTIX(t, written(t, hostileReport(t, analyze.Options{}))["stix.json"])
}

func TestSTIXPatterns(t *testing.T) {
	r := incidentReport(t)
	for _, c := range [][3]string{
		{"host", "a.example", `[domain-name:value = 'a.example']`},
		{"host", "192.0.2.1", `[ipv4-addr:value = '192.0.2.1']`},
		{"host", "[2001:db8::1]", `[ipv6-addr:value = '2001:db8::1']`},
		{"url", `https://a.example/'\`, `[url:value = 'https://a.example/\'\\']`},
		{"package", "@a/b", `[software:name = '@a/b']`},
		{"path", "/x", `[file:name = 'x' AND file:parent_directory_ref.path = '/']`},
		{"path", `C:\a\b`, `[file:name = 'b' AND file:parent_directory_ref.path = 'C:\\a']`},
		{"path", ".aws/credentials", `[file:name = 'credentials' AND file:parent_directory_ref.path LIKE '%.aws']`},
		{"path", "/tmp/x/", `[directory:path = '/tmp/x']`},
	} {
		r.Result.Indicators = []analyze.Indicator{{Type: c[0], Value: c[1], Severity: analyze.High}}
		if got := checkSTIX(t, written(t, r)["stix.json"])["indicator"][0]["pattern"]; got != c[2] {
			t.Errorf("the pattern for %s is %s", c[1], got)
		}
	}
}
