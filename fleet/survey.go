package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/verify"
)

// surveyFormat changes whenever an older survey would be misread.
const surveyFormat = 1

// A survey is all that a run learned, before correlation. Merges and later runs start from it.
type survey struct {
	Format int   `json:"format"`
	Run    run   `json:"run"`
	Shard  Shard `json:"shard,omitzero"`
	// Missing are the shards that a merge went without.
	Missing []Shard `json:"missing_shards,omitempty"`
	// Listed names every target, of any shard.
	Listed  []string  `json:"listed,omitempty"`
	Skipped []Remark  `json:"skipped,omitempty"`
	Records []*record `json:"records"`
	// Earlier is what the previous run had seen, in any shard.
	Earlier []baseline `json:"earlier,omitempty"`
}

// A run is what the shards of one run have in common.
type run struct {
	Settings
	Sources []string        `json:"sources"`
	Rules   []digest.Digest `json:"rules,omitempty"`
	// Compared is set if there was a previous run.
	Compared bool `json:"compared,omitempty"`
}

// A record is what came of examining one case.
type record struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Problem string  `json:"problem,omitempty"`
	verify.Verdict
	// Chain is set if the stored bytes are intact, and Profile if the case was analyzed.
	Chain   *chain   `json:"chain,omitempty"`
	Profile *profile `json:"profile,omitempty"`
}

// sort puts the lists in the order that does not depend on who finished first.
func (s *survey) sort() {
	slices.Sort(s.Listed)
	s.Listed = slices.Compact(s.Listed)
	slices.SortFunc(s.Skipped, compareRemarks)
	s.Skipped = slices.Compact(s.Skipped)
	// Every shard records a source that it could not list.
	slices.SortFunc(s.Records, func(a, b *record) int { return compareRemarks(Remark{a.Name, a.Problem}, Remark{b.Name, b.Problem}) })
	s.Records = slices.CompactFunc(s.Records, func(a, b *record) bool { return a.Name == b.Name && a.Problem == b.Problem })
	slices.SortStableFunc(s.Earlier, func(a, b baseline) int { return cmp.Compare(a.Name, b.Name) })
	s.Earlier = slices.CompactFunc(s.Earlier, func(a, b baseline) bool { return a.Name == b.Name })
}

func compareRemarks(a, b Remark) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Reason, b.Reason))
}

// surveyEncoding is that of encoding/json, which cannot stream a survey of hundreds of megabytes.
var surveyEncoding = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

func (s *survey) write(w io.Writer) error { return json.MarshalWrite(w, s, surveyEncoding) }

// errNoSurvey means that no run has finished in a folder.
var errNoSurvey = errors.New("it holds no finished run of 'locard fleet'")

func readSurvey(folder string) (*survey, error) {
	name := filepath.Join(folder, surveyName)
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", folder, errNoSurvey)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	s := new(survey)
	err = json.UnmarshalRead(file, s, surveyEncoding)
	switch {
	case s.Format > surveyFormat:
		return nil, fmt.Errorf("%s is of format %d, and needs a newer Locard", name, s.Format)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", name, err)
	case s.Format != surveyFormat || slices.Contains(s.Records, nil):
		return nil, fmt.Errorf("%s was not written by 'locard fleet'", name)
	}
	return s, nil
}

// readPrevious returns what the previous run had seen, and its records by name.
func readPrevious(options Options) ([]baseline, map[string]*record, error) {
	var seen []baseline
	records := map[string]*record{}
	if options.Previous != "" {
		s, err := readSurvey(options.Previous)
		if err != nil {
			return nil, nil, fmt.Errorf("the previous run: %w", err)
		}
		if s.Shard.partial() && s.Shard != options.Shard {
			return nil, nil, fmt.Errorf("the previous run: %s holds only shard %s; name the merged folder", options.Previous, s.Shard)
		}
		seen = s.compare().next
		for _, r := range s.Records {
			if options.Shard.owns(r.Name) {
				records[r.Name] = r
			}
		}
	}
	return slices.DeleteFunc(seen, func(b baseline) bool { return slices.Contains(options.Forget, b.Name) }), records, nil
}
