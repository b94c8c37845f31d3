package acquire

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
	"github.com/locard-dfir/locard/bundle"
)

type rootKey struct {
	source, path, hostPath string
	scope                  bundle.Scope
}

// note records that a place was looked at, and what came of it. root has the origin and so on.
func (c *collector) note(root bundle.Root, at found, r role) {
	root.Source = at.in.ID
	root.Path = bundle.EscapePath(at.real)
	root.Scope = r.scope
	root.State = bundle.RootExamined
	if r.agent != nil {
		root.Agent = r.agent.ID
	}
	switch {
	case at.err == nil:
	case at.isAbsent():
		root.State = bundle.RootAbsent
	case errors.Is(at.err, errOutside), errors.Is(at.err, hostfs.ErrNotMounted), errors.Is(at.err, errLinkCycle), errors.As(at.err, new(refusal)):
		root.State, root.Detail = bundle.RootNotCollected, strings.TrimPrefix(root.Detail+"; "+at.err.Error(), "; ")
	default:
		root.State = bundle.RootUnreadable
		root.Detail = hostfs.Cause(at.err)
	}
	if r.home != nil && r.home != at.in {
		root.Via = r.home.ID
	}
	// JSON would change such bytes, and the root would then differ from its own record in every run.
	root.HostPath, root.Detail = strings.ToValidUTF8(root.HostPath, "\uFFFD"), strings.ToValidUTF8(root.Detail, "\uFFFD")
	key := rootKey{source: root.Source, path: root.Path, scope: root.Scope}
	if root.State == bundle.RootNotCollected {
		key.hostPath = root.HostPath
	}
	if old, known := c.roots[key]; known && root.State == bundle.RootUnreadable {
		old.State, old.Detail = root.State, root.Detail
		c.roots[key] = old
	} else if !known || old.Origin == originParent || old.Origin == root.Origin && root.HostPath != "" && root.HostPath < old.HostPath {
		c.roots[key] = root // the least spelling wins, whatever the order in which they were met
	}
}

// refusal is why something that the evidence names was left where it is.
type refusal string

func (r refusal) Error() string { return string(r) }

// The roots share one line of the inventory, and evidence can name any number of places.
const maxRootBytes = 8 << 20

// rootsByWorth has first the states whose roots are left out last.
var rootsByWorth = []bundle.RootState{bundle.RootUnreadable, bundle.RootExamined, bundle.RootNotCollected, bundle.RootAbsent}

// sortedRoots returns the roots that fit and, if some do not, one that says so.
func (c *collector) sortedRoots() []bundle.Root {
	byPlace := func(a, b bundle.Root) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.HostPath, b.HostPath))
	}
	worth := func(root bundle.Root) int {
		if root.Origin == originCatalog {
			return -1
		}
		return slices.Index(rootsByWorth, root.State)
	}
	all := slices.SortedFunc(maps.Values(c.roots), func(a, b bundle.Root) int {
		return cmp.Or(worth(a)-worth(b), len(a.HostPath)-len(b.HostPath), byPlace(a, b))
	})
	var roots []bundle.Root
	room, cutShort := maxRootBytes, map[string]bool{}
	for _, root := range all {
		written, _ := json.Marshal(root) // it has only strings
		if root.Origin != originLimit && len(written) <= room {
			roots = append(roots, root)
			room -= len(written)
		} else {
			cutShort[root.Source] = true
		}
	}
	for source := range cutShort {
		roots = append(roots, bundle.Root{
			Source: source, Origin: originLimit, State: bundle.RootNotCollected,
			Detail: "its evidence names more places than the limit of 8 MiB for their list. Each was looked at, but some are not listed",
		})
	}
	slices.SortFunc(roots, byPlace)
	return roots
}
