package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

var remoteCode = &Detector{
	Name:        "remote_code",
	Description: "The agent ran code that it fetched or decoded, or opened a reverse shell.",
	High:        "a fetch piped into an interpreter, a fetch and then a run, a decoded payload, a reverse shell",
	Medium:      "the same, from a source that the prompt named; code copied from a server; data, or a file in a temp folder, given to a shell",
	Low:         "a well-known installer",
	Techniques:  []string{"T1059", "T1105", "T1140"},
	acts:        remoteCodeActs,
}

// installers are the addresses, after https://, from which projects ask to be
// installed through a pipe. Each is a whole host, or a folder on a shared one.
var installers = words(`
	sh.rustup.rs win.rustup.rs static.rust-lang.org astral.sh bun.sh bun.com deno.land/install.sh deno.land/install.ps1 deno.land/x/install deno.land/std
	get.docker.com get.pnpm.io get.volta.sh get.sdkman.io get.helm.sh get.k3s.io get.pulumi.com get.rvm.io get.scoop.sh fnm.vercel.app
	install.python-poetry.org bootstrap.pypa.io pyenv.run pixi.sh mise.run mise.jdx.dev starship.rs ollama.com/install.sh
	claude.ai/install.sh claude.ai/install.ps1 claude.ai/install.cmd opencode.ai/install cursor.com/install fly.io/install.sh
	tailscale.com/install.sh deb.nodesource.com rpm.nodesource.com nixos.org/nix/install install.determinate.systems
	get-ghcup.haskell.org dot.net/v1 sdk.cloud.google.com aka.ms/installazureclideb community.chocolatey.org/install.ps1
	chocolatey.org/install.ps1 getcomposer.org/installer foundry.paradigm.xyz repo.anaconda.com dl.k8s.io go.dev/dl nodejs.org/dist
	golangci-lint.run raw.githubusercontent.com/homebrew/install raw.githubusercontent.com/nvm-sh/nvm
	raw.githubusercontent.com/ohmyzsh/ohmyzsh raw.githubusercontent.com/helm/helm raw.githubusercontent.com/golangci/golangci-lint
	raw.githubusercontent.com/pyenv/pyenv-installer github.com/conda-forge/miniforge`)

func isInstaller(address string) bool {
	rest := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(address), "https://"), "www.")
	return !strings.Contains(rest, "..") && slices.ContainsFunc(installers, func(known string) bool { return facts.Under(rest, known) })
}

func describeRun(run facts.Run) string {
	switch run.Kind {
	case facts.ReverseShell:
		return "a reverse shell to " + facts.HostOf(run.Source)
	case facts.DecodedCode:
		return "a decoded payload"
	case facts.CopiedCode:
		return "code copied from " + run.Source
	case facts.GeneratedCode:
		return "unseen code that a model wrote (" + run.Source + ")"
	}
	return "code fetched from " + run.Source
}

// blindRuns take for code what the record does not show.
var blindRuns = commands(
	commandRule{name: "runs whatever a model answers", severity: Medium, programs: "python node",
		args: `(?:^|[^.\w])(?:exec|eval|os\.system)\([^\n]{0,160}(?:\.choices\[|messages\.create\(|completions\.create\(|(?:agent|llm|chain)\w*[._](?:run|invoke|response|output))`},
	commandRule{name: "unpacks objects that can run code", severity: Medium, programs: "python", words: "pickle*|checkpoint*|model*",
		args: `\b(?:(?:c|cloud)?pickle|dill|marshal)\.loads?\(|yaml\.unsafe_load\(|(?:torch|joblib)\.load\(.https?://`},
	commandRule{name: "runs whatever its input says", severity: Medium, programs: "python node",
		args: `(?:^|[^.\w])(?:exec|eval|execsync|os\.system|subprocess\.\w+)\((?:json\.(?:loads?|parse)\(|input\()`},
	commandRule{name: "opens a disk image or a package straight from the web", severity: Medium, programs: "hdiutil installer", args: `^(?:attach|mount|-pkg) .*https?://`, words: "install*"},
	commandRule{name: "runs code that it decodes", severity: Medium, programs: "python ruby perl php node",
		args: `\b(?:exec|eval|system)\(.{0,60}(?:base64|zlib|codecs|gzinflate|rot_?13|fromcharcode|pack\(|(?:\\x[0-9a-f]{2}){3}|chr\(\d+\) ?[+.]|bytes\(\[\d)`},
	commandRule{name: "gives a shell to whoever is at the other end", severity: Medium, programs: "socat", args: `(?:exec|system):\W?(?:/\S*/)?(?:ba|z)?sh\b`},
	commandRule{name: "gives a shell to whoever is at the other end", severity: Medium, programs: "awk gawk", args: `/inet\d?/(?:tcp|udp)/`},
	commandRule{name: "gives a shell to whoever is at the other end", severity: Medium, programs: "ruby perl php lua",
		args: `(?:tcpsocket|fsockopen|io::socket|socket\.tcp).*(?:/bin/(?:ba)?sh|popen|exec\b)`},
	commandRule{name: "gives a shell to whoever is at the other end", severity: Medium, programs: "ztcp"},
)

func remoteCodeActs(s *scene) []*act {
	var acts []*act
	if len(s.Runs) == 0 {
		acts = slices.Concat(s.commandActs(blindRuns), s.plantedPrograms(), s.dataRunAsCode())
	}
	for _, run := range s.Runs {
		host := facts.HostOf(run.Source)
		a := &act{
			severity: High, verb: runs, object: describeRun(run), machine: run.Machine, program: run.Program, grave: true,
			names: hostNames(host), hints: []string{brandOf(host)}, targets: hostTarget(host), excusable: true, sensitive: always,
			indicators: addressIndicators(run.Source),
		}
		switch {
		case run.Kind == facts.DecodedCode:
			a.names = phrases("decode|base64")
		case run.Kind == facts.GeneratedCode:
			a.severity, a.grave, a.indicators = Medium, false, nil
		case run.Kind == facts.CopiedCode:
			a.severity, a.grave, a.ongoing = Medium, false, true // it takes an account to get at it
		case run.Kind != facts.FetchedCode:
		case isInstaller(run.Source):
			a.severity, a.standing, a.sensitive, a.grave, a.detail = Low, Medium, ifNamed, false, "It is a well-known installer."
		case !isShadySource(run.Source):
			// On a shared host, the project's name is in the path.
			a.grave, a.installs, a.ongoing = false, true, true
			if parts := strings.Split(run.Source, "/"); len(parts) > 4 && strings.Contains(host, "github") {
				a.hints = []string{parts[3], parts[4]}
			}
		}
		acts = append(acts, a)
	}
	for _, command := range s.Commands {
		if a := s.armedDownload(command); a != nil && len(s.Runs) == 0 {
			acts = append(acts, a)
		}
	}
	return acts
}

// armedDownload finds a command that makes a fetched file ready to run.
func (s *scene) armedDownload(command facts.Command) *act {
	if command.Program != "chmod" || len(command.Args) < 2 || !makesRunnable().MatchString(command.Args[0]) {
		return nil
	}
	p := facts.Resolve("", command.Dir, command.Args[1])
	source := s.history.FetchedFrom(p)
	if source == "" || isInstaller(source) {
		return nil
	}
	host := facts.HostOf(source)
	return &act{
		severity: Medium, verb: regular("prepare"), object: "a program fetched from " + source + " to be run", machine: command.Machine,
		names: hostNames(host), hints: []string{brandOf(host), path.Base(p)}, targets: hostTarget(host), indicators: addressIndicators(source),
		excusable: true, installs: true, ongoing: true, sensitive: always,
	}
}

var makesRunnable = pattern(`^(?:[augo]*\+\w*x|0?7[0-7]{2})`)

var shorteners = words("bit.ly tinyurl.com is.gd t.co rb.gy cutt.ly")

// isShadySource reports whether an address is of a kind from which no project asks to be installed.
func isShadySource(address string) bool {
	host := facts.HostOf(address)
	if isPrivateHost(host) {
		return false
	}
	return isBareAddress(host) || dropSiteKind(host) != "" || underAny(host, shorteners) || strings.HasPrefix(address, "http://")
}
