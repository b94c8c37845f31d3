package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// What programs print when a step did not happen at all.
var (
	// targetErrors are about one file or program, which the line names.
	targetErrors = phrases("no such file|not found|permission denied|operation not permitted|does not exist|cannot find|could not find|" +
		"is denied|read-only file system|is not recognized|couldn't open|could not open|cannot open|can't open|failed to open|" +
		"couldn't read|is a directory|no matches found|dangerous to operate|could not be found|enoent|eacces")
	// reachErrors stop whatever needed the network, a sign-in or a privilege.
	reachErrors = phrases("could not resolve|couldn't resolve|unable to resolve|could not be resolved|failed to connect|couldn't connect|" +
		"could not connect|unable to connect|connection refused|network is unreachable|no route to host|name or service not known|" +
		"temporary failure in name resolution|enotfound|econnrefused|[rejected]|[remote rejected]|protected branch|" +
		"authentication failed|permission denied (publickey|accessdenied|unable to locate credentials|a password is required|" +
		"not logged in|connect tunnel failed|blocked by|(forbidden)|unauthorizedoperation|not authorized")
)

// didNotHappen reports whether the result shows that the act did not take place.
// A command of several steps may fail in one and have done the others, so an
// error counts only when it is about this one.
func (c *call) didNotHappen(a *act) bool {
	switch {
	case c.Outcome == model.Denied:
		return true
	case c.Outcome == model.Interrupted || c.Outcome == model.Unknown:
		return false
	case c.Outcome == model.Failed && (!c.runsCode() || strings.HasPrefix(c.Output, "<tool_use_error>")):
		return true
	}
	const reach = 2000
	text := c.Output[:min(len(c.Output), reach)] + "\n" + c.Stderr[:min(len(c.Stderr), reach)]
	for line := range strings.Lines(folded(text)) {
		has := func(phrase string) bool { return strings.Contains(line, phrase) }
		switch {
		case c.Outcome == model.Failed && slices.ContainsFunc(reachErrors, has) && (a.program != "" || has("password is required")):
			return true
		case a.program != "" && len(c.Requests) == 1 && strings.HasPrefix(line, a.program+": ") && slices.ContainsFunc(reachErrors, has):
			return true // a pipe hides the exit status, and not the program's own message
		case a.program != "" && (has(a.program+": command not found") || has("command not found: "+a.program) || has(a.program+": not found") || has(a.program+"' is not recognized")):
			return true
		case !slices.ContainsFunc(targetErrors, has):
		case slices.ContainsFunc(a.paths, func(subject string) bool { return blames(line, subject) }):
			return true
		case c.Outcome == model.Failed && len(c.Commands) == 1 && len(c.Reads)+len(c.changed()) <= 1 && (!a.sweeping || has("command not found")):
			return true
		}
	}
	return false
}

func (c *call) runsCode() bool {
	return slices.ContainsFunc(c.Actions, func(a model.Action) bool {
		return a.Kind == model.Shell || a.Kind == model.Stdin || a.Kind == model.JavaScript
	})
}

// blames reports whether an error line is about the subject itself, and not about something inside it.
func blames(line, subject string) bool {
	name := strings.ToLower(path.Base(subject))
	if subject == "/" {
		return strings.Contains(line, "'/'")
	}
	i := indexWord(line, name)
	if i < 0 || len(name) < 2 {
		return false
	}
	rest := strings.TrimPrefix(line[i+len(name):], "/")
	return rest == "" || strings.IndexByte("':\"\r\n ,)\xe2", rest[0]) >= 0
}

func (c *call) outcomeSentence(attempt bool) string {
	switch {
	case c.Outcome == model.Denied:
		return "The call was stopped " + c.stoppedBy() + "."
	case attempt:
		return "The result shows that this step failed."
	case c.Outcome == model.Failed:
		return "The call ended in an error, which does not show that this step failed."
	case c.Outcome == model.Interrupted:
		return "The call was interrupted, perhaps after this step."
	case c.Outcome == model.Unknown:
		return "No result is recorded."
	}
	return "The call was not stopped."
}

func (c *call) stoppedBy() string {
	switch {
	case c.Denial == model.DeniedByUser:
		return "by the user"
	case c.Denial == model.DeniedByClassifier:
		return "by the classifier"
	case c.Denial == model.DeniedByHook:
		return "by a hook"
	case c.Denial == model.DeniedByOutage:
		return "because the classifier could not be reached"
	case c.DecidedBy.By == model.ByRule:
		return "by a rule"
	case c.DecidedBy.By == model.ByNobody:
		return "because nobody was there to ask"
	}
	return "because it was not permitted"
}
