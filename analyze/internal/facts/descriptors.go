package facts

import "mvdan.cc/sh/v3/syntax"

// newDescriptor returns a number above those that scripts choose for themselves.
func (s *shell) newDescriptor() string { return "10" + s.serial() }

// pipeHolding returns a name under which v can be read.
func (s *shell) pipeHolding(v value) string {
	name := "/dev/fd/" + s.newDescriptor()
	s.files[fileKey{s.machine, name}] = v
	return name
}

// A sink is the process in >(command). It is followed when the statement that writes to it ends.
type sink struct {
	descriptor string
	process    *syntax.ProcSubst
	input      value
}

// startSink returns the name under which the process can be written to.
func (s *shell) startSink(process *syntax.ProcSubst) string {
	started := &sink{descriptor: s.newDescriptor(), process: process}
	s.sinks = append(s.sinks, started)
	return "/dev/fd/" + started.descriptor
}

// finishSinks follows all the sinks but the first few, which belong to enclosing statements.
func (s *shell) finishSinks(enclosing int) {
	for len(s.sinks) > enclosing {
		last := s.sinks[len(s.sinks)-1]
		s.sinks = s.sinks[:len(s.sinks)-1]
		inner := *s
		inner.statements(last.process.Stmts, last.input)
	}
}

// writeDescriptor gives v to a sink, or else returns the file that the descriptor has open, or "".
func (s *shell) writeDescriptor(number string, v value) string {
	s.work += len(s.sinks)
	for _, waiting := range s.sinks {
		if waiting.descriptor == number {
			waiting.input = concat(waiting.input, v)
			return ""
		}
	}
	return s.vars["&"+number].text
}
