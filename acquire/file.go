package acquire

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/acquire/internal/leads"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
)

// maxSteering is how much of a configuration file is searched for leads.
const maxSteering = 16 << 20

// steeringKinds can name further files.
var steeringKinds = []string{"settings", "mcp", "hook", "instructions", "plugin", catalog.Startup}

func (c *collector) describe(in *source, entry hostfs.Entry, info fs.FileInfo, r role) (*bundle.File, hostfs.Details) {
	f := &bundle.File{
		Source: in.ID, Path: bundle.EscapePath(entry.Path), Root: bundle.EscapePath(r.root),
		User: r.home.User, Scope: r.scope, Type: bundle.Regular,
	}
	if r.agent != nil {
		f.Agent = r.agent.ID
	}
	if info == nil {
		return f, hostfs.Details{}
	}
	details := entry.Details(info)
	if !details.LacksMode {
		f.Mode = octalMode(info.Mode())
	}
	f.Size = info.Size()
	f.Owner = details.Owner
	f.Inode = details.Inode
	f.Links = details.Links
	f.Modified.Time = info.ModTime()
	f.Changed.Time = details.Changed
	f.Born.Time = details.Born
	return f, details
}

func octalMode(mode fs.FileMode) string {
	bits := uint64(mode.Perm())
	for i, bit := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if mode&bit != 0 {
			bits |= 0o1000 << i
		}
	}
	return "0" + strconv.FormatUint(bits, 8)
}

// classify says what an entry is to its agent.
func (c *collector) classify(f *bundle.File, entry hostfs.Entry, r role, rel string) {
	f.Kind = c.kindOf(r, rel, false)
	if f.Kind != catalog.Transcript && c.holdsCredentials(entry.Path) {
		f.Kind = catalog.Credentials
	}
	if entry.Path != path.Join(r.root, rel) {
		f.As = bundle.EscapePath(rel)
	}
}

// holdsCredentials catches a secret by where it really is, whichever link, reference or list led to it.
func (c *collector) holdsCredentials(name string) bool {
	return c.catalog.Everywhere.Credentials.Match(name) && !strings.HasSuffix(name, ".pub")
}

// addUnseen records a name that was listed, and then could not be examined.
func (c *collector) addUnseen(in *source, entry hostfs.Entry, r role, rel string, cause error) error {
	isGone := errors.Is(cause, fs.ErrNotExist)
	if known := c.writer.Previous().File(in.ID + "/" + bundle.EscapePath(entry.Path)); isGone && known != nil && known.Change != bundle.Vanished {
		return nil // it is about to be recorded as vanished
	}
	if c.seen[place{in, entry.Path}] || entry.Path == "" {
		return nil
	}
	c.seen[place{in, entry.Path}] = true
	f, _ := c.describe(in, entry, nil, r)
	c.classify(f, entry, r, rel)
	f.Content, f.Error, f.Unstable = bundle.Unreadable, hostfs.Cause(cause), isGone
	return c.tally(f, c.writer.Add(f))
}

func (c *collector) addFile(in *source, entry hostfs.Entry, r role, rel string) error {
	if c.seen[place{in, entry.Path}] {
		return nil
	}
	if isAdded, err := c.addLiveDatabase(in, entry, r, rel); isAdded || err != nil {
		return err
	}
	return c.addReadFile(in, entry, r, rel)
}

// addReadFile records a file as the entry gives it, and queues what it leads to.
func (c *collector) addReadFile(in *source, entry hostfs.Entry, r role, rel string) error {
	if c.seen[place{in, entry.Path}] {
		return nil
	}
	c.seen[place{in, entry.Path}] = true
	f, details := c.describe(in, entry, entry.Info, r)
	isUnchanged := entry.Info.Mode().IsRegular() && !details.Secondhand && !details.Unstable && c.writer.Assume(f)
	if !isUnchanged {
		if err := c.tally(f, c.record(f, entry, r, rel)); err != nil {
			return err
		}
	}
	if f.Kind != catalog.Startup && f.Kind != catalog.Credentials || r.scope == bundle.ScopeIncluded || r.agent.Common {
		r.home.evidence++
	}
	// The projects that a file lists are remembered from run to run. Its scripts are not, since a new project may have them.
	listsProjects := !isUnchanged && r.scope == bundle.ScopeUser && c.catalog.Everywhere.ProjectLists.Match(rel)
	if f.Content != bundle.Withheld && (listsProjects || slices.Contains(steeringKinds, f.Kind) && mayHoldLeads(f, rel)) {
		c.readLeads(in, f, r, readSmall(entry), listsProjects)
	}
	return nil
}

func (c *collector) record(f *bundle.File, entry hostfs.Entry, r role, rel string) error {
	c.classify(f, entry, r, rel)
	switch {
	case !entry.Info.Mode().IsRegular():
		f.Type = bundle.Special
		return c.writer.Add(f)
	case f.Kind == catalog.Credentials && !c.options.IncludeCredentials:
		f.Content = bundle.Withheld
		return c.writer.Add(f)
	}
	err := c.store(entry, f, r)
	if f.Content == bundle.Stored && f.Change != bundle.Unchanged && r.agent.Mixed.Match(r.inStore(rel)) {
		c.result.Mixed = append(c.result.Mixed, f.Name())
	}
	return err
}

func mayHoldLeads(f *bundle.File, rel string) bool {
	extension := strings.ToLower(path.Ext(rel))
	if f.Kind == catalog.Startup {
		return f.Scope == bundle.ScopeUser
	}
	return slices.Contains([]string{".json", ".jsonc", ".toml", ".yaml", ".yml", ".md"}, extension) &&
		// A marketplace's pages are many, and whatever they name lies beside them.
		(extension != ".md" || !strings.Contains(rel, "plugins/marketplaces/"))
}

func (c *collector) tally(f *bundle.File, err error) error {
	switch {
	case f.Content == bundle.Withheld:
		c.result.Withheld = append(c.result.Withheld, f.Name())
		c.withheld[f.Name()] = true
	case f.Error != "":
		c.result.Unreadable = append(c.result.Unreadable, f.Name()+": "+f.Error)
	case f.Unstable:
		c.result.Unstable = append(c.result.Unstable, f.Name())
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", c.casePath, err)
	}
	return nil
}

// store reads a regular file into the case, and watches it for the folders that it names.
func (c *collector) store(entry hostfs.Entry, f *bundle.File, r role) error {
	file, before, err := entry.Open()
	// Editors save by renaming a new file over the old one.
	for try := 0; errors.Is(err, hostfs.ErrReplaced) && try < 3; try++ {
		entry, err = entry.Stat()
		if err == nil && !entry.Info.Mode().IsRegular() {
			err = hostfs.ErrReplaced
		} else if err == nil {
			file, before, err = entry.Open()
		}
	}
	if err != nil {
		f.Content, f.Error = bundle.Unreadable, hostfs.Cause(err)
		f.Unstable = errors.Is(err, fs.ErrNotExist) || errors.Is(err, hostfs.ErrReplaced)
		return c.writer.Add(f)
	}
	defer file.Close()
	opened, details := c.describe(r.home, entry, before, r)
	f.Size, f.Mode, f.Inode, f.Modified, f.Changed = opened.Size, opened.Mode, opened.Inode, opened.Modified, opened.Changed
	if f.Born.IsZero() {
		f.Born.Time = hostfs.Born(file)
	}
	var reader io.ReaderAt = meteredFile{file, c}
	foundProject := func(folder string) { c.foundProject(r.home, folder) }
	if f.Kind == catalog.Transcript || f.Kind == "history" || f.Kind == "database" || strings.HasPrefix(f.Rel(), "jobs/") {
		watcher := leads.Watch(reader, f.Kind == catalog.Transcript && strings.HasSuffix(f.Path, ".jsonl"), foundProject)
		reader = watcher
		defer func() {
			if strings.HasPrefix(entry.Name, "rollout-") && !watcher.Found() {
				leads.InHeader(file, strings.HasSuffix(entry.Name, ".zst"), foundProject)
			}
		}()
	}
	return c.writer.Store(f, reader, func() bool {
		after, err := entry.Stat() // by name, so that a rename or a deletion shows too
		return err != nil || details.Unstable || !hostfs.SameFile(before, after.Info) || after.Info.Size() != before.Size() ||
			!after.Info.ModTime().Equal(before.ModTime()) || !entry.Details(after.Info).Changed.Equal(f.Changed.Time)
	})
}

// meteredFile reports progress and watches the disk while a file is read.
type meteredFile struct {
	file io.ReaderAt
	c    *collector
}

func (m meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.file.ReadAt(p, offset)
	if m.c.options.Progress != nil {
		m.c.options.Progress(int64(n))
	}
	m.c.sinceDiskCheck += int64(n)
	if m.c.sinceDiskCheck >= 4<<20 {
		m.c.checkDisk()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = errors.New(hostfs.Cause(err))
	}
	return n, err
}

func (c *collector) checkDisk() {
	c.sinceDiskCheck = 0
	if c.options.MinFree == 0 {
		return
	}
	if free, err := hostfs.FreeBytes(c.casePath); err == nil && free < c.options.MinFree {
		c.stop(fmt.Errorf("%w for %s: %s, and the floor is %s",
			ErrLowDisk, c.casePath, humanize.IBytes(free), humanize.IBytes(c.options.MinFree)))
	}
}

// readSmall returns the start of a regular file, or as much of that as can be read.
func readSmall(entry hostfs.Entry) []byte {
	if entry.Info == nil || !entry.Info.Mode().IsRegular() {
		return nil
	}
	file, info, err := entry.Open()
	if err != nil {
		return nil
	}
	defer file.Close()
	text := make([]byte, min(info.Size(), maxSteering))
	n, _ := file.ReadAt(text, 0)
	return text[:n]
}
