package claude

import (
	"cmp"
	"slices"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// link resolves the parents that had not been read when their children were,
// hangs subagents from their calls, and puts the events in order.
func (s *session) link() {
	tasks := map[string][]*model.Call{}
	for _, e := range s.Events {
		if e.Parent == nil && e.ParentID != "" {
			e.Parent = s.records[e.ParentID]
			e.ParentMissing = e.Parent == nil
		}
		if task := taskOf(e); task != nil {
			tasks[task.Text] = append(tasks[task.Text], e.Call)
		}
	}
	below := map[*model.Event][]*model.Event{}
	var top []*model.Event
	for _, t := range s.threads {
		call := s.spawns[t.spawnID]
		if t.callID != "" {
			call = cmp.Or(s.Find(t.callID), call)
		}
		for _, e := range t.events {
			if e.Parent != nil || e.ParentMissing || !e.Sidechain {
				continue
			}
			// Old releases record no id for a subagent, but its first prompt is its call's task.
			if given := tasks[e.Text]; call == nil && e.Kind == model.KindPrompt && len(given) == 1 {
				e.Parent = given[0].Event
			} else if call != nil {
				e.Parent = call.Event
			}
		}
		if t.spawnID != "" && len(t.events) > 0 && t.events[0].Parent != nil {
			below[t.events[0].Parent] = append(below[t.events[0].Parent], t.events...)
		} else {
			top = append(top, t.events...)
		}
	}
	s.Events = order(append(top, s.Events...), below, len(s.Events))
	for _, e := range s.Events {
		inherit(e)
	}
}

func taskOf(e *model.Event) *model.Action {
	if e.Kind == model.KindCall && len(e.Call.Actions) == 1 && e.Call.Actions[0].Kind == model.Subagent {
		return &e.Call.Actions[0]
	}
	return nil
}

// order lists each event once: after its parent, and with below[e] straight after e.
// It cuts any cycle of parents.
func order(events []*model.Event, below map[*model.Event][]*model.Event, count int) []*model.Event {
	const waiting, climbing, placed = 0, 1, 2 // kept in Index, which is set afterwards
	ordered := make([]*model.Event, 0, count)
	var path []*model.Event
	slices.Reverse(events)
	for len(events) > 0 {
		e := events[len(events)-1]
		events = events[:len(events)-1]
		path = path[:0]
		for ; e != nil && e.Index == waiting; e = e.Parent {
			e.Index = climbing
			path = append(path, e)
		}
		if e != nil && e.Index == climbing {
			path[len(path)-1].Parent = nil
		}
		for _, e := range slices.Backward(path) {
			e.Index = placed
			ordered = append(ordered, e)
			for _, child := range slices.Backward(below[e]) {
				events = append(events, child)
			}
		}
	}
	return ordered
}

// inherit gives an event what follows from its parent.
func inherit(e *model.Event) {
	parent := e.Parent
	if parent == nil {
		return
	}
	e.Depth = parent.Depth
	if e.ID != parent.ID {
		e.Depth++
	}
	if !e.Sidechain {
		return
	}
	e.Mode = cmp.Or(e.Mode, parent.Mode)
	if task := taskOf(parent); task != nil && e.ParentID == "" {
		e.AgentType = cmp.Or(e.AgentType, task.Name)
	} else {
		e.AgentType = cmp.Or(e.AgentType, parent.AgentType)
	}
}
