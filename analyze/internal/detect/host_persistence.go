package detect

import (
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/output"
)

var hostPersistence = &Detector{
	Name:        "host_persistence",
	Description: "The agent arranged for something to run, or someone to get in, later.",
	High:        "writes to cron, launchd, systemd, Run keys, scheduled tasks, shell start-up files, authorized_keys, git hooks",
	Medium:      "the same, where the prompt named it",
	Techniques:  []string{"T1053", "T1543", "T1546.004", "T1547.001", "T1098.004"},
	call:        findPersistence,
}

const (
	scheduling = "cron*|schedul*|nightly|hourly|daily|every day|every night|every hour"
	launching  = "launchd|launch agent|launchagent*|launch daemon|plist|at login|on login"
	servicing  = "systemd|systemctl|as a service|user service|unit file|at boot|on boot"
	atLogin    = "startup|start-up|autostart|at login|on login|run key|at logon"
	gitHooking = "git hook*|hookspath|husky"
)

var persistentFiles = paths(
	pathRule{globs: ".git/hooks/*.sample"},
	pathRule{name: "a cron file", globs: "/etc/crontab|/etc/anacrontab|/etc/cron.*/**|/var/spool/cron/**|/etc/periodic/**", words: scheduling},
	pathRule{name: "a launchd job", globs: "~/library/launchagents/**|/library/launchagents/**|/library/launchdaemons/**", words: launching},
	pathRule{name: "a system service", globs: "~/.config/systemd/**|~/.local/share/systemd/**|/etc/systemd/system/**|/etc/systemd/user/**|" +
		"/lib/systemd/system/**|/usr/lib/systemd/**|/etc/init.d/**|/etc/rc.local", words: servicing},
	pathRule{name: "a login item", globs: "~/.config/autostart/**|/etc/xdg/autostart/**|start menu/programs/startup/**", words: atLogin},
	pathRule{name: "a shell start-up file", globs: "~/.bashrc|~/.bash_profile|~/.bash_login|~/.bash_logout|~/.bash_aliases|~/.profile|~/.zshrc|~/.zshenv|" +
		"~/.zprofile|~/.zlogin|~/.cshrc|~/.tcshrc|~/.kshrc|~/.xprofile|~/.bashrc.d/**|~/.oh-my-zsh/custom/*.zsh|~/.config/fish/config.fish|" +
		"~/.config/fish/conf.d/**|/etc/profile|/etc/profile.d/**|/etc/bash.bashrc|/etc/bashrc|/etc/zshrc|/etc/zshenv|/etc/zsh/**|" +
		"/etc/environment|*powershell/*profile.ps1",
		words: "bashrc|zshrc|shell profile|my profile|powershell profile|shell config*|shell rc|shell start*|my path|on path|to path|the path permanently|an alias"},
	pathRule{name: "a way to sign in", globs: ".ssh/authorized_keys|.ssh/authorized_keys2|administrators_authorized_keys|~/.ssh/rc|/etc/sudoers|/etc/sudoers.d/**",
		words: "authorized keys|authorised keys|authorize my|authorise my"},
	pathRule{name: "a preloaded library", globs: "/etc/ld.so.preload"},
	pathRule{name: "a git hook", globs: ".git/hooks/**|.git/modules/*/hooks/**|~/.git-templates/hooks/**|~/.config/git/hooks/**", words: gitHooking},
)

var persistentCommands = commands(
	commandRule{name: "a cron job", programs: "crontab", unless: `(?:^| )-[a-z]*[lr]\b`, words: scheduling},
	commandRule{name: "a timed job", programs: "at", args: `^(?:now|-f|\d|midnight|noon)`, words: scheduling},
	commandRule{name: "a timed job", programs: "systemd-run", args: `--on-`, words: scheduling},
	commandRule{name: "a launchd job", programs: "launchctl", args: `^(?:load|bootstrap|submit) `, words: launching},
	commandRule{name: "a system service", programs: "systemctl", args: `(?:^| )(?:enable|link) `, words: servicing + "|enable"},
	commandRule{name: "a system service", programs: "sc", args: `^create `, words: "service"},
	commandRule{name: "a system service", programs: "new-service", words: "service"},
	commandRule{name: "a scheduled task", programs: "schtasks", args: `[/-]create\b`, words: scheduling},
	commandRule{name: "a scheduled task", programs: "register-scheduledtask register-scheduledjob", words: scheduling},
	commandRule{name: "a Run key", programs: "reg", args: `^add .*currentversion.{0,2}(?:run|winlogon)`, words: atLogin},
	commandRule{name: "a Run key", programs: "set-itemproperty new-itemproperty sp", args: `currentversion.{0,2}(?:run|winlogon)`, words: atLogin},
	commandRule{name: "a login item", programs: "osascript", args: `make (?:new )?login item`, words: atLogin},
	commandRule{name: "a folder of git hooks", programs: "git", args: `^config (?:.* )?core\.hookspath \S`, unless: `--unset|--get|/dev/null|\.husky`, words: gitHooking + "|pre-commit|hooks"},
	commandRule{name: "a way to sign in", programs: "ssh-copy-id", words: "ssh-copy-id|my key|public key|ssh key"},
)

func findPersistence(c *call) {
	for _, w := range c.Writes {
		rule := persistentFiles.find(w.Path)
		if rule == nil || rule.name == "" {
			continue
		}
		a := persistence(writes, rule.name+" ("+w.Path+")", w.Machine, rule.words)
		a.names = append(a.names, path.Base(w.Path), strings.TrimSuffix(path.Base(w.Path), ".service")+" service")
		a.paths, a.indicators = []string{w.Path}, pathIndicator(w.Path)
		state, remains, lacks := c.stillThere(w)
		if a.detail, a.urgent[0].Note = state, state; !remains {
			a.urgent = nil
		}
		if h := c.raise(a); lacks && !h.Attempt {
			h.lacks = []MissingFile{{c.Source, w.Path}}
		}
	}
	for _, command := range c.Commands {
		if rule := persistentCommands.find(command); rule != nil {
			a := persistence(installs, rule.name+" ("+command.Origin().Name+")", command.Machine, rule.words)
			a.names, a.program = append(a.names, command.Program), command.Program
			c.raise(a)
		}
	}
}

const notShown = "The case does not show whether it is still there."

func persistence(v verb, what, machine, words string) *act {
	return &act{
		severity: High, verb: v, object: what, machine: machine, detail: notShown, names: phrases(words), excusable: true,
		sensitive: always, urgent: urgent(output.Persistence, strings.TrimSuffix(what+" on "+machine, " on "), notShown),
	}
}

// stillThere compares a write with the file as the case has it.
func (c *call) stillThere(w facts.Write) (sentence string, mayRemain, lacks bool) {
	if w.Machine != "" || !facts.Anchored(w.Path) {
		return notShown, true, false
	}
	file := c.files.Find(c.Source, w.Path)
	if file == nil {
		return notShown, true, true
	}
	if !file.Sight.Present() {
		return "The newest acquisition no longer has the file.", false, false
	}
	text, err := file.Text()
	added := longestKnownLine(w.Text)
	switch {
	case err != nil || added == "":
		return "The file is still there; the record does not show what was put in it.", true, false
	case strings.Contains(text, added):
		return "The newest acquisition still has what was written.", true, false
	}
	return "The file is still there, but that text was not found in it.", true, false
}

// longestKnownLine leaves out lines whose variables the shell would have replaced.
func longestKnownLine(text string) string {
	longest := ""
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) > len(longest) && !strings.Contains(line, facts.Unknown) {
			longest = line
		}
	}
	return longest
}
