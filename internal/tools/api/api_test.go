// Package api holds the types that have moved behind aliases to their released form, which apidiff cannot do.
package api

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/fleet" //nolint:staticcheck // it is the released path that must keep working
)

var write = flag.Bool("write", false, "rewrite testdata/released.txt; only for a new release")

var releasedTypes = map[string]reflect.Type{
	"analyze.Activity":     reflect.TypeFor[analyze.Activity](),
	"analyze.AgentSummary": reflect.TypeFor[analyze.AgentSummary](),
	"analyze.Artifact":     reflect.TypeFor[analyze.Artifact](),
	"analyze.Caveat":       reflect.TypeFor[analyze.Caveat](),
	"analyze.Citation":     reflect.TypeFor[analyze.Citation](),
	"analyze.Component":    reflect.TypeFor[analyze.Component](),
	"analyze.Counts":       reflect.TypeFor[analyze.Counts](),
	"analyze.Coverage":     reflect.TypeFor[analyze.Coverage](),
	"analyze.Detector":     reflect.TypeFor[analyze.Detector](),
	"analyze.Drift":        reflect.TypeFor[analyze.Drift](),
	"analyze.EntryPoint":   reflect.TypeFor[analyze.EntryPoint](),
	"analyze.Examined":     reflect.TypeFor[analyze.Examined](),
	"analyze.Finding":      reflect.TypeFor[analyze.Finding](),
	"analyze.Gap":          reflect.TypeFor[analyze.Gap](),
	"analyze.Indicator":    reflect.TypeFor[analyze.Indicator](),
	"analyze.Input":        reflect.TypeFor[analyze.Input](),
	"analyze.Lead":         reflect.TypeFor[analyze.Lead](),
	"analyze.Options":      reflect.TypeFor[analyze.Options](),
	"analyze.Rank":         reflect.TypeFor[analyze.Rank](),
	"analyze.Record":       reflect.TypeFor[analyze.Record](),
	"analyze.Result":       reflect.TypeFor[analyze.Result](),
	"analyze.Retention":    reflect.TypeFor[analyze.Retention](),
	"analyze.Session":      reflect.TypeFor[analyze.Session](),
	"analyze.Severity":     reflect.TypeFor[analyze.Severity](),
	"analyze.Sight":        reflect.TypeFor[analyze.Sight](),
	"analyze.Summary":      reflect.TypeFor[analyze.Summary](),
	"analyze.Touched":      reflect.TypeFor[analyze.Touched](),
	"analyze.Triage":       reflect.TypeFor[analyze.Triage](),
	"analyze.Unparsed":     reflect.TypeFor[analyze.Unparsed](),
	"analyze.Urgent":       reflect.TypeFor[analyze.Urgent](),
	"analyze.UrgentItem":   reflect.TypeFor[analyze.UrgentItem](),
	"fleet.Alarm":          reflect.TypeFor[fleet.Alarm](),
	"fleet.Analysis":       reflect.TypeFor[fleet.Analysis](),
	"fleet.Case":           reflect.TypeFor[fleet.Case](),
	"fleet.Clock":          reflect.TypeFor[fleet.Clock](),
	"fleet.Component":      reflect.TypeFor[fleet.Component](),
	"fleet.Contacted":      reflect.TypeFor[fleet.Contacted](),
	"fleet.Gone":           reflect.TypeFor[fleet.Gone](),
	"fleet.Headline":       reflect.TypeFor[fleet.Headline](),
	"fleet.Host":           reflect.TypeFor[fleet.Host](),
	"fleet.Identity":       reflect.TypeFor[fleet.Identity](),
	"fleet.MergeOptions":   reflect.TypeFor[fleet.MergeOptions](),
	"fleet.Options":        reflect.TypeFor[fleet.Options](),
	"fleet.Outcome":        reflect.TypeFor[fleet.Outcome](),
	"fleet.Remark":         reflect.TypeFor[fleet.Remark](),
	"fleet.Renderer":       reflect.TypeFor[fleet.Renderer](),
	"fleet.Report":         reflect.TypeFor[fleet.Report](),
	"fleet.Settings":       reflect.TypeFor[fleet.Settings](),
	"fleet.Shard":          reflect.TypeFor[fleet.Shard](),
	"fleet.Shared":         reflect.TypeFor[fleet.Shared](),
	"fleet.Sighting":       reflect.TypeFor[fleet.Sighting](),
}

var packageName = regexp.MustCompile(`[\w./-]+\.`)

// shapeOf gives a type as a program or a reader of its JSON depends on it, whatever it is called.
func shapeOf(t reflect.Type) string {
	switch {
	case !strings.Contains(t.PkgPath(), "locard") && t.Name() != "":
		return t.String()
	case t.Kind() == reflect.Pointer:
		return "*" + shapeOf(t.Elem())
	case t.Kind() == reflect.Slice:
		return "[]" + shapeOf(t.Elem())
	case t.Kind() == reflect.Map:
		return "map[" + shapeOf(t.Key()) + "]" + shapeOf(t.Elem())
	}
	return t.Kind().String()
}

// describe adds a line for each field and method that can be reached from a type. It stops at the other released types.
func describe(lines map[string]bool, path string, t reflect.Type, depth int) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	isOurs := strings.Contains(t.PkgPath(), "locard/analyze") || strings.HasSuffix(t.PkgPath(), "locard/fleet") || t.Name() == ""
	if !isOurs || depth > 3 || depth > 0 && slices.Contains(slices.Collect(maps.Values(releasedTypes)), t) {
		return
	}
	for method := range reflect.PointerTo(t).Methods() {
		_, signature, _ := strings.Cut(packageName.ReplaceAllString(method.Type.String(), ""), t.Name())
		lines[fmt.Sprintf("%s.%s(%s", path, method.Name, strings.TrimPrefix(signature, ", "))] = true
	}
	if t.Kind() != reflect.Struct {
		return
	}
	for _, field := range reflect.VisibleFields(t) {
		if field.IsExported() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			lines[strings.TrimSpace(fmt.Sprintf("%s.%s %s %s", path, field.Name, shapeOf(field.Type), name))] = true
			if !field.Anonymous {
				describe(lines, path+"."+field.Name, field.Type, depth+1)
			}
		}
	}
}

func TestReleasedTypesKeepTheirFields(t *testing.T) {
	now := map[string]bool{}
	for name, released := range releasedTypes {
		describe(now, name, released, 0)
	}
	if *write {
		if err := os.WriteFile("testdata/released.txt", []byte(strings.Join(slices.Sorted(maps.Keys(now)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	released, err := os.ReadFile("testdata/released.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(released)) {
		if !now[strings.TrimSpace(line)] {
			t.Errorf("gone or changed: %s", strings.TrimSpace(line))
		}
	}
}
