package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// MergeOptions adjust a merge. Only Renderer is required.
type MergeOptions struct {
	Renderer Renderer
	// AsOf, if set, replaces that of the shards' Settings.
	AsOf time.Time
	// Unfinished is told of each folder in which no shard has finished.
	Unfinished func(folder string)
}

// A part is a shard's survey, and the folder that has its reports.
type part struct {
	*survey
	folder string
}

// Merge joins the output folders of one run's shards into what that run would have
// written unsharded. It refuses shards of different runs. A shard that is absent or
// was killed is no error: the Report names it, and each case that it would have had.
func Merge(ctx context.Context, shardFolders []string, folder string, options MergeOptions) (_ *Report, err error) {
	parts, err := readParts(shardFolders, folder, options.Unfinished)
	if err != nil {
		return nil, err
	}
	out, err := openOutput(folder)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, out.close()) }()
	for _, p := range parts {
		for _, r := range p.Records {
			if r.Profile == nil {
				continue
			}
			if err := cmp.Or(out.adopt(p.folder, r), ctx.Err()); err != nil {
				return nil, fmt.Errorf("the reports of shard %s: %w", p.Shard, err)
			}
			out.takeOverCopy(p.folder, r.Name)
		}
	}
	s := join(parts)
	s.Run.AsOf = cmp.Or(options.AsOf, s.Run.AsOf)
	return out.finish(s, options.Renderer)
}

// readParts returns the finished shards, by index.
func readParts(folders []string, out string, unfinished func(string)) (map[int]part, error) {
	parts := map[int]part{}
	var first part
	for _, folder := range folders {
		if sameFolder(folder, out) {
			return nil, fmt.Errorf("%s cannot be both a shard and the output", folder)
		}
		s, err := readSurvey(folder)
		if errors.Is(err, errNoSurvey) || exists(folder, unfinishedName) {
			if unfinished != nil {
				unfinished(folder)
			}
			continue
		} else if err != nil {
			return nil, err
		}
		p := part{s, folder}
		first = cmp.Or(first, p)
		if s.Shard.Count == 0 {
			return nil, fmt.Errorf("%s is not a shard: it was written without --shard", folder)
		} else if what := difference(first.survey, s); what != "" {
			return nil, fmt.Errorf("%s and %s are shards of different runs: they differ in %s", first.folder, folder, what)
		} else if twin, known := parts[s.Shard.Index]; known {
			return nil, fmt.Errorf("%s and %s are both shard %s", twin.folder, folder, s.Shard)
		}
		parts[s.Shard.Index] = p
	}
	if len(parts) == 0 {
		return nil, errors.New("no shard has finished, so there is nothing to merge")
	}
	return parts, nil
}

// difference names the first thing that shows two surveys to be of different runs.
func difference(x, y *survey) string {
	switch a, b := x.Run, y.Run; {
	case x.Shard.Count != y.Shard.Count:
		return fmt.Sprintf("the number of shards (%d and %d)", x.Shard.Count, y.Shard.Count)
	case a.Label != b.Label:
		return fmt.Sprintf("the label (%q and %q)", a.Label, b.Label)
	case a.Version != b.Version:
		return fmt.Sprintf("Locard's version (%s and %s)", a.Version, b.Version)
	case !slices.Equal(a.Sources, b.Sources):
		return "the sources"
	case !slices.Equal(a.Rules, b.Rules):
		return "the rules"
	case !slices.Equal(a.Trust, b.Trust):
		return "the signers or time sources"
	case !slices.Equal(a.Require, b.Require), a.FailOn != b.FailOn, a.FailOnNew != b.FailOnNew, a.FailOnGaps != b.FailOnGaps:
		return "the conditions"
	case !a.AsOf.Equal(b.AsOf), a.QuietAfter != b.QuietAfter:
		return "when a host counts as quiet"
	case a.Compared != b.Compared:
		return "whether there was a previous run"
	}
	return ""
}

func join(parts map[int]part) *survey {
	indexes := slices.Sorted(maps.Keys(parts))
	count := parts[indexes[0]].Shard.Count
	s := &survey{Format: surveyFormat, Run: parts[indexes[0]].Run}
	for i := range count {
		if _, present := parts[i]; !present {
			s.Missing = append(s.Missing, Shard{i, count})
		}
	}
	listedByOwner := map[string]bool{}
	for _, i := range indexes {
		p := parts[i]
		s.Records = append(s.Records, p.Records...)
		s.Skipped = append(s.Skipped, p.Skipped...)
		for _, name := range p.Listed {
			listedByOwner[name] = listedByOwner[name] || p.Shard.owns(name)
		}
		for _, b := range p.Earlier {
			if _, present := parts[owner(b.Name, count)]; !present || p.Shard.owns(b.Name) {
				s.Earlier = append(s.Earlier, b)
			}
		}
	}
	for name, examined := range listedByOwner {
		s.Listed = append(s.Listed, name)
		shard := Shard{owner(name, count), count}
		if _, present := parts[shard.Index]; !present {
			s.Records = append(s.Records, unread(name, NotExamined, fmt.Sprintf("its shard, %s, is missing", shard)))
		} else if !examined {
			s.Records = append(s.Records, unread(name, NotExamined, fmt.Sprintf("its shard, %s, did not find it, and another did", shard)))
		}
	}
	return s
}
