// Package sources finds the cases that folders, files and registries hold, and opens each.
package sources

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/registry"
)

// A Target is something that may be a case.
type Target struct {
	Name string
	// Place is a reference or an absolute path.
	Place  string
	Remote bool
	// longName is the path as it was given, for when two folders have one name.
	longName string
	// Found is set for a tag that nobody named, which need not hold a case.
	Found bool
}

// A Listing is all that the sources hold. Every shard makes the whole of it.
type Listing struct {
	Targets []Target
	places  map[string]bool
	// Skipped is what lay among the cases and is none.
	Skipped []Remark
	// Failed are the sources that could not be listed.
	Failed []Remark
}

// A Remark is said of something that was taken for a source or a case.
type Remark struct{ Name, Reason string }

const parallelListings = 8

// List finds the cases of folders, case files, repositories and references.
func List(ctx context.Context, client *registry.Client, sources []string) Listing {
	parts := make([]Listing, len(sources))
	var group errgroup.Group
	group.SetLimit(parallelListings)
	for i, source := range sources {
		group.Go(func() error {
			if isReference(source) {
				parts[i].addRepository(ctx, client, source)
			} else {
				parts[i].addPath(source)
			}
			return nil
		})
	}
	_ = group.Wait() // failures are in the parts
	all := Listing{places: map[string]bool{}}
	namesakes := map[string]int{}
	for _, part := range parts {
		all.Skipped = append(all.Skipped, part.Skipped...)
		all.Failed = append(all.Failed, part.Failed...)
		for _, t := range part.Targets {
			if !all.places[t.Place] {
				all.places[t.Place] = true
				all.Targets = append(all.Targets, t)
				namesakes[t.Name]++
			}
		}
	}
	for i, t := range all.Targets {
		if namesakes[t.Name] > 1 {
			all.Targets[i].Name = cmp.Or(t.longName, t.Name)
		}
	}
	return all
}

// isReference takes a source for a path whenever it, or the folder that it would be in, exists.
func isReference(source string) bool {
	first, _, _ := strings.Cut(source, "/")
	_, err := os.Lstat(first)
	return err != nil && registry.CheckReference(source) == nil
}

// Names describes the sources without saying where this machine keeps them.
func Names(sources []string) (names []string) {
	for _, source := range sources {
		if !isReference(source) {
			source = localTarget(source).Name
		}
		names = append(names, source)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (l *Listing) addRepository(ctx context.Context, client *registry.Client, source string) {
	if strings.ContainsAny(path.Base(source), ":@") {
		l.Targets = append(l.Targets, Target{Name: source, Place: source, Remote: true})
		return
	}
	tags, err := client.Tags(ctx, source)
	if err == nil && len(tags) == 0 {
		err = errors.New("the repository has no tags")
	}
	if err != nil {
		l.Failed = append(l.Failed, Remark{source, err.Error()})
	}
	for _, tag := range tags {
		l.Targets = append(l.Targets, Target{Name: source + ":" + tag, Place: source + ":" + tag, Remote: true, Found: true})
	}
}

func (l *Listing) addPath(source string) {
	self := localTarget(source)
	info, err := os.Stat(source)
	if err == nil && (!info.IsDir() || isCaseFolder(source)) {
		l.Targets = append(l.Targets, self)
		return
	}
	entries, err := os.ReadDir(source)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such folder or file, and it is not a reference of the form HOST/REPOSITORY[:TAG]")
	}
	if err != nil {
		l.Failed = append(l.Failed, Remark{self.Name, self.Describe(err)})
		return
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			l.addEntry(localTarget(filepath.Join(source, entry.Name())))
		}
	}
	if len(l.Targets) == 0 {
		l.Failed = append(l.Failed, Remark{self.Name, "the folder holds no case"})
	}
}

// addEntry takes in what might be a damaged case, and says so of what it leaves out.
func (l *Listing) addEntry(t Target) {
	info, err := os.Stat(t.Place)
	switch {
	case err != nil, info.IsDir() && isCaseFolder(t.Place), info.Mode().IsRegular() && isTarFile(t.Place):
		l.Targets = append(l.Targets, t)
	case !info.IsDir():
		l.Skipped = append(l.Skipped, Remark{t.Name, "it is not a tar file"})
	case !strings.HasSuffix(t.Place, ".state") && !IsOutput(t.Place):
		l.Skipped = append(l.Skipped, Remark{t.Name, "the folder is not a case, and was not searched for any"})
	}
}

func localTarget(given string) Target {
	place, err := filepath.Abs(given)
	if err != nil { // the working folder is gone, and opening the case will say so
		place = given
	}
	return Target{Name: asText(filepath.Base(place)), Place: place, longName: asText(filepath.ToSlash(filepath.Clean(given)))}
}

// asText keeps apart names that JSON would merge.
func asText(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return bundle.EscapePath(name)
}

// Describe words an error without the folder that the case is in, which differs from machine to machine.
func (t Target) Describe(err error) string {
	if folder := filepath.Dir(t.Place); !t.Remote && folder != filepath.Dir(folder) {
		return strings.ReplaceAll(err.Error(), folder+string(filepath.Separator), "")
	}
	return err.Error()
}

// isCaseFolder reports whether a folder has any part of a case, or will not say.
func isCaseFolder(folder string) bool {
	return slices.ContainsFunc([]string{"index.json", "oci-layout", "blobs"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return !errors.Is(err, fs.ErrNotExist)
	})
}

// isTarFile reports whether a file has a tar file's name or first header, or will not say.
func isTarFile(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	const magic, offset = "ustar", 257
	header := make([]byte, len(magic))
	_, _ = file.ReadAt(header, offset) // a shorter file has no header
	return string(header) == magic || strings.EqualFold(filepath.Ext(name), ".tar")
}

// The files by which an output folder is known.
const (
	SurveyName = "survey.json"
	// UnfinishedName is there from the start of a run to its end, and is its lock.
	UnfinishedName = "UNFINISHED"
	HuntName       = "hunt.json"
)

// IsOutput reports whether a folder holds the reports of a fleet or a hunt.
func IsOutput(folder string) bool {
	return slices.ContainsFunc([]string{SurveyName, UnfinishedName, HuntName}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	})
}
