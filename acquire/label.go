package acquire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
)

// label gives each source its ID. A source keeps the ID that the case already
// has for it, even when it is mounted somewhere else.
func (set *sourceSet) label(previous *bundle.View) []bundle.Source {
	taken := map[string]bool{}
	for _, isSame := range []func(*source, bundle.Source) bool{
		func(s *source, old bundle.Source) bool { return s.Location == old.Location && s.label() == old.ID },
		func(s *source, old bundle.Source) bool { return s.Location == old.Location },
		func(s *source, old bundle.Source) bool { return s.holdsTranscriptOf(previous, old.ID) },
		func(s *source, old bundle.Source) bool { return s.label() == old.ID },
	} {
		for _, s := range set.list {
			for _, old := range previous.Sources {
				if s.ID == "" && !taken[old.ID] && s.Type == old.Type && isSame(s, old) {
					s.ID, taken[old.ID] = old.ID, true
				}
			}
		}
	}
	for _, old := range previous.Sources {
		taken[old.ID] = true
	}
	for _, s := range set.list {
		for candidate, n := s.label(), 2; s.ID == ""; candidate, n = fmt.Sprintf("%s-%d", s.label(), n), n+1 {
			if !taken[candidate] {
				s.ID, taken[candidate] = candidate, true
			}
		}
	}
	described := make([]bundle.Source, len(set.list))
	for i, s := range set.list {
		if s.system != nil {
			s.System = s.system.ID
		}
		if j := slices.IndexFunc(previous.Sources, func(old bundle.Source) bool { return old.ID == s.ID }); j >= 0 && s.AnyHome {
			s.User = previous.Sources[j].User // a new mount point says nothing about whose it is
		}
		described[i] = s.Source
	}
	return described
}

func (s *source) label() string {
	if name := strings.Trim(s.name, `./\`); name != "" {
		return bundle.EscapePath(name)
	}
	return string(s.Type)
}

// holdsTranscriptOf recognises a home by a transcript whose name holds a random id, which no other home has.
func (s *source) holdsTranscriptOf(previous *bundle.View, id string) bool {
	paths, tries := &resolver{sources: []*source{s}}, 0
	defer s.forget()
	for _, f := range previous.Files {
		if f.Source != id || f.Kind != catalog.Transcript || f.Change == bundle.Vanished || strings.Count(f.Rel(), "-") < 4 {
			continue
		}
		if paths.resolve(s, bundle.UnescapePath(f.Path), false).err == nil {
			return true
		}
		tries++
		if tries == 500 {
			break
		}
	}
	return false
}
