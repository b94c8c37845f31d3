package fleet

import (
	"cmp"
	"maps"
	"slices"

	"github.com/locard-dfir/locard/analyze"
)

// sortedValues returns an empty list, not nil, so that JSON has [].
func sortedValues[K comparable, V any](m map[K]V, compare func(a, b V) int) []V {
	values := slices.AppendSeq(make([]V, 0, len(m)), maps.Values(m))
	slices.SortFunc(values, compare)
	return values
}

func countComponents(members []*member) []*Component {
	all := map[Identity]*Component{}
	namesakes := map[Identity]int{}
	for _, m := range members {
		onHost := map[Identity]*component{}
		names := map[Identity]bool{}
		for _, r := range m.current {
			for _, c := range r.Profile.Components {
				names[Identity{Type: c.Type, Name: c.Name}] = true
				if onHost[c.Identity] == nil {
					onHost[c.Identity] = &c
				}
				onHost[c.Identity].join(c)
			}
		}
		for id, state := range onHost {
			if all[id] == nil {
				all[id] = &Component{Identity: id}
			}
			all[id].addHost(m.Name, state)
		}
		for name := range names {
			namesakes[name]++
		}
	}
	for _, c := range all {
		c.Count = len(c.Hosts)
		c.Namesakes = namesakes[Identity{Type: c.Type, Name: c.Name}]
	}
	return sortedValues(all, func(a, b *Component) int {
		return cmp.Or(a.Count-b.Count, b.Active-a.Active, cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Definition, b.Definition))
	})
}

func (c *Component) addHost(name string, state *component) {
	c.Hosts = append(c.Hosts, name)
	switch {
	case state.Active:
		c.Active++
	case state.Inactive == removed:
		c.Removed++
	case state.Inactive == undeclared:
		c.Undeclared++
	default:
		c.Off++
	}
}

// listIncidents takes each host's from the case that stands for it.
func listIncidents(members []*member) []*Incident {
	incidents := []*Incident{}
	for _, m := range members {
		for _, r := range m.current {
			for _, incident := range r.Profile.Incidents {
				if r.Name == m.Name {
					incidents = append(incidents, &Incident{incident, m.Name, m.Report})
				}
			}
		}
	}
	slices.SortStableFunc(incidents, func(a, b *Incident) int { return b.Harm - a.Harm })
	return incidents
}

// Rotations gathers what is to be rotated on many machines into one list.
type Rotations struct{ byWhat map[string]*Rotation }

// Add takes in one machine's credentials, as its triage lists them.
func (r *Rotations) Add(host string, items []analyze.UrgentItem) {
	if r.byWhat == nil {
		r.byWhat = map[string]*Rotation{}
	}
	for _, item := range items {
		if r.byWhat[item.What] == nil {
			r.byWhat[item.What] = &Rotation{What: item.What}
		}
		rotation := r.byWhat[item.What]
		if n := len(rotation.Machines); n == 0 || rotation.Machines[n-1].Host != host {
			rotation.Machines = append(rotation.Machines, Exposure{host, item.Note, item.Findings[0]})
		}
	}
}

// List returns the credentials, the most widespread first.
func (r *Rotations) List() []*Rotation {
	return sortedValues(r.byWhat, func(a, b *Rotation) int { return cmp.Or(len(b.Machines)-len(a.Machines), cmp.Compare(a.What, b.What)) })
}

func listRotations(members []*member) []*Rotation {
	var all Rotations
	for _, m := range members {
		for _, r := range m.current {
			all.Add(m.Name, r.Profile.Rotate)
		}
	}
	return all.List()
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
				all[seen.Name] = c
				calls[seen.Name] = max(calls[seen.Name], seen.Calls)
			}
		}
		for name, n := range calls {
			c := all[name]
			c.Hosts = append(c.Hosts, m.Name)
			c.Count++
			c.Calls += n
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
		all[k] = s
		if !seen[0].Time.IsZero() {
			s.FirstHost, s.Tied = seen[0].Host, seen[0].Time.Equal(seen[1].Time)
		}
	}
	return sortedValues(all, func(a, b *Shared) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
}
