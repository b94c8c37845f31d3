package check

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
	"github.com/locard-dfir/locard/internal/instructions"
	"github.com/locard-dfir/locard/internal/safetext"
)

// top stands for the checked folder in the paths that findings give, so that they are alike wherever it lies.
const top = "/repository"

// A tree is the checked folder. It implements model.Files, and reads a file only when it is asked for.
type tree struct {
	root       *os.Root
	files      map[string]*model.File // nil for a name that is no file
	agentFiles []*model.File
	gitFolders []string
	linked     int // how many folders links have led to
	unread     []Unread
	skipped    []string
}

func newTree(root *os.Root) *tree {
	return &tree{root: root, files: map[string]*model.File{}, unread: []Unread{}, skipped: []string{}}
}

// The limits on a walk.
const (
	maxDepth         = 100
	maxLinkedFolders = 1000
	maxFileSize      = 16 << 20
)

func (t *tree) noteUnread(name string, why error) {
	if pathError, ok := errors.AsType[*fs.PathError](why); ok {
		why = pathError.Err
	}
	t.unread = append(t.unread, Unread{safetext.Mask(name), why.Error()})
}

func (t *tree) walk(ctx context.Context, folder string) error {
	if strings.Count(folder, "/") >= maxDepth {
		t.noteUnread(folder, fmt.Errorf("it lies more than %d folders deep", maxDepth))
		return nil
	}
	entries, err := t.list(folder)
	if err != nil {
		t.noteUnread(folder, err)
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		isFolder := entry.IsDir() || entry.Type()&fs.ModeSymlink != 0 && t.entersLink(name)
		switch {
		case !isFolder:
			t.consider(name)
		case entry.Name() == ".git":
			t.gitFolders = append(t.gitFolders, name)
		case catalog.Load().Everywhere.Skip.Match(entry.Name()):
			t.skipped = append(t.skipped, safetext.Mask(name))
		default:
			if err := t.walk(ctx, name); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (t *tree) list(folder string) ([]fs.DirEntry, error) {
	dir, err := t.root.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// entersLink reports whether a link leads to a folder that an agent would read under the link's name.
func (t *tree) entersLink(name string) bool {
	if _, _, ok := t.roleOf(name); !ok && !startsAgentPath(path.Base(name)) {
		return false
	}
	info, err := t.root.Stat(name)
	if err != nil || !info.IsDir() {
		return false
	}
	if t.linked == maxLinkedFolders {
		t.noteUnread(name, fmt.Errorf("more than %d links lead to folders", maxLinkedFolders))
		return false
	}
	// A link to a folder above itself would be followed without end.
	for above := path.Dir(name); ; above = path.Dir(above) {
		if other, err := t.root.Stat(above); err == nil && os.SameFile(info, other) {
			return false
		}
		if above == "." {
			break
		}
	}
	t.linked++
	return true
}

// consider adds a file if some agent reads it.
func (t *tree) consider(name string) {
	agent, project, ok := t.roleOf(name)
	if !ok {
		return
	}
	f, err := t.load(name)
	if err != nil && !errors.Is(err, errFolder) {
		t.noteUnread(name, err)
	}
	if f != nil {
		f.Store = &model.Store{Source: ".", Top: top, Root: project, Project: path.Join(top, project), Agent: agent, Scope: model.ScopeProject}
		f.Rel = strings.TrimPrefix(name, project+"/")
		t.agentFiles = append(t.agentFiles, f)
	}
}

// A projectEntry is a file or folder that an agent reads from a project.
type projectEntry struct {
	agent    *catalog.Agent
	patterns catalog.Patterns
}

// projectEntries also returns the first part of each, by which most names are turned away.
var projectEntries = sync.OnceValues(func() (entries []projectEntry, firsts catalog.Patterns) {
	for _, agent := range catalog.Load().Agents {
		entry := projectEntry{agent: agent}
		for _, pattern := range agent.Project {
			pattern = strings.ToLower(pattern)
			first, _, _ := strings.Cut(pattern, "/")
			entry.patterns, firsts = append(entry.patterns, pattern, pattern+"/**"), append(firsts, first)
		}
		if agent.Kind == "" {
			entries = append(entries, entry)
		}
	}
	slices.Sort(firsts)
	return entries, slices.Compact(firsts)
})

func startsAgentPath(name string) bool {
	_, firsts := projectEntries()
	return firsts.Match(name)
}

// pluginParts are the names, in a plugin's folder, that a client loads.
var pluginParts = []string{"hooks", "skills", "agents", "commands"}

// roleOf says which agent reads a file, and in which project folder.
func (t *tree) roleOf(name string) (agent, project string, ok bool) {
	entries, _ := projectEntries()
	parts := strings.Split(name, "/")
	for i, part := range parts {
		isPluginPart := slices.Contains(pluginParts, part)
		if !isPluginPart && !startsAgentPath(part) {
			continue
		}
		project, rel := cmp.Or(path.Join(parts[:i]...), "."), path.Join(parts[i:]...)
		if isPluginPart && t.Named(path.Join(project, ".claude-plugin/plugin.json")) != nil {
			return "claude", project, true
		}
		for _, entry := range entries {
			// A worktree inside an agent's folder is a project of its own.
			if entry.patterns.Match(rel) && (len(parts) < i+3 || parts[i+1] != "worktrees") {
				return entry.agent.ID, project, true
			}
		}
	}
	// A repository may be a skill, or a collection of them, that waits to be installed.
	return "shared", ".", strings.EqualFold(path.Base(name), "SKILL.md") || instructions.IsScript(name) && t.inSkill(name)
}

func (t *tree) inSkill(name string) bool {
	for name != "." {
		if name = path.Dir(name); t.Named(path.Join(name, "SKILL.md")) != nil {
			return true
		}
	}
	return false
}

var (
	errFolder     = errors.New("it is a folder")
	errNotRegular = errors.New("it is not a regular file")
	errTooLarge   = errors.New("it is over 16 MiB")
)

func (t *tree) load(name string) (*model.File, error) {
	if f := t.files[name]; f != nil {
		return f, nil
	}
	info, err := t.root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errFolder
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return nil, errNotRegular
	case info.Size() > maxFileSize:
		return nil, errTooLarge
	}
	content, err := t.root.ReadFile(name)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(content)
	t.files[name] = &model.File{
		Store: &model.Store{Source: ".", Top: top}, Name: name, Path: bundle.EscapePath(name), Rel: name,
		Digest: "sha256:" + hex.EncodeToString(digest[:]), Size: int64(len(content)),
		Open: func() (io.Reader, error) { return t.reopen(name, digest) },
	}
	return t.files[name], nil
}

// reopen reads a file again, so that the files need not all be held in memory.
func (t *tree) reopen(name string, digest [sha256.Size]byte) (io.Reader, error) {
	content, err := t.root.ReadFile(name)
	if err == nil && sha256.Sum256(content) != digest {
		err = errors.New("it changed during the check")
	}
	return bytes.NewReader(content), err
}

// Find implements model.Files.
func (t *tree) Find(_, hostPath string) *model.File {
	name, inside := strings.CutPrefix(path.Clean(hostPath), top+"/")
	if !inside {
		return nil
	}
	return t.Named(name)
}

// Named implements model.Files.
func (t *tree) Named(name string) *model.File {
	f, asked := t.files[name]
	if !asked {
		f, _ = t.load(name) // whoever names a file that is not there says so
		t.files[name] = f
	}
	return f
}
