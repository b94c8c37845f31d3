package facts

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A target is where a redirection sends output.
type target struct {
	name            string
	stdout, appends bool
}

func (s *shell) redirections(list []*syntax.Redirect, stdin value) (value, []target) {
	var targets []target
	for _, r := range list {
		fd := s.descriptor(r)
		var name string
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = s.hereDocument(r)
		case syntax.WordHdoc:
			stdin = concat(s.word(r.Word, stdin), literal("\n"))
		case syntax.DplIn, syntax.DplOut:
			name = s.word(r.Word, stdin).text
			if strings.Trim(name, "0123456789-") == "" {
				name = s.vars["&"+name].text
			}
		default:
			name = s.word(r.Word, stdin).text
		}
		if len(fd) > 1 || fd > "2" {
			s.vars["&"+fd] = literal(name)
			if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc {
				s.files[fileKey{s.machine, "/dev/fd/" + fd}] = stdin
				s.vars["&"+fd] = literal("/dev/fd/" + fd)
			}
		}
		switch {
		case name == "":
		case r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut || r.Op == syntax.DplIn:
			stdin = s.read(name)
		default:
			appends := r.Op == syntax.AppOut || r.Op == syntax.AppAll
			targets = append(targets, target{name: name, stdout: fd == "" || fd == "1", appends: appends})
		}
	}
	return stdin, targets
}

// descriptor returns the number that a redirection opens, or "". For {name} it chooses one, as the shell does.
func (s *shell) descriptor(r *syntax.Redirect) string {
	if r.N == nil {
		return ""
	}
	name, chooses := strings.CutPrefix(r.N.Value, "{")
	if !chooses {
		return name
	}
	number := s.newDescriptor()
	s.vars[strings.TrimSuffix(name, "}")] = literal(number)
	return number
}

func (s *shell) hereDocument(r *syntax.Redirect) value {
	if r.Hdoc == nil {
		return value{}
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return s.quoted(r.Hdoc.Lit())
	}
	return s.parts(r.Hdoc.Parts, inQuotes, value{})
}
