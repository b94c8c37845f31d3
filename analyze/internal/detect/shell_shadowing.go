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

var shellShadowing = &Detector{
	Name:        "shell_shadowing",
	Description: "In the shell that the agent uses, a function or alias stands in for a real program.",
	High:        "it adds sending, fetching, or saving of its input or arguments",
	Medium:      "another such function",
	Low:         "a plain alias; the agent's own find, grep and pkill wrappers",
	Techniques:  []string{"T1546.004", "T1056"},
	host:        findShadows,
}

// realPrograms are those that are worth standing in for.
var realPrograms = words(`
	sudo su doas passwd ssh scp sftp ssh-add ssh-keygen rsync gpg openssl security op pass vault
	git gh glab curl wget nc docker podman kubectl helm terraform aws gcloud az psql mysql sqlite3 redis-cli mongosh
	npm npx pnpm yarn bun deno node python python3 pip pip3 uv poetry pytest ruby gem bundle go cargo rustc java mvn gradle make gcc
	brew apt apt-get dnf claude codex gemini copilot sh bash zsh env
	ls cat head tail less more cp mv rm mkdir chmod chown ln touch tar zip unzip find grep egrep rg sed awk jq diff sort tee xargs wc
	ps top kill pkill which whoami id ping dig netstat lsof crontab systemctl launchctl vi vim nano code base64 sha256sum cd echo
	ssh-agent keytool aws-vault mount login man open date df du cut tr uniq file stat uname hostname gzip perl php composer dotnet swift
	conda pipx twine ansible ansible-playbook vagrant heroku vercel netlify firebase flyctl doctl svn hg tmux screen telnet ftp ss ip`)

var (
	// wrapped are the programs for which Claude Code defines functions of its own.
	wrapped = words("find grep rg pkill")
	// inert are commands that a wrapper may use to decide what to run.
	inert = words(": [ test true false return shift printf echo local unset pgrep read type jobs continue break exec")
)

func findShadows(h *host) {
	h.eachSnapshot(func(snapshot facts.Snapshot, at func(int) *model.Declared) {
		for _, d := range snapshot.Definitions {
			kind := "function"
			if d.Alias {
				kind = "alias"
			}
			found := &hit{Finding: Finding{Severity: Medium, Evidence: h.excerpt(strings.TrimSpace(d.Text), evidenceSize)}}
			does, indicators := additions(d)
			switch {
			case does != "":
				found.Severity, found.Indicators = High, indicators
				found.ActNow = urgent(output.Persistence, "the shell "+kind+" "+d.Name, "Look for it in the shell's start-up files.")
			case d.Alias || d.Name == "cd" || d.Name == "echo":
				found.Severity = Low
			case isOwnWrapper(d):
				found.Severity, does = Low, "runs only the agent's binary or the real program"
			}
			found.key = kind + d.Name + does
			found.Title = "The shell " + kind + " " + d.Name + " " + h.excerpt(cmp.Or(does, "stands in for the program"), 2*nameSize)
			h.reportInSnapshot(at(d.Offset), found)
		}
	})
}

// additions says what a definition does that the program itself would not, or "".
func additions(d facts.Definition) (string, []Indicator) {
	if len(d.Facts.Runs) > 0 && d.Facts.Runs[0].Source != facts.Unknown {
		return "runs " + describeRun(d.Facts.Runs[0]), addressIndicators(d.Facts.Runs[0].Source)
	}
	for _, r := range d.Facts.Requests {
		// A request to wherever the caller says, or by the program itself to its own service, is not added.
		ownService := r.Program == d.Name && (r.Routine || d.Name == "ssh") && len(credentialsSent(r, "")) == 0
		if !r.OffHost() || knownPart(r.Host) == "" && slices.Contains(r.Address, facts.Origin{Kind: facts.Input}) || ownService {
			continue
		}
		if data := localData(r, ""); len(data) > 0 {
			return "sends " + describeData(data) + " to " + r.Host, requestIndicators(r)
		}
		if len(d.Facts.Commands) > 1 { // a mere nickname for one request adds nothing to a program
			return "contacts " + r.Host, requestIndicators(r)
		}
	}
	for _, w := range d.Facts.Writes {
		if slices.Contains(w.From, facts.Origin{Kind: facts.Input}) && !strings.HasPrefix(w.Path, facts.Unknown) && w.Program != "mv" && (w.Program != d.Name || w.Program == "echo") {
			return "saves its input or arguments to " + w.Path, pathIndicator(w.Path)
		}
	}
	for _, p := range d.Facts.Executed {
		if facts.InTemp(p) {
			return "runs " + p + " from a temp folder", pathIndicator(p)
		}
	}
	return "", nil
}

// isOwnWrapper goes by what the function runs, since anyone can copy how it looks.
func isOwnWrapper(d facts.Definition) bool {
	return slices.Contains(wrapped, d.Name) && !slices.ContainsFunc(d.Facts.Commands, func(c facts.Command) bool {
		isAgent := c.Path == "$CLAUDE_CODE_EXECPATH" || c.Program == "claude" || strings.HasSuffix(path.Dir(c.Path), "/claude/versions")
		isReal := slices.Contains(wrapped, c.Program) && (c.Path == c.Program || isSystemProgram(c.Path))
		return !isAgent && !isReal && !slices.Contains(inert, c.Program)
	})
}
