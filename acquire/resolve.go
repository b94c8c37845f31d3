package acquire

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/acquire/internal/leads"
	"github.com/locard-dfir/locard/bundle"
)

var (
	errOutside   = errors.New("it lies outside the sources")
	errLinkCycle = errors.New("too many links lead to it")
)

// resolver finds paths in the sources. It follows links itself, as the subject
// machine would have, so that none leads to a file of the running machine.
type resolver struct {
	sources   []*source
	described []bundle.Source
}

// found is the outcome of looking for a path.
type found struct {
	// path is what was asked for, with the names' true letter case where no link intervened.
	path string
	// in and real are where it led. entry is valid until the source is released.
	in    *source
	real  string
	entry hostfs.Entry
	links []link
	err   error
}

// link is a link that was followed.
type link struct {
	in    *source
	entry hostfs.Entry
}

func (f found) isAbsent() bool { return errors.Is(f.err, fs.ErrNotExist) }
func (f found) isFolder() bool { return f.err == nil && (f.real == "" || f.entry.Info.IsDir()) }

// locate maps a path as the evidence in a source spells it.
func (r *resolver) locate(from *source, hostPath string) (*source, string, bool) {
	id, escaped, ok := bundle.Locate(r.described, from.ID, hostPath)
	i := slices.IndexFunc(r.sources, func(s *source) bool { return s.ID == id })
	if !ok || i < 0 {
		return nil, "", false
	}
	return r.sources[i], bundle.UnescapePath(escaped), true
}

// join maps a path that is relative to a folder of a source, or absolute.
func (r *resolver) join(in *source, folder, target string) (*source, string, bool) {
	if leads.IsAbsolute(target) {
		return r.locate(in, target)
	}
	joined := path.Join(".", folder, target)
	if in.system != nil && len(r.described) > 0 {
		return r.locate(in, path.Join(in.HostPaths[0], joined)) // it may climb out of a home, or into one
	}
	if joined == "." {
		return in, "", true
	}
	return in, joined, fs.ValidPath(strings.ToValidUTF8(joined, "?"))
}

// target maps the text of a link. Unlike a shell, a link does not expand "~".
func (r *resolver) target(in *source, entry hostfs.Entry, text string) (*source, string, bool) {
	if strings.HasPrefix(text, "~") {
		text = "./" + text
	}
	return r.join(in, path.Dir(entry.Path), filepath.ToSlash(text))
}

// resolve finds a slash-separated path of a source. A link at its end is followed only if follow is set.
func (r *resolver) resolve(in *source, name string, follow bool) found {
	f := found{path: name, in: in}
	for rest := name; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		folder, err := f.folder()
		if err == nil {
			f.entry, err = folder.Find(part)
		}
		f.err = err
		if err != nil {
			f.real = path.Join(f.real, part, rest)
			return f
		}
		f.real = f.entry.Path
		text, isLink := f.entry.LinkTarget()
		if !isLink || rest == "" && !follow {
			continue
		}
		next, target, ok := r.target(f.in, f.entry, text)
		f.links = append(f.links, link{f.in, f.entry})
		if !ok {
			f.err = errOutside
			return f
		} else if len(f.links) > 40 {
			f.err = errLinkCycle
			return f
		}
		f.in = next
		f.real = ""
		rest = path.Join(target, rest)
	}
	if len(f.links) == 0 {
		f.path = f.real
	}
	return f
}

// folder opens what has been found so far.
func (f found) folder() (*hostfs.Folder, error) {
	switch {
	case f.real == "":
		return f.in.top, f.in.failure
	case f.in.opened[f.real] != nil:
		return f.in.opened[f.real], nil
	case !f.entry.Info.IsDir():
		return nil, fs.ErrNotExist
	}
	folder, err := f.entry.Enter()
	if err == nil {
		f.in.opened[f.real] = folder
	}
	return folder, err
}

// glob finds a pattern below a folder, and leaves a link at the end of a match
// unfollowed. A pattern with no wildcard always gives one result, if only a failure.
func (r *resolver) glob(in *source, folder, pattern string) (all []found) {
	wildcard := strings.IndexByte(pattern, '*')
	if wildcard < 0 {
		return []found{r.resolve(in, path.Join(folder, pattern), false)}
	}
	start := strings.LastIndexByte(pattern[:wildcard], '/') + 1
	segment, rest, _ := strings.Cut(pattern[start:], "/")
	parent := r.resolve(in, path.Join(folder, pattern[:start]), true)
	var entries []hostfs.Entry
	if parent.err == nil {
		var open *hostfs.Folder
		open, parent.err = parent.folder()
		if parent.err == nil {
			entries, parent.err = open.List()
		}
	}
	if errors.Is(parent.err, fs.ErrPermission) {
		all = append(all, parent)
	}
	for _, entry := range entries {
		if matches, _ := path.Match(strings.ToLower(segment), strings.ToLower(entry.Name)); !matches {
			continue
		}
		for _, below := range r.glob(in, path.Join(parent.path, entry.Name), rest) {
			// Under a bare * lie other programs' folders, whose locks are no gap in the evidence.
			if below.err == nil || errors.Is(below.err, fs.ErrPermission) && segment != "*" {
				all = append(all, below)
			}
		}
	}
	return all
}

// plainPattern drops the mark between a store and the names to take from it.
func plainPattern(store string) string {
	return strings.TrimPrefix(strings.Replace(store, "//", "/", 1), "/")
}
