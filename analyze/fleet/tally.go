package fleet

import (
	"cmp"
	"maps"
	"slices"
)

// sortedValues returns an empty list, not nil, so that JSON has [].
func sortedValues[K comparable, V any](m map[K]V, compare func(a, b V) int) []V {
	values := slices.AppendSeq(make([]V, 0, len(m)), maps.Values(m))
	slices.SortFunc(values, compare)
	return values
}

func countComponents(members []*member) []*Component {
	all, namesakes := map[Identity]*Component{}, map[Identity]int{}
	for _, m := range members {
		active, names := map[Identity]bool{}, map[Identity]bool{}
		for _, r := range m.current {
			for _, c := range r.Profile.Components {
				active[c.Identity], names[Identity{Type: c.Type, Name: c.Name}] = active[c.Identity] || c.Active, true
			}
		}
		for id, on := range active {
			c := cmp.Or(all[id], &Component{Identity: id})
			if all[id], c.Hosts = c, append(c.Hosts, m.Name); on {
				c.Active++
			}
		}
		for name := range names {
			namesakes[name]++
		}
	}
	for _, c := range all {
		c.Count, c.Namesakes = len(c.Hosts), namesakes[Identity{Type: c.Type, Name: c.Name}]
	}
	return sortedValues(all, func(a, b *Component) int {
		return cmp.Or(a.Count-b.Count, b.Active-a.Active, cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Definition, b.Definition))
	})
}

func countContacted(members []*member) []*Contacted {
	all := map[string]*Contacted{}
	for _, m := range members {
		calls := map[string]int{}
		for _, r := range m.current {
			for _, seen := range r.Profile.Contacted {
				c := cmp.Or(all[seen.Name], &Contacted{Name: seen.Name})
				if earlier(seen.First, c.First) < 0 {
					c.First, c.FirstHost = seen.First, m.Name
				}
				all[seen.Name], calls[seen.Name] = c, max(calls[seen.Name], seen.Calls)
			}
		}
		for name, n := range calls {
			c := all[name]
			c.Hosts, c.Count, c.Calls = append(c.Hosts, m.Name), c.Count+1, c.Calls+n
		}
	}
	return sortedValues(all, func(a, b *Contacted) int { return cmp.Or(a.Count-b.Count, cmp.Compare(a.Name, b.Name)) })
}

func findShared(members []*member) []*Shared {
	type key struct{ kind, fingerprint string }
	traces := map[key][]trace{}
	for _, m := range members {
		first := map[key]trace{}
		for _, r := range m.current {
			for _, t := range r.Profile.Traces {
				t.Host, t.Case, t.Report = m.Name, r.Name, r.report()
				if known, ok := first[key{t.Kind, t.Fingerprint}]; !ok || earlier(t.Time, known.Time) < 0 {
					first[key{t.Kind, t.Fingerprint}] = t
				}
			}
		}
		for k, t := range first {
			traces[k] = append(traces[k], t)
		}
	}
	all := map[key]*Shared{}
	for k, seen := range traces {
		if len(seen) < 2 {
			continue
		}
		slices.SortStableFunc(seen, func(a, b trace) int { return earlier(a.Time, b.Time) })
		s := &Shared{Kind: k.kind, Fingerprint: k.fingerprint, Text: seen[0].Text, Count: len(seen)}
		for _, t := range seen {
			s.Sightings = append(s.Sightings, t.Sighting)
		}
		if all[k] = s; !seen[0].Time.IsZero() {
			s.FirstHost, s.Tied = seen[0].Host, seen[0].Time.Equal(seen[1].Time)
		}
	}
	return sortedValues(all, func(a, b *Shared) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
}
