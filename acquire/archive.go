package acquire

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/acquire/internal/collection"
	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/bundle"
)

// Archive is a zip or tar file that a home or a root was read from.
type Archive struct {
	Location string        `json:"location"`
	Digest   digest.Digest `json:"digest"`
}

// Collection is the output of Velociraptor, KAPE or UAC, as a folder or in an archive.
type Collection struct {
	Collector string `json:"collector"`
	// Host is the machine's name, if the collector recorded it.
	Host string `json:"host,omitempty"`
	// Problems says which parts of the collector's metadata could not be read.
	Problems []string `json:"problems,omitempty"`
}

// openNamed opens a folder or an archive that the user named. It stays open as long as the set.
func (set *sourceSet) openNamed(location string) (top *hostfs.Folder, isArchive bool, err error) {
	if isFolder(location) {
		top, err = hostfs.Open(location)
		if err == nil {
			set.closers = append(set.closers, top.Close)
		}
		return top, false, err
	}
	archive, err := collection.OpenArchive(set.ctx, location, "")
	if err != nil {
		return nil, true, err
	}
	set.closers = append(set.closers, archive.Close)
	set.archives = append(set.archives, Archive{location, archive.Digest})
	return hostfs.Top(archive.Top), true, nil
}

var archiveEnding = regexp.MustCompile(`(?i)\.(zip|tar|tgz|tzst|tar\.gz|tar\.zstd?)$`)

// addArchivedHome finds the home in an archive: at its top, or below folders that hold nothing else.
// If the archive holds a whole system instead, it adds that.
func (set *sourceSet) addArchivedHome(named string, top *hostfs.Folder) error {
	folder := top
	name := archiveEnding.ReplaceAllString(filepath.Base(top.Location()), "")
	for {
		folder = withCollectorEscapes(folder)
		probe := &source{top: folder, opened: map[string]*hostfs.Folder{}}
		if holdsAgent(&resolver{sources: []*source{probe}}, probe, "") {
			break
		}
		only, ok := onlyFolderIn(folder)
		if ok {
			folder = only
			name = filepath.Base(only.Location())
			continue
		}
		if err := set.addSystems(named, top); !errors.Is(err, errNoSystem) {
			return err
		}
		break
	}
	set.addHomeFolder(named, name, folder)
	return nil
}

func onlyFolderIn(folder *hostfs.Folder) (*hostfs.Folder, bool) {
	entries, _ := folder.List() // an archive's folder can always be listed
	entries = slices.DeleteFunc(slices.Clone(entries), func(e hostfs.Entry) bool {
		return e.Name == "__MACOSX" || e.Name == ".DS_Store" || strings.HasPrefix(e.Name, "._")
	})
	if len(entries) != 1 {
		return nil, false
	}
	entry, err := entries[0].Stat()
	if err != nil || !entry.Info.IsDir() {
		return nil, false
	}
	only, err := entry.EnterAsTop()
	return only, err == nil
}

// noteArchives records, for each source that lies in an archive, that archive's digest.
func (c *collector) noteArchives() {
	for _, archive := range c.set.archives {
		for _, s := range c.sources {
			if rel, err := filepath.Rel(archive.Location, s.Location); err == nil && filepath.IsLocal(rel) {
				c.roots[rootKey{source: s.ID, hostPath: originArchive}] = bundle.Root{
					Source: s.ID, Origin: originArchive, State: bundle.RootExamined, Detail: archive.String(),
				}
			}
		}
	}
}

// String names the archive and its digest.
func (a Archive) String() string {
	return fmt.Sprintf("read from the archive %s, %s", strings.ToValidUTF8(filepath.Base(a.Location), "\uFFFD"), a.Digest)
}

// hostName returns the name that the collections give their machine, or "" if they give none or several.
func (set *sourceSet) hostName() (name string) {
	for _, c := range set.collections {
		if name != "" && c.Host != "" && !strings.EqualFold(c.Host, name) {
			return ""
		} else if name == "" {
			name = c.Host
		}
	}
	return name
}
