package verify

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle"
)

// Reports claims that a folder holds, unchanged, every report of one recorded analysis.
type Reports struct {
	Claim
	// Event is the recorded analysis that the folder is most like, or 0 if there is none.
	Event   int      `json:"event"`
	Same    []string `json:"same,omitempty"`
	Changed []string `json:"changed,omitempty"`
	Missing []string `json:"missing,omitempty"`
	// Unrecorded are the folder's other files, for which the case does not vouch.
	Unrecorded []string `json:"unrecorded,omitempty"`
}

// checkReports needs no identity: a receipt states each report's digest in the clear.
func checkReports(ctx context.Context, c *bundle.Case, folder fs.FS, v *Verdict) (*Reports, error) {
	files, err := digestFiles(ctx, folder)
	if err != nil {
		return nil, fmt.Errorf("reading the reports: %w", err)
	}
	var best *Reports
	for _, event := range c.Events {
		if event.Receipt != nil && event.Receipt.Kind == bundle.EventAnalysis && len(event.Receipt.Layers) > 0 {
			if r := compareReports(event, files); best == nil || r.closerThan(best) {
				best = r
			}
		}
	}
	switch {
	case best == nil:
		return &Reports{Claim: Claim{No, "the case records no analysis"}}, nil
	case best.faults() > 0:
		best.Claim = Claim{No, fmt.Sprintf("they are not those that event %d records", best.Event) +
			listed("changed", best.Changed) + listed("missing", best.Missing)}
	case v.Intact.Status == No:
		best.Claim = Claim{NotChecked, "the case is not intact, so its record of the reports cannot be relied on"}
	default:
		best.Claim = Claim{Yes, fmt.Sprintf("the folder holds, unchanged, the %s that event %d records",
			english.Plural(len(best.Same), "report", ""), best.Event)}
	}
	best.Reason += listed("also there, and not recorded", best.Unrecorded)
	return best, nil
}

func listed(label string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; " + label + ": " + some(names)
}

func (r *Reports) faults() int { return len(r.Changed) + len(r.Missing) }

// closerThan prefers a whole match, and then the earliest event with the most files alike.
func (r *Reports) closerThan(other *Reports) bool {
	if (r.faults() == 0) != (other.faults() == 0) {
		return r.faults() == 0
	}
	return len(r.Same) > len(other.Same)
}

func compareReports(event *bundle.Event, files map[string]digest.Digest) *Reports {
	r, others := &Reports{Event: event.Sequence}, maps.Clone(files)
	for _, report := range event.Receipt.Attachments() {
		switch got, found := files[report.Name]; {
		case !found:
			r.Missing = append(r.Missing, report.Name)
		case got != report.UnpackedDigest:
			r.Changed = append(r.Changed, report.Name)
		default:
			r.Same = append(r.Same, report.Name)
		}
		delete(others, report.Name)
	}
	r.Unrecorded = slices.Sorted(maps.Keys(others))
	return r
}

// indexName starts the names of the cache that analysis keeps beside its reports. It is no report.
const indexName = ".locard-index"

// digestFiles hashes the files directly in a folder. Only the folder names what is opened, never the case.
func digestFiles(ctx context.Context, folder fs.FS) (map[string]digest.Digest, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, err
	}
	files := map[string]digest.Digest{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), indexName) {
			continue
		}
		if info, err := fs.Stat(folder, entry.Name()); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if files[entry.Name()], err = digestFile(folder, entry.Name()); err != nil {
			return nil, err
		}
	}
	return files, ctx.Err()
}

func digestFile(folder fs.FS, name string) (digest.Digest, error) {
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return digest.FromReader(file)
}
