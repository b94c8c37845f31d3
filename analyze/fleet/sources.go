package fleet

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

// A target is something that may be a case.
type target struct {
	name string
	// place is a reference or an absolute path.
	place  string
	remote bool
	// longName is the path as it was given, for when two folders have one name.
	longName string
	// found is set for a tag that nobody named, which need not hold a case.
	found bool
}

// A listing is all that the sources hold. Every shard makes the whole of it.
type listing struct {
	targets []target
	places  map[string]bool
	skipped []Remark
	// failed are the sources that could not be listed.
	failed []*record
}

const parallelListings = 8

func list(ctx context.Context, client *registry.Client, sources []string) listing {
	parts := make([]listing, len(sources))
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
	all := listing{places: map[string]bool{}}
	namesakes := map[string]int{}
	for _, part := range parts {
		all.skipped, all.failed = append(all.skipped, part.skipped...), append(all.failed, part.failed...)
		for _, t := range part.targets {
			if !all.places[t.place] {
				all.places[t.place], all.targets = true, append(all.targets, t)
				namesakes[t.name]++
			}
		}
	}
	for i, t := range all.targets {
		if namesakes[t.name] > 1 {
			all.targets[i].name = cmp.Or(t.longName, t.name)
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

// sourceNames describes the sources without saying where this machine keeps them.
func sourceNames(sources []string) (names []string) {
	for _, source := range sources {
		if !isReference(source) {
			source = localTarget(source).name
		}
		names = append(names, source)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (l *listing) addRepository(ctx context.Context, client *registry.Client, source string) {
	if strings.ContainsAny(path.Base(source), ":@") {
		l.targets = append(l.targets, target{name: source, place: source, remote: true})
		return
	}
	tags, err := client.Tags(ctx, source)
	if err == nil && len(tags) == 0 {
		err = errors.New("the repository has no tags")
	}
	if err != nil {
		l.failed = append(l.failed, unread(source, Unreadable, err.Error()))
	}
	for _, tag := range tags {
		l.targets = append(l.targets, target{name: source + ":" + tag, place: source + ":" + tag, remote: true, found: true})
	}
}

func (l *listing) addPath(source string) {
	self := localTarget(source)
	info, err := os.Stat(source)
	if err == nil && (!info.IsDir() || isCaseFolder(source)) {
		l.targets = append(l.targets, self)
		return
	}
	entries, err := os.ReadDir(source)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such folder or file, and it is not a reference of the form HOST/REPOSITORY[:TAG]")
	}
	if err != nil {
		l.failed = append(l.failed, unread(self.name, Unreadable, self.describe(err)))
		return
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			l.addEntry(localTarget(filepath.Join(source, entry.Name())))
		}
	}
	if len(l.targets) == 0 {
		l.failed = append(l.failed, unread(self.name, Unreadable, "the folder holds no case"))
	}
}

// addEntry takes in what might be a damaged case, and says so of what it leaves out.
func (l *listing) addEntry(t target) {
	info, err := os.Stat(t.place)
	switch {
	case err != nil, info.IsDir() && isCaseFolder(t.place), info.Mode().IsRegular() && isTarFile(t.place):
		l.targets = append(l.targets, t)
	case !info.IsDir():
		l.skipped = append(l.skipped, Remark{t.name, "it is not a tar file"})
	case !strings.HasSuffix(t.place, ".state") && !isOutput(t.place):
		l.skipped = append(l.skipped, Remark{t.name, "the folder is not a case, and was not searched for any"})
	}
}

func localTarget(given string) target {
	place, err := filepath.Abs(given)
	if err != nil { // the working folder is gone, and opening the case will say so
		place = given
	}
	return target{name: asText(filepath.Base(place)), place: place, longName: asText(filepath.ToSlash(filepath.Clean(given)))}
}

// asText keeps apart names that JSON would merge.
func asText(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return bundle.EscapePath(name)
}

// describe words an error without the folder that the case is in, which differs from machine to machine.
func (t target) describe(err error) string {
	if folder := filepath.Dir(t.place); !t.remote && folder != filepath.Dir(folder) {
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
