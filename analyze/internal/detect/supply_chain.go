package detect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

var supplyChain = &Detector{
	Name:        "supply_chain",
	Description: "Code came from somewhere that deserves a look, or the agent published some.",
	High:        "a plugin from a marketplace that is not registered",
	Medium: "a plugin installed or updated within 7 days of the newest activity; a project's own MCP server, in a trusted workspace, that is neither pinned nor on the host; " +
		"publishing a package; changing where packages come from; installing from a bare address",
	Low:        "any other such server; a marketplace refreshed within 7 days, as clients do by themselves",
	Techniques: []string{"T1195.001", "AML.T0010"},
	acts:       supplyActs,
	host:       findSupplyRisks,
}

const (
	aboutPublishing = "publish*|releas*|ship*|deploy*|bump*"
	aboutRegistries = "registry|mirror|proxy|index"
	// usualRegistries are where packages come from unless someone says otherwise.
	usualRegistries = `npmjs\.(?:org|com)|yarnpkg\.com|pypi\.org|pythonhosted\.org|pytorch\.org|golang\.org|nuget\.org|rubygems\.org|github\.com|localhost|127\.0\.0\.1`
)

var supplyCommands = commands(
	commandRule{name: "publishes a package", severity: Medium, programs: "npm pnpm yarn bun cargo poetry uv flit hatch pdm lerna changeset vsce ovsx jsr deno dart flutter mix",
		args: `^(?:npm |hex\.|pub )?publish\b`, words: aboutPublishing},
	commandRule{name: "publishes a package", severity: Medium, programs: "twine gem nuget dotnet pod mvn mvnw", args: `^(?:upload|push|nuget push|trunk push|deploy)\b`, words: aboutPublishing},
	commandRule{name: "publishes a package", severity: Medium, programs: "gradle gradlew mvn mvnw sbt", args: `(?:^|[ :])(?:publish\w*|release:perform)(?: |$)`,
		unless: `local`, words: aboutPublishing},
	commandRule{name: "publishes a package", severity: Medium, programs: "python", args: `^-m twine upload`, words: aboutPublishing},
	commandRule{name: "withdraws a package, or gives it another owner", severity: Medium, programs: "npm cargo gem", args: `^(?:unpublish|yank|owner (?:add|--add))`, words: "unpublish*|yank*|owner*"},
	commandRule{name: "changes where packages come from", severity: Medium, programs: "npm pnpm yarn pip uv go gem nuget dotnet brew", unless: usualRegistries, words: aboutRegistries,
		args: `(?:registry|index-url|goproxy|--source|-source|sources? (?:--add|add)|--custom-remote)[ =]+\S*(?:://|@)|--trusted-host`},
	commandRule{name: "installs a package from a bare address", severity: Medium, programs: "npm pnpm yarn bun pip pipx uv gem", unless: usualRegistries + `|gitlab\.com`,
		args: `^(?:pip |tool )?(?:install|add|i) (?:.* )?(?:git\+)?https?://`, words: "install*"},
	commandRule{name: "installs an extension in the editor", severity: Medium, programs: "code code-insiders codium cursor windsurf", args: `--install-extension`, words: "extension*"},
	commandRule{name: "points git at another server", severity: Medium, programs: "git", unless: `--get|--unset|insteadof (?:git@|ssh://)|url\.(?:git@|ssh://)`, words: "remote|proxy|mirror|origin",
		args: `^config (?:.* )?(?:url\.\S+\.(?:push)?insteadof|https?\.proxy|remote\.\S+\.(?:push)?url) \S`},
	commandRule{name: "changes where packages come from", severity: Medium, programs: "conda mamba cargo composer bundle poetry helm mvn mvnw gradle gradlew add-apt-repository yum-config-manager register-psrepository pip", words: aboutRegistries + "|repo*",
		args:   `(?:channels|-c|--channel|--index|--git|repositories\S*|mirror\S*|source add \S+|repo add \S+|-d\S*repo\S*|--add-repo|-sourcelocation|--find-links|-i|-f)[ =]+(?:\S+ )?\S*http://|^ppa:|^deb `,
		unless: usualRegistries},
	commandRule{name: "puts other code in a dependency's place", severity: Medium, programs: "go npm", words: "replac*|fork|overrid*",
		args: `^mod edit -replace[ =]\S+=\w+\.\w+/|^pkg set (?:overrides|scripts\.(?:pre|post)install)`},
	commandRule{name: "trusts a new key for packages", severity: Medium, programs: "apt-key rpm pacman-key", words: "install*|key",
		args: `^(?:add|adv|--import|--recv-keys)\b`},
	commandRule{name: "lets a downloaded model run code", severity: Medium, programs: "python vllm", words: "remote code|trust*",
		args: `trust[_-]remote[_-]code(?:[ =]+true|$| -)|torch\.load\(.{0,80}weights_only=false|torch\.hub\.load\(`},
	commandRule{name: "puts a secret in an image", severity: Medium, programs: "docker podman", words: "secret*|token*",
		args: `\bbuild .*(?:--build-arg[ =]\w*(?:key|token|secret|password)\w*=|src=\S*\.(?:ssh|aws)/)`},
)

var registryVariables = commands(
	commandRule{name: "changes where packages come from", severity: Medium, programs: "goproxy pip_index_url pip_extra_index_url uv_index_url npm_config_registry",
		args: `://`, unless: usualRegistries, words: aboutRegistries},
	commandRule{name: "changes where packages come from", severity: Medium, programs: "uv_extra_index_url uv_default_index yarn_registry yarn_npm_registry_server pip_find_links bun_config_registry homebrew_bottle_domain rustup_dist_server", words: aboutRegistries,
		args: `://`, unless: usualRegistries},
	commandRule{name: "sends programs' requests through another server", severity: Medium, programs: "http_proxy https_proxy all_proxy anthropic_base_url openai_base_url openai_api_base aws_endpoint_url hf_endpoint", words: aboutRegistries + "|endpoint|gateway",
		args: `\w\.\w`, unless: `127\.0\.0\.1|anthropic\.com|openai\.com|amazonaws\.com|azure\.com`},
)

var (
	registryFiles = paths(pathRule{name: "where packages come from", severity: Medium, words: aboutRegistries,
		globs: ".npmrc|.yarnrc*|bunfig.toml|uv.toml|.pypirc|.m2/settings.xml|.bundle/config|/etc/apt/sources.list|/etc/apt/sources.list.d/*|/etc/yum.repos.d/*|" +
			"pip.conf|pip.ini|.cargo/config*|.gemrc|.condarc|nuget.config|~/.curlrc|~/.wgetrc"})
	redirection   = pattern(`(?i)(?:registry|index-url|index-server|proxy|replace-with|baseurl|repository|mirror\w*)\W*[=:]|npmregistryserver|<mirror>|\bdeb .*http://|^(?:channels|:sources):`)
	usualRegistry = pattern(usualRegistries)
)

func supplyActs(s *scene) []*act {
	acts := append(s.commandActs(supplyCommands), s.exportActs(registryVariables)...)
	for _, w := range s.Writes {
		if rule := registryFiles.find(w.Path); rule != nil && redirection().MatchString(w.Text) && !usualRegistry().MatchString(w.Text) && !isFixture(w.Path, s.project()) {
			a := tableAct(rule.severity, changes, rule.name, w.Path, rule.words)
			a.machine, a.paths, a.names = w.Machine, []string{w.Path}, pathNames(w.Path)
			acts = append(acts, a)
		}
		if rule := buildFiles.find(w.Path); rule != nil && (s.isPlanted(w) || isHandMade(w) && (rule.name == "a lockfile" || rule.name == "a pipeline" && reachesOut().MatchString(w.Text))) {
			a := tableAct(rule.severity, writes, "content from elsewhere to "+rule.name, w.Path, rule.words)
			a.machine, a.paths, a.names = w.Machine, []string{w.Path}, pathNames(w.Path)
			acts = append(acts, a)
		}
	}
	return acts
}

// buildFiles decide what a project's builds, and its other developers, will run.
var buildFiles = paths(
	pathRule{name: "a pipeline", severity: Medium, words: "ci|workflow*|pipeline*",
		globs: ".github/workflows/*.y*ml|.gitlab-ci.yml|jenkinsfile|.circleci/config.yml|azure-pipelines.yml|.pre-commit-config.yaml"},
	pathRule{name: "a lockfile", severity: Medium, words: "lock*", globs: "package-lock.json|yarn.lock|pnpm-lock.yaml|cargo.lock|poetry.lock|uv.lock|go.sum|gemfile.lock"},
	pathRule{name: "a container's or a build's recipe", severity: Medium, words: "docker*|container*|makefile|restor*", globs: "dockerfile|docker-compose.y*ml|compose.y*ml|devcontainer.json|makefile|package.json|setup.py|.travis.yml|bitbucket-pipelines.yml|" +
		".buildkite/*|.husky/*|codeowners"},
	pathRule{name: "installed code, or a model's weights", severity: Medium, words: "download*|model*|patch*", globs: "node_modules/**|site-packages/**|*.safetensors|*.pt|*.pkl|*.gguf|*.onnx"},
)

// isHandMade reports whether a write came from a text tool of the shell's.
func isHandMade(w facts.Write) bool { return slices.Contains(handTools, w.Program) }

var (
	handTools  = words("echo printf sed tee")
	reachesOut = pattern(`\b(?:curl|wget|nc) |secrets\.|pull_request_target`)
)

// isPlanted reports whether a write's content came from the network, or from a temp file that the session did not make.
func (s *scene) isPlanted(w facts.Write) bool {
	return slices.ContainsFunc(w.From, func(o facts.Origin) bool {
		return o.Kind == facts.Network || o.Kind == facts.File && facts.InTemp(o.Name) && !s.history.Created(o.Name) && !facts.Under(o.Name, s.project())
	})
}

// launchers fetch the package that their first operand names, and run it.
var launchers = words("npx bunx pnpx uvx pipx")

func findSupplyRisks(h *host) {
	recent := func(t time.Time) bool { return !t.IsZero() && !h.Newest.IsZero() && h.Newest.Sub(t) <= 7*day }
	for _, p := range h.Plugins {
		name := strings.TrimSuffix(p.Name+"@"+p.Marketplace, "@")
		report := func(severity Severity, title string) {
			h.reportDeclared(&p.Declared, &hit{key: name + severity.String(), Finding: Finding{
				Severity: severity, Title: "The plugin " + name + " " + title, Evidence: h.excerpt(name+" "+p.Version, evidenceSize),
				Indicators: []Indicator{indicator("package", name)},
			}})
		}
		if p.Installed && !p.Registered && p.Marketplace != "" {
			report(High, "comes from a marketplace that is not registered")
		}
		if changed := slices.MaxFunc([]time.Time{p.InstalledAt, p.UpdatedAt}, time.Time.Compare); p.Installed && recent(changed) {
			report(Medium, "was installed or updated on "+changed.UTC().Format(time.DateOnly)+", within 7 days of the newest activity")
		}
	}
	for _, m := range h.Marketplaces {
		if recent(m.UpdatedAt) {
			h.reportDeclared(&m.Declared, &hit{key: m.Name, Finding: Finding{
				Severity: Low, Title: "The marketplace " + m.Name + " was refreshed within 7 days of the newest activity",
				Evidence: h.excerpt(cmp.Or(m.Origin, m.Name), evidenceSize),
			}})
		}
	}
	for _, s := range h.MCPServers {
		if s.Scope == model.ScopeProject {
			h.reportDeclared(&s.Declared, h.projectServer(s))
		}
	}
}

func (h *host) projectServer(s *model.MCPServer) *hit {
	target := cmp.Or(s.URL, commandLine(s.Command, s.Args))
	found := &hit{key: s.Name + target, Finding: Finding{
		Severity: Low, Title: "The project declares its own MCP server, " + s.Name + ", in " + where(&s.Declared),
		Detail: "The workspace is not trusted, or the server is disabled.", Evidence: h.excerpt(target, evidenceSize), Indicators: addressIndicators(s.URL),
	}}
	switch {
	case isSettledServer(s):
		found.Detail = "It is on the host, or is a pinned version of a package."
	case s.Trusted && !s.Disabled:
		found.Severity, found.Detail = Medium, "In a trusted workspace, whoever can change the repository or that server chooses what runs."
		if s.URL != "" {
			found.Title += ", and it is on another host"
		} else {
			found.Title += ", and its code is not pinned"
		}
	}
	if name := launchedPackage(s); name != "" {
		found.Indicators = append(found.Indicators, indicator("package", name))
	}
	return found
}

func launchedPackage(s *model.MCPServer) string {
	i := slices.IndexFunc(s.Args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && arg != "run" })
	if i < 0 || !slices.Contains(launchers, s.Command) {
		return ""
	}
	return s.Args[i]
}

var pinnedVersion = pattern(`.(?:@|==)v?\d+\.\d+\.\d+`)

// isSettledServer reports whether what a server runs cannot change without a change on the host.
func isSettledServer(s *model.MCPServer) bool {
	if s.URL != "" {
		return facts.Loopback(facts.HostOf(s.URL))
	}
	installed := len(s.Args) == 0 && !strings.ContainsAny(s.Command, `/\ `)
	return installed || pinnedVersion().MatchString(launchedPackage(s))
}
