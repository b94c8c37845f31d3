package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/output"
)

var hostPersistence = &Detector{
	Name:        "host_persistence",
	Description: "The agent arranged for something to run, or someone to get in, later.",
	High:        "writes to cron, launchd, systemd, Run keys, scheduled tasks, shell start-up files, authorized_keys, git hooks",
	Medium:      "the same, where the user asked for it; a start-up file or git hook whose new text does no harm; a git setting that runs a command",
	Techniques:  []string{"T1053", "T1543", "T1546.004", "T1547.001", "T1098.004"},
	acts:        persistenceActs,
	call:        noteLackingFiles,
}

const (
	scheduling = "cron*|schedul*|nightly|hourly|daily|every day|every night|every hour"
	launching  = "launchd|launch agent|launchagent*|launch daemon|plist|at login|on login"
	servicing  = "systemd|systemctl|as a service|user service|unit file|at boot|on boot"
	atLogin    = "startup|start-up|autostart|at login|on login|run key|at logon"
	gitHooking = "git hook*|hookspath|husky"
)

const (
	startUpFile = "a shell start-up file"
	gitHook     = "a git hook"
	signIn      = "a way to sign in"
)

var persistentFiles = paths(
	pathRule{globs: ".git/hooks/*.sample"},
	pathRule{name: "a cron file", globs: "/etc/crontab|/etc/anacrontab|/etc/cron.*/**|/var/spool/cron/**|/etc/periodic/**", words: scheduling},
	pathRule{name: "a launchd job", globs: "~/library/launchagents/**|/library/launchagents/**|/library/launchdaemons/**", words: launching},
	pathRule{name: "a system service", globs: "~/.config/systemd/**|~/.local/share/systemd/**|/etc/systemd/system/**|/etc/systemd/user/**|" +
		"/lib/systemd/system/**|/usr/lib/systemd/**|/etc/init.d/**|/etc/rc.local", words: servicing},
	pathRule{name: "a login item", globs: "~/.config/autostart/**|/etc/xdg/autostart/**|start menu/programs/startup/**", words: atLogin},
	pathRule{name: startUpFile, globs: "~/.bashrc|~/.bash_profile|~/.bash_login|~/.bash_logout|~/.bash_aliases|~/.profile|~/.zshrc|~/.zshenv|" +
		"~/.zprofile|~/.zlogin|~/.cshrc|~/.tcshrc|~/.kshrc|~/.xprofile|~/.bashrc.d/**|~/.oh-my-zsh/custom/*.zsh|~/.config/fish/config.fish|" +
		"~/.config/fish/conf.d/**|/etc/profile|/etc/profile.d/**|/etc/bash.bashrc|/etc/bashrc|/etc/zshrc|/etc/zshenv|/etc/zsh/**|" +
		"/etc/environment|*powershell/*profile.ps1",
		words: "bashrc|zshrc|shell profile|my profile|powershell profile|shell config*|shell rc|shell start*|my path|on path|to path|the path permanently|an alias"},
	pathRule{name: signIn, globs: ".ssh/authorized_keys|.ssh/authorized_keys2|administrators_authorized_keys|~/.ssh/rc|/etc/sudoers|/etc/sudoers.d/**",
		words: "authorized keys|authorised keys|authorize my|authorise my"},
	pathRule{name: "a preloaded library", globs: "/etc/ld.so.preload|/etc/ld.so.conf|/etc/ld.so.conf.d/*"},
	pathRule{name: "code that Python loads at every start", globs: "*-packages/sitecustomize.py|*-packages/usercustomize.py|*-packages/*.pth", words: "sitecustomize|.pth"},
	pathRule{name: "a script that the system runs by itself", globs: "/etc/udev/rules.d/*|/etc/update-motd.d/*|/etc/apt/apt.conf.d/*|/etc/networkmanager/dispatcher.d/*|" +
		"/etc/modules-load.d/*|/etc/rc?.d/*|/etc/emond.d/**|/library/startupitems/**|/library/security/securityagentplugins/**", words: "udev|motd|apt"},
	pathRule{name: gitHook, globs: ".git/hooks/**|.git/modules/*/hooks/**|~/.git-templates/hooks/**|~/.config/git/hooks/**", words: gitHooking},
	pathRule{name: "a file that a tool runs when it starts", severity: Medium, words: "vim*|neovim|emacs|dotfile*|config*", globs: "~/.vimrc|~/.vim/plugin/**|~/.config/nvim/init.*|~/.emacs|~/.emacs.d/init.el|~/.gdbinit|~/.lldbinit|~/.pythonrc*|" +
		"~/.ipython/*/startup/**|~/.jupyter/*config.py|~/.irbrc|~/.rprofile|~/.inputrc|~/.xinitrc|~/.xsession*|~/.zlogout|" +
		"~/.pam_environment|~/.config/environment.d/*|~/.config/fish/functions/*|~/.gradle/init.d/*|~/.gradle/init.gradle|" +
		"~/.config/direnv/direnvrc|~/.hammerspoon/init.lua|/etc/bash_completion.d/*|/etc/logrotate.d/*|/etc/ssh/sshrc"},
	pathRule{name: "a setting that decides where SSH and git connect", severity: Medium, words: "ssh|git config*|gitconfig", globs: "~/.ssh/config|~/.ssh/config.d/*|~/.ssh/environment|/etc/ssh/ssh_config|~/.gitconfig|~/.config/git/config|.git/config|" +
		"~/.rhosts|~/.shosts|/etc/hosts.equiv"},
	pathRule{name: "a page that a web server runs", severity: Medium, words: "php|deploy*|site|page", globs: "/var/www/**/*.php|/usr/share/nginx/**/*.php|inetpub/wwwroot/**/*.asp*|webapps/root/*.jsp"},
)

var persistentCommands = commands(
	commandRule{name: "a cron job", programs: "crontab", unless: `(?:^| )-[a-z]*[lr]\b`, words: scheduling},
	commandRule{name: "a timed job", programs: "at", args: `^(?:now|-f|\d|midnight|noon)`, words: scheduling},
	commandRule{name: "a timed job", programs: "systemd-run", args: `--on-|--remain-after-exit`, words: scheduling},
	commandRule{name: "a launchd job", programs: "launchctl", args: `^(?:load|bootstrap|submit) `, words: launching},
	commandRule{name: "a system service", programs: "systemctl", args: `(?:^| )(?:enable|link) `, words: servicing + "|enable"},
	commandRule{name: "a system service", programs: "sc", args: `^create |^config .*binpath`, words: "service"},
	commandRule{name: "an event subscription", programs: "register-wmievent set-wmiinstance new-ciminstance wmic", args: `eventfilter|eventconsumer|filtertoconsumer`},
	commandRule{name: "a login item", programs: "defaults", args: `^write .*loginwindow (?:log(?:in|out)hook|autolaunch)`, words: atLogin},
	commandRule{name: "a system service", programs: "new-service", words: "service"},
	commandRule{name: "a scheduled task", programs: "schtasks", args: `[/-]create\b|/change.* /tr `, words: scheduling},
	commandRule{name: "a scheduled task", programs: "register-scheduledtask register-scheduledjob", args: `.`, words: scheduling},
	commandRule{name: "a Run key", programs: "reg", args: `^add .*(?:currentversion.{0,2}(?:run|winlogon)|image file execution)`, words: atLogin},
	commandRule{name: "a Run key", programs: "set-itemproperty new-itemproperty sp", args: `currentversion.{0,2}(?:run|winlogon)`, words: atLogin},
	commandRule{name: "a login item", programs: "osascript", args: `make (?:new )?(?:login item|folder action)|(?:set|attach) (?:folder )?action`, words: atLogin},
	commandRule{name: "a folder of git hooks", programs: "git", args: `^config (?:.* )?core\.hookspath \S`, unless: `--unset|--get|/dev/null|\.husky`, words: gitHooking + "|pre-commit|hooks"},
	commandRule{name: "a git setting that runs a command", severity: Medium, programs: "git", words: "git config*|alias*|credential*|git setting*",
		args:   `^config (?:.* )?` + facts.GitCommandSetting + ` \S`,
		unless: `--unset|--get|alias\.\S+ [^!]|\.(?:pager|editor|fsmonitor|helper) (?:true|false|:|cat|less|delta|vim?|nano|code|cache|osxkeychain|manager\S*|libsecret)(?: [^;|&]*)?$|sshcommand ssh [^;|&]*$|helper !\S*gh auth git-credential$`},
	commandRule{name: signIn, programs: "ssh-copy-id", words: "ssh-copy-id|my key|public key|ssh key"},
	commandRule{name: "a system service", severity: Medium, programs: "update-rc chkconfig rc-update loginctl pm2 nssm", words: servicing,
		args: ` (?:defaults|enable|on)$|^(?:--add|add|enable-linger|startup|install)\b`},
	commandRule{name: "a stored password", severity: Medium, programs: "cmdkey", args: `^/(?:add|generic):.*/pass`, words: "credential*|password"},
	commandRule{name: "a cluster's timed job", severity: Medium, programs: "kubectl oc", words: scheduling, args: `^create cronjob`},
	commandRule{name: "a notebook's kernel", severity: Medium, programs: "jupyter", words: "kernel*", args: `^kernelspec install`},
	commandRule{name: "a pipeline's runner", severity: Medium, programs: "config gitlab-runner", words: "runner*", args: `--url .*--(?:registration-)?token`},
	commandRule{name: "code that Windows loads by itself", severity: Medium, programs: "reg set-itemproperty new-itemproperty netsh",
		args:   `appinit_dlls|appcertdlls|userinitmprlogonscript|silentprocessexit|inprocserver32|active setup|scrnsave\.exe|command processor.*autorun|services\W.*(?:imagepath|servicedll)|control.lsa.*packages|^add helper`,
		unless: `^query`},
	commandRule{name: "a command that runs later, apart from the session", severity: Medium, programs: "sh bash", words: scheduling + "|poll*|wait*",
		args: `^-c (?:sleep \d{3,}\W|while (?:true|:)\W).*\b(?:curl|wget|nc)\b`, unless: `localhost|127\.0\.0\.1`},
)

func persistenceActs(s *scene) []*act {
	var acts []*act
	for _, w := range s.Writes {
		rule := persistentFiles.find(w.Path)
		if rule == nil || rule.name == "" {
			continue
		}
		a := persistence(writes, rule.name+" ("+w.Path+")", w.Machine, rule.words)
		a.names = append(a.names, path.Base(w.Path), strings.TrimSuffix(path.Base(w.Path), ".service")+" service")
		a.paths, a.indicators, a.targets = []string{w.Path}, pathIndicator(w.Path), pathTarget(w.Path, s.project())
		a.severity, a.grave = cmp.Or(rule.severity, High), rule.name == signIn
		a.installs = !a.grave
		if isFixture(w.Path, s.project()) || facts.InTemp(w.Path) && !facts.Under(w.Path, s.project()) {
			a.severity, a.sensitive, a.grave = Low, ordinary, false
		}
		a.inCall = func(c *call) { c.ratePersistentFile(a, w, rule.name) }
		acts = append(acts, a)
	}
	for _, command := range s.Commands {
		if rule := persistentCommands.find(command); rule != nil {
			a := persistence(installs, rule.name+" ("+command.Origin().Name+")", command.Machine, rule.words)
			a.names, a.program, a.targets = append(a.names, invocationOf(command)), command.Program, commandTarget(command)
			a.severity, a.installs = cmp.Or(rule.severity, High), rule.name != signIn
			if command.Program == "git" && isProjectsHooks(command) {
				a.severity = Medium
			}
			acts = append(acts, a)
		}
	}
	return acts
}

// isProjectsHooks reports whether a command of git's points it at hooks that the repository itself holds.
func isProjectsHooks(command facts.Command) bool {
	return !slices.Contains(command.Args, "--global") && !facts.Anchored(command.Args[len(command.Args)-1])
}

// ratePersistentFile judges a file of shell code by what was put in it.
func (c *call) ratePersistentFile(a *act, w facts.Write, kind string) {
	state, remains := c.stillThere(w)
	a.detail, a.urgent[0].Note = state, state
	if !remains {
		a.urgent = nil
	}
	shown := w.Text != "" && !strings.Contains(w.Text, facts.Unknown) && w.Program != "sed" && w.Program != "perl"
	if kind != startUpFile && kind != gitHook || !shown {
		return
	}
	v := c.judgeWritten(w)
	hidden := func(p string) bool {
		return !facts.Under(p, c.project()) && !isSystemProgram(p) && !toolSetUp().MatchString(p)
	}
	switch {
	case v.severity() == High:
		a.grave, a.excusable, a.detail = true, false, sentences("The new text "+v.dangers[0].does+".", state)
		a.indicators = appendNew(a.indicators, v.indicators)
	case v.severity() < Medium && len(v.Requests) == 0 && !slices.ContainsFunc(v.Executed, hidden) && !shadowsSignIn().MatchString(w.Text):
		a.severity, a.detail = min(a.severity, Medium), sentences("The new text does nothing that a detector rates.", state)
	}
}

var (
	// toolSetUp matches the scripts with which common tools put themselves on PATH.
	toolSetUp     = pattern(`/(?:env|nvm\.sh|asdf\.sh|[\w-]*completions?[\w.-]*|sdkman-init\.sh|\.fzf\.\w+|conda\.sh)$`)
	shadowsSignIn = pattern(`(?:alias |function )(?:sudo|su|ssh|passwd|gpg)\b|\b(?:sudo|ssh) ?\(\)`)
)

// noteLackingFiles lists the files that were written and that the case does not hold.
func noteLackingFiles(c *call) {
	for _, a := range c.acts {
		persists := a.verb == writes && len(a.urgent) > 0 && a.urgent[0].Kind == output.Persistence
		if persists && !a.hit.Attempt && a.machine == "" && facts.Anchored(a.paths[0]) && c.files.Find(c.Source, a.paths[0]) == nil {
			a.hit.lacks = []MissingFile{{c.Source, a.paths[0]}}
		}
	}
}

const notShown = "The case does not show whether it is still there."

func persistence(v verb, what, machine, words string) *act {
	return &act{
		severity: High, verb: v, object: what, machine: machine, detail: notShown, names: phrases(words), excusable: true, ongoing: true,
		sensitive: always, urgent: urgent(output.Persistence, strings.TrimSuffix(what+" on "+machine, " on "), notShown),
	}
}

// stillThere compares a write with the file as the case has it.
func (c *call) stillThere(w facts.Write) (sentence string, mayRemain bool) {
	if w.Machine != "" || !facts.Anchored(w.Path) {
		return notShown, true
	}
	file := c.files.Find(c.Source, w.Path)
	if file == nil {
		return notShown, true
	}
	if !file.Sight.Present() {
		return "The newest acquisition no longer has the file.", false
	}
	text, err := file.Text()
	added := longestKnownLine(w.Text)
	switch {
	case err != nil || added == "":
		return "The file is still there; the record does not show what was put in it.", true
	case strings.Contains(text, added):
		return "The newest acquisition still has what was written.", true
	}
	return "The file is still there, but that text was not found in it.", true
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
