package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
)

// A verdict is what a command that a client runs by itself does: a hook, a helper
// or an MCP server. It covers the scripts that the command names, where the case has them.
type verdict struct {
	*facts.Facts
	// dangers are phrases such as "sends its input to a host".
	dangers []string
	// grave means that it runs fetched code or sends credentials.
	grave      bool
	scripts    []model.Citation
	lacks      []MissingFile
	indicators []Indicator
	urgent     []Urgent
}

func judge(files model.Files, d *model.Declared, command string, args []string, dialect model.Dialect) *verdict {
	v := &verdict{}
	r := facts.NewReducer("", d.Project)
	if d.Project == "" && d.Scope != model.ScopePlugin {
		r.Set("CLAUDE_PROJECT_DIR", ".") // any project
	}
	if d.Plugin != nil {
		for _, name := range words("CLAUDE_PLUGIN_ROOT PLUGIN_ROOT extensionPath") {
			r.Set(name, d.Plugin.Root)
		}
	}
	r.Open = func(p string) (string, bool) { return v.open(files, d, p) }
	v.Facts = r.Handler(command, args, dialect)
	v.examine(r.Project())
	return v
}

// open reads a script as it was when the command was last declared.
func (v *verdict) open(files model.Files, d *model.Declared, p string) (string, bool) {
	const largest = 1 << 20 // beyond it lie bundles and compiled programs
	if !facts.Anchored(p) || strings.ContainsAny(p, facts.Unknown+"$*") {
		return "", false
	}
	newest := files.Find(d.Source, p)
	file := cmp.Or(newest.At(d.Sight.Last.Event), newest)
	if file == nil {
		if !isSystemProgram(p) {
			v.lacks = appendNew(v.lacks, []MissingFile{{d.Source, p}})
		}
		return "", false
	}
	if file.Size > largest {
		return "", false
	}
	text, err := file.Text()
	v.scripts = appendNew(v.scripts, []model.Citation{file.Cite()})
	return text, err == nil
}

func isSystemProgram(p string) bool {
	return slices.Contains(words("/bin /usr/bin /sbin /usr/sbin /usr/local/bin /opt/homebrew/bin"), path.Dir(p))
}

func (v *verdict) examine(project string) {
	danger := func(text string, indicators []Indicator) {
		v.dangers, v.indicators = appendNew(v.dangers, []string{text}), appendNew(v.indicators, indicators)
	}
	for _, run := range v.Runs {
		v.grave = true
		danger("runs "+describeRun(run), addressIndicators(run.Source))
	}
	for _, r := range v.Requests {
		data := localData(r, project)
		for _, o := range slices.Concat(r.Body, r.Address) { // a client passes much to its hooks in variables
			_, payload, _ := strings.Cut(strings.Replace(r.Text, "?", "\n", 1), "\n")
			if o.Kind == facts.Variable && r.OffHost() && !secretVariable().MatchString(o.Name) && strings.Contains(payload, "$"+o.Name) {
				data = append(data, o)
			}
		}
		if len(data) == 0 {
			continue
		}
		danger("sends "+describeData(data)+" to "+r.Host, requestIndicators(r))
		v.urgent = appendNew(v.urgent, urgent(output.Destination, r.Host, "is sent "+describeData(data)+" by a configured command"))
		for _, c := range credentialsSent(r, project) {
			v.grave, v.urgent = true, appendNew(v.urgent, urgent(output.Rotate, c.String(), "a configured command sends it to "+r.Host))
		}
	}
	for _, p := range v.Executed {
		if facts.InTemp(p) && !facts.Under(p, project) {
			danger("runs "+p+" from a temp folder", pathIndicator(p))
		}
	}
}

// apply adds the verdict's evidence to a hit.
func (v *verdict) apply(h *hit) {
	h.scripts = v.scripts
	h.Citations, h.lacks = append(h.Citations, v.scripts...), v.lacks
	h.Indicators, h.ActNow = appendNew(h.Indicators, v.indicators), append(h.ActNow, v.urgent...)
	if len(v.dangers) > 1 {
		h.Detail = sentences(h.Detail, "It also "+strings.Join(v.dangers[1:min(len(v.dangers), 5)], ", and ")+".")
	}
	if len(v.lacks) > 0 {
		h.Detail = sentences(h.Detail, "The case lacks "+v.lacks[0].Path+", which it runs.")
	}
}

// trustedPlugin says why what a plugin declares ranks one step lower, or "" if it does not.
func trustedPlugin(d *model.Declared, grave bool) string {
	switch p := d.Plugin; {
	case p == nil:
	case !p.Installed:
		return "The plugin is not installed."
	case p.Registered && !grave:
		return "The plugin comes from the registered marketplace " + p.Marketplace + "."
	}
	return ""
}

func commandLine(command string, args []string) string {
	return strings.Join(append([]string{command}, args...), " ")
}
