package facts

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A target is where a redirection sends output.
type target struct {
	name            string
	process         *syntax.ProcSubst
	stdout, appends bool
}

func (s *shell) redirections(list []*syntax.Redirect, stdin value) (value, []target) {
	var targets []target
	for _, r := range list {
		fd := ""
		if r.N != nil {
			fd = r.N.Value
		}
		if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
			stdin = s.hereDocument(r)
			continue
		}
		if process := outputProcess(r.Word); process != nil {
			targets = append(targets, target{process: process, stdout: fd != "2"})
			continue
		}
		word := s.word(r.Word, stdin)
		name := word.text
		if r.Op == syntax.DplIn || r.Op == syntax.DplOut {
			if strings.Trim(name, "0123456789-") == "" {
				name = s.vars["&"+name].text
			}
		} else if len(fd) > 1 || fd > "2" {
			s.vars["&"+fd] = word
		}
		switch r.Op {
		case syntax.WordHdoc:
			stdin = concat(word, literal("\n"))
		case syntax.RdrIn, syntax.RdrInOut, syntax.DplIn:
			if name != "" {
				stdin = s.read(name)
			}
		default:
			if name != "" {
				targets = append(targets, target{name: name, stdout: fd == "" || fd == "1", appends: r.Op == syntax.AppOut || r.Op == syntax.AppAll})
			}
		}
	}
	return stdin, targets
}

func outputProcess(w *syntax.Word) *syntax.ProcSubst {
	if w != nil && len(w.Parts) == 1 {
		if process, ok := w.Parts[0].(*syntax.ProcSubst); ok && process.Op == syntax.CmdOut {
			return process
		}
	}
	return nil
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
