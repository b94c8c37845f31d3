package acquire

import (
	"strings"

	"github.com/locard-dfir/locard/acquire/internal/leads"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
)

// include collects a path from the user's list: one that the evidence spells,
// one relative to a home, or a file's name in the case.
func (c *collector) include(hostPath string) error {
	root, r := bundle.Root{Origin: originNamed, HostPath: hostPath}, role{agent: &catalog.Agent{}, scope: bundle.ScopeIncluded}
	hostPath, _ = leads.Interpret(hostPath)
	var candidates []found
	for _, from := range c.sources {
		in, name, ok := c.join(from, "", hostPath)
		if rest, isName := strings.CutPrefix(hostPath, from.ID+"/"); isName && (!ok || c.resolve(in, name, true).err != nil) {
			in, name, ok = c.join(from, "", bundle.UnescapePath(rest))
		}
		if ok && (name != "" || in.Type != bundle.SystemSource) {
			candidates = append(candidates, c.resolve(in, name, true))
		}
	}
	taken := false
	for _, at := range candidates {
		r.home = at.in
		if at.err == nil {
			taken, at.path = true, at.real
			if err := c.take(at, r, root); err != nil {
				return err
			}
		}
	}
	if !taken {
		c.note(root, append(candidates, found{in: c.sources[0], err: errOutside})[0], role{scope: bundle.ScopeIncluded})
	}
	return nil
}
