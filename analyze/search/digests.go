package search

import (
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/bundle"
)

// findDigests finds the versions of files whose SHA-256 is a term, whether or not the case stores their content.
func findDigests(view *bundle.View, query *Query, filter *hitFilter, found func(Hit) error) error {
	terms := map[string]string{}
	for _, t := range query.terms {
		terms["sha256:"+strings.TrimPrefix(strings.ToLower(strings.TrimSpace(t.label)), "sha256:")] = t.label
	}
	for _, newest := range view.Files {
		var last string
		for version := newest; version != nil; version = version.Earlier {
			digest := version.Digest.String()
			term, wanted := terms[digest]
			if !wanted || digest == last {
				continue
			}
			last = digest
			hit := Hit{
				Cite: analyze.Citation{Path: newest.Name(), Digest: digest}, Agent: version.Agent, Term: term,
				Text: "the file has this SHA-256 digest", IsDigest: true,
			}
			stored := newest.LastStored()
			hit.Earlier = stored != nil && stored.Digest != version.Digest
			hit.Cite.Earlier = hit.Earlier
			hit.Gone = !hit.Earlier && newest.Change == bundle.Vanished
			if !filter.keeps(&hit, version.Source, reread.Place{}) {
				continue
			}
			if err := found(hit); err != nil {
				return err
			}
		}
	}
	return nil
}
