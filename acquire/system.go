package acquire

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/acquire/internal/collection"
	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
)

// addMachine adds the running machine: its system, and one home or all.
func (set *sourceSet) addMachine(machine Machine, named Sources) error {
	top, err := hostfs.Open(machine.Root)
	if err != nil {
		return fmt.Errorf("this machine's root: %w", err)
	}
	hostRoot := filepath.VolumeName(machine.Root) + "/"
	system := set.add(&source{
		Source: bundle.Source{Type: bundle.SystemSource, Location: machine.Root, HostPaths: []string{hostRoot}},
		top:    top, name: "system", named: "this machine", catalogued: named.AllUsers || len(named.Include) == 0,
	})
	system.system = system
	set.addOtherDrives(system)
	if named.AllUsers {
		set.addUsers(system)
		return nil
	}
	var home *source
	if machine.Home != "" {
		rel := path.Clean("/" + filepath.ToSlash(strings.TrimPrefix(machine.Home, filepath.VolumeName(machine.Home))))[1:]
		home = set.addUser(system, rel, machine.Account)
	}
	if home != nil {
		home.getenv, home.catalogued = machine.Getenv, system.catalogued
	} else if system.catalogued { // a list of paths alone needs no home
		return fmt.Errorf("the current user's home folder %q does not exist; name a source", machine.Home)
	}
	return nil
}

// addOtherDrives lets a project on another drive of a running Windows machine be found.
func (set *sourceSet) addOtherDrives(system *source) {
	for letter := 'C'; runtime.GOOS == "windows" && len(system.Location) == len(`C:\`) && letter <= 'Z'; letter++ {
		drive := string(letter) + `:\`
		if top, err := hostfs.Open(drive); err == nil && strings.EqualFold(drive, system.Location) {
			top.Close()
		} else if err == nil {
			set.add(&source{
				Source: bundle.Source{Type: bundle.SystemSource, Location: drive, HostPaths: []string{drive}},
				top:    top, name: "drive-" + string(letter), system: system,
			})
		}
	}
}

var (
	systemFolder = regexp.MustCompile(`(?i)^(home|Users|root|etc|ProgramData|Program Files)$`)
	// KAPE names a drive's folder "C"; Velociraptor "C%3A" or "%5C%5C.%5CC%3A".
	driveFolder        = regexp.MustCompile(`^(?:%5C%5C\.%5C)?([A-Za-z])(?:%3A|:)?$`)
	velociraptorUpload = regexp.MustCompile(`[/\\]uploads[/\\](auto|file|ntfs|lazy_ntfs)([/\\]|$)`)
)

// addRoot adds the systems in a mounted image or in a collector's output, where they lie a few folders down.
func (set *sourceSet) addRoot(named, location string) error {
	top, _, err := set.openNamed(location)
	if err != nil {
		return err
	}
	return set.addSystems(named, top)
}

var errNoSystem = errors.New("it holds no system: looked for home, Users, root, etc and ProgramData in it and five folders down")

func (set *sourceSet) addSystems(named string, folder *hostfs.Folder) error {
	tops, err := set.systemTops(folder, 5, false)
	if err != nil {
		return err
	}
	if len(tops) == 0 {
		return errNoSystem
	}
	var first *source
	for _, top := range tops {
		location := top.Location()
		top.Escaped = velociraptorUpload.MatchString(location)
		system := set.add(&source{
			Source: bundle.Source{Type: bundle.SystemSource, Location: location, HostPaths: []string{"/", "C:/"}},
			top:    top, name: "system", named: named, catalogued: true,
		})
		system.system = system
		// The drives of one collection are one machine.
		if drive := driveFolder.FindStringSubmatch(filepath.Base(location)); drive != nil && len(tops) > 1 && !strings.EqualFold(drive[1], "C") {
			system.HostPaths = []string{drive[1] + ":/"}
			system.name = "drive-" + strings.ToUpper(drive[1])
			if first != nil && filepath.Dir(first.Location) == filepath.Dir(location) {
				system.system = first
			}
		} else {
			first = system
		}
		set.addUsers(system)
	}
	return nil
}

// systemTops opens the folders, at or below this one, that are the top of a system.
func (set *sourceSet) systemTops(folder *hostfs.Folder, depth int, isInCollection bool) (tops []*hostfs.Folder, err error) {
	if !isInCollection {
		if folder, isInCollection, err = set.enterCollection(folder); err != nil {
			return nil, err
		}
	}
	var subfolders []hostfs.Entry
	entries, _ := folder.List() // a folder that cannot be listed shows no system
	for _, entry := range entries {
		if entry, err := entry.Stat(); err == nil && entry.Info.IsDir() {
			subfolders = append(subfolders, entry)
		}
	}
	if slices.ContainsFunc(subfolders, func(e hostfs.Entry) bool { return systemFolder.MatchString(e.Name) }) {
		top, err := folder.AsTop()
		return []*hostfs.Folder{top}, err
	}
	for _, entry := range subfolders {
		if depth == 0 {
			break
		}
		below, err := entry.EnterAsTop()
		if err != nil {
			continue
		}
		found, err := set.systemTops(below, depth-1, isInCollection)
		// A further drive may hold projects and nothing else.
		if err == nil && len(found) == 0 && len(tops) > 0 && driveFolder.MatchString(entry.Name) {
			found = make([]*hostfs.Folder, 1)
			found[0], err = below.AsTop()
		}
		below.Close()
		if err != nil {
			return nil, err
		}
		tops = append(tops, found...)
	}
	return tops, nil
}

// enterCollection returns the collected files, with their true times, if folder is a collector's output.
// Otherwise it returns folder.
func (set *sourceSet) enterCollection(folder *hostfs.Folder) (_ *hostfs.Folder, isCollection bool, err error) {
	entries, _ := folder.List()
	// An image's own top may hold anything, such as a folder of uploads.
	if slices.ContainsFunc(entries, func(e hostfs.Entry) bool { return systemFolder.MatchString(e.Name) }) {
		return folder, false, nil
	}
	kept, err := folder.AsTop()
	if err != nil {
		return folder, false, nil // it shows no system either
	}
	found, err := collection.Recognize(kept.Dir())
	if found == nil {
		kept.Close()
		return folder, false, err
	}
	set.closers = append(set.closers, kept.Close)
	set.collections = append(set.collections, Collection{found.Collector, found.Host, found.Problems})
	return hostfs.Top(found.Files), true, nil
}

var homeFolders = []string{"home/*", "Users/*", "root", "var/root", "var/home/*", "usr/home/*", "System/Volumes/Data/Users/*"}

// addUsers adds the homes in their usual places, and those elsewhere in which a service account has run an agent.
func (set *sourceSet) addUsers(system *source) {
	paths := &resolver{sources: []*source{system}, described: []bundle.Source{system.Source}}
	for _, pattern := range homeFolders {
		for _, found := range paths.glob(system, "", pattern) {
			if found.err == nil {
				set.addUser(system, found.path, path.Base(found.path))
			}
		}
	}
	accounts := paths.resolve(system, "etc/passwd", true)
	if accounts.err != nil {
		return
	}
	for line := range strings.Lines(string(readSmall(accounts.entry))) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) < 6 || strings.Trim(fields[5], "/") == "" {
			continue
		}
		if home := strings.Trim(path.Clean(fields[5]), "/"); holdsAgent(paths, system, home) {
			set.addUser(system, home, fields[0])
		}
	}
}

func holdsAgent(paths *resolver, system *source, home string) bool {
	known := catalog.Load()
	if paths.resolve(system, home, true).err != nil {
		return false
	}
	return slices.ContainsFunc(known.Agents, func(agent *catalog.Agent) bool {
		return agent.Kind == "" && slices.ContainsFunc(agent.Stores, func(store string) bool {
			return slices.ContainsFunc(paths.glob(system, home, plainPattern(store)), func(f found) bool { return f.err == nil })
		})
	})
}

// addUser adds the home at a path of a system. It returns nil if there is no such folder.
func (set *sourceSet) addUser(system *source, home, user string) *source {
	at := (&resolver{sources: []*source{system}, described: []bundle.Source{system.Source}}).resolve(system, home, true)
	if at.isAbsent() || at.err == nil && !at.isFolder() {
		return nil
	}
	var hostPaths []string
	for _, top := range system.HostPaths {
		hostPaths = append(hostPaths, slices.Compact([]string{top + home, top + at.real})...)
	}
	s := &source{
		Source: bundle.Source{Type: bundle.HomeSource, User: user, Location: filepath.Join(system.Location, at.real), HostPaths: hostPaths},
		name:   path.Base(home), system: system, named: system.named, catalogued: true, failure: at.err,
	}
	if at.err == nil && at.real != "" {
		s.Location = at.entry.Location()
	}
	if i := slices.IndexFunc(set.list, func(other *source) bool { return other.Type == s.Type && other.Location == s.Location }); i >= 0 {
		set.list[i].HostPaths = slices.Compact(slices.Sorted(slices.Values(append(set.list[i].HostPaths, hostPaths...))))
		return set.list[i]
	}
	if s.failure == nil && at.real == "" {
		s.top, s.failure = system.top.AsTop()
	} else if s.failure == nil {
		s.top, s.failure = at.entry.EnterAsTop()
	}
	return set.add(s)
}
