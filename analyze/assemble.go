package analyze

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

func (a *analysis) result(c *bundle.Case, detected *detect.Result) *Result {
	r := &Result{
		Options: a.Options, Hosts: detected.Hosts, Files: detected.Files, Leads: detected.Leads,
		Components: a.components(), Artifacts: a.artifacts(), timeline: new(a.timeline),
	}
	// What is on the host is reported whenever it was put there.
	r.Findings = slices.DeleteFunc(detected.Findings, func(f *Finding) bool {
		return f.SessionID != "" && !a.inWindow(f.Time, cmp.Or(f.LastTime, f.Time))
	})
	r.Sessions = a.totals.order
	slices.SortStableFunc(r.Sessions, func(x, y *Session) int { return y.End.Compare(x.End) })
	r.Indicators = indicators(r.Findings)
	r.Summary = a.summary(r, detected)
	r.Summary.Head, r.Summary.Damaged = c.Head().String(), len(c.Faults()) > 0
	r.Triage = triage(r)
	r.Inputs = make([]Input, 0, len(a.files.Files))
	for _, f := range a.files.Files {
		for ; f != nil; f = f.Earlier {
			r.Inputs = append(r.Inputs, Input{f.Name, strings.TrimPrefix(f.Digest, "sha256:"), f.Size})
		}
	}
	if !a.NoRedact {
		r.Options.RuleFiles, r.Options.SuspectPaths = slices.Clone(a.RuleFiles), slices.Clone(a.SuspectPaths)
		mask(reflect.ValueOf(r))
	}
	return r
}

// mask masks every exported string under v, so that a new field is safe without anyone's thinking of it.
func mask(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.CanSet() {
			// An unchanged string is not written: it may be in a detector's table, which analyses share.
			if masked := safetext.Mask(v.String()); masked != v.String() {
				v.SetString(masked)
			}
		}
	case reflect.Pointer:
		mask(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			mask(v.Index(i))
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			mask(entry.Value())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				mask(field)
			}
		}
	}
}

func indicators(findings []*Finding) []Indicator {
	var list []Indicator
	index := map[detect.Indicator]int{}
	for _, f := range findings {
		if f.Suppressed != "" {
			continue
		}
		for _, named := range f.Indicators {
			i, known := index[named]
			if !known {
				i, index[named], list = len(list), len(list), append(list, Indicator{Type: named.Type, Value: named.Value})
			}
			seen := span{list[i].First, list[i].Last}
			if seen.add(f.Time, f.LastTime); f.Since != nil {
				seen.add(f.Since.First.Time, f.Since.Last.Time)
			}
			list[i].First, list[i].Last = seen.first, seen.last
			list[i].Severity, list[i].Findings = max(list[i].Severity, f.Severity), append(list[i].Findings, f.ID)
		}
	}
	slices.SortFunc(list, func(x, y Indicator) int {
		return cmp.Or(cmp.Compare(y.Severity, x.Severity), cmp.Compare(x.Type, y.Type), cmp.Compare(x.Value, y.Value))
	})
	return list
}

func (a *analysis) artifacts() (list []Artifact) {
	of := func(kind string, f *model.File) Artifact {
		return Artifact{Kind: kind, Agent: f.Agent, Name: path.Base(f.Path), Time: f.Modified, Size: f.Size, Cite: f.Cite(), Sight: f.Sight}
	}
	for _, v := range a.host.FileVersions {
		item := of("file_version", v.File)
		item.Time, item.SessionID, item.Version = cmp.Or(v.Time, item.Time), v.SessionID, v.Version
		item.Resolved, item.Path, item.ResolvedBy = new(v.Path != ""), v.Path, v.ResolvedBy
		list = append(list, item)
	}
	for _, job := range a.host.Jobs {
		list = append(list, Artifact{
			Kind: "job", Agent: job.Agent, Name: job.ID, Time: job.Created, SessionID: job.SessionID, Cite: job.Cite, Sight: job.Sight,
			State: job.State, Cwd: job.Cwd, Flags: strings.Join(job.Flags, " "), Tasks: job.Shell, States: job.States,
		})
	}
	for _, snapshot := range a.host.Snapshots {
		item := of("shell_snapshot", snapshot.File)
		item.Time, item.Shell = snapshot.Time, snapshot.Shell
		list = append(list, item)
	}
	for _, paste := range a.host.Pastes {
		item := of("paste", paste.File)
		item.Matches = &paste.Matches
		list = append(list, item)
	}
	return list
}
