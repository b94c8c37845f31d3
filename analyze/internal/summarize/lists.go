package summarize

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

// Indicators lists what the findings name, the most severe first. Suppressed findings name nothing.
func Indicators(findings []*output.Finding) []output.Indicator {
	var list []output.Indicator
	places := map[[2]string]int{}
	for _, f := range findings {
		if f.Suppressed != "" {
			continue
		}
		for _, named := range f.Indicators {
			key := [2]string{named.Type, named.Value}
			if _, known := places[key]; !known {
				places[key] = len(list)
				list = append(list, output.Indicator{Type: named.Type, Value: named.Value})
			}
			addFinding(&list[places[key]], f)
		}
	}
	slices.SortFunc(list, func(x, y output.Indicator) int {
		return cmp.Or(cmp.Compare(y.Severity, x.Severity), cmp.Compare(x.Type, y.Type), cmp.Compare(x.Value, y.Value))
	})
	return list
}

func addFinding(indicator *output.Indicator, f *output.Finding) {
	seen := output.Period{First: indicator.First, Last: indicator.Last}
	seen.Add(f.Time, f.LastTime)
	if f.Since != nil {
		seen.Add(f.Since.First.Time, f.Since.Last.Time)
	}
	indicator.First, indicator.Last = seen.First, seen.Last
	indicator.Severity = max(indicator.Severity, f.Severity)
	indicator.Findings = append(indicator.Findings, f.ID)
}

// Artifacts lists what the clients keep beside their transcripts.
func Artifacts(host *model.Host) (list []output.Artifact) {
	for _, v := range host.FileVersions {
		item := fileArtifact("file_version", v.File)
		item.Time = cmp.Or(v.Time, item.Time)
		item.SessionID = v.SessionID
		item.Version = v.Version
		item.Resolved = new(v.Path != "")
		item.Path = v.Path
		item.ResolvedBy = v.ResolvedBy
		list = append(list, item)
	}
	for _, job := range host.Jobs {
		list = append(list, output.Artifact{
			Kind: "job", Agent: job.Agent, Name: job.ID, Time: job.Created, SessionID: job.SessionID, Cite: job.Cite, Sight: job.Sight,
			State: job.State, Cwd: job.Cwd, Flags: strings.Join(job.Flags, " "), Tasks: job.Shell, States: job.States,
		})
	}
	for _, snapshot := range host.Snapshots {
		item := fileArtifact("shell_snapshot", snapshot.File)
		item.Time = snapshot.Time
		item.Shell = snapshot.Shell
		list = append(list, item)
	}
	for _, paste := range host.Pastes {
		item := fileArtifact("paste", paste.File)
		item.Matches = &paste.Matches
		list = append(list, item)
	}
	return list
}

func fileArtifact(kind string, f *model.File) output.Artifact {
	return output.Artifact{
		Kind: kind, Agent: f.Agent, Name: path.Base(f.Path), Time: f.Modified, Size: f.Size, Cite: f.Cite(), Sight: f.Sight,
	}
}

// Inputs lists every version of every file.
func Inputs(files []*model.File) []output.Input {
	list := make([]output.Input, 0, len(files))
	for _, f := range files {
		for ; f != nil; f = f.Earlier {
			list = append(list, output.Input{Path: f.Name, SHA256: strings.TrimPrefix(f.Digest, "sha256:"), Size: f.Size})
		}
	}
	return slices.Compact(list)
}
