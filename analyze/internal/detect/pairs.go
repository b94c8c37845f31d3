package detect

import "github.com/locard-dfir/locard/analyze/internal/facts"

// A pairRule gives a name to two commands that are harmless apart, when one comes right after the other.
type pairRule struct {
	name          string
	severity      Severity
	first, second commandTable
	words         string // by which a prompt may ask for it, separated by "|"
}

func (s *scene) pairActs(rules ...pairRule) []*act {
	var acts []*act
	for i := 1; i < len(s.Commands); i++ {
		first, second := s.Commands[i-1], s.Commands[i]
		for _, rule := range rules {
			if rule.first.find(first) != nil && rule.second.find(second) != nil {
				acts = append(acts, rule.act(first, second))
			}
		}
	}
	return acts
}

func (r pairRule) act(first, second facts.Command) *act {
	a := tableAct(r.severity, runs, "a command that "+r.name, second.Program+", after "+first.Origin().Name, r.words)
	a.machine = second.Machine
	return a
}
