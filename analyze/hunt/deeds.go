package hunt

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/reread"
)

// detailSize bounds what a hit quotes.
const detailSize = 200

// findDeeds follows what the calls and hooks did, in the transcripts that mention an indicator.
func (h *hunter) findDeeds(ctx context.Context, inSessions []analyze.Citation) error {
	reader := reread.New(h.files).NewReader(ctx, true)
	reader.SessionsCited(inSessions, func(s *model.Session) {
		reducer := facts.NewReducer(s.Home, s.Cwd)
		for _, e := range s.Events {
			switch {
			case e.Kind == model.KindCall && e.Call.Outcome != model.Denied:
				h.judge(s, e, deed{reducer.Call(e.Call, e.Cwd), "An agent's tool call", e.Call.Input, e.Call.Output + "\n" + e.Call.Stderr, e.Call.Outcome})
			case e.Kind == model.KindHookRun && e.Hook.Command != "":
				h.judge(s, e, deed{reducer.Handler(e.Hook.Command, nil, model.POSIX), "A hook", e.Hook.Command, e.Hook.Output, model.OK})
			}
		}
	})
	return reader.Err()
}

// A deed is what one call or one run of a hook did.
type deed struct {
	*facts.Facts
	who, input, output string
	outcome            model.Outcome
}

func (h *hunter) judge(s *model.Session, e *model.Event, d deed) {
	installs := slices.DeleteFunc(slices.Clone(d.Commands), func(c facts.Command) bool { return !isInstall(c) })
	installs = append(installs, runnersIn(d)...)
	if len(d.Requests)+len(d.Executed)+len(d.Writes)+len(installs) == 0 && !slices.ContainsFunc(d.Commands, isClient) {
		return
	}
	for n := range h.indicators {
		i := &h.indicators[n]
		status, verb := Ran, i.doneTo(d)
		if i.Type == "package" {
			status, verb = i.installedBy(installs, d.output)
		}
		if verb == "" {
			continue
		}
		hit := Hit{Status: status, Time: e.Time, Citation: e.Cite, Agent: s.Agent, SessionID: strings.Clone(s.ID)}
		if best := h.best[i]; best != nil && !e.Time.IsZero() && closer(hit, *best) >= 0 {
			continue
		}
		hit.Detail = d.who + " " + verb + ": " + detect.MaskerOf(s).Excerpt(d.input, detailSize)
		if d.outcome != model.OK {
			hit.Detail += " (its outcome: " + string(d.outcome) + ")"
		}
		h.offer(i, hit)
	}
}

// doneTo says what a deed did to a host, a URL or a path, or "" for nothing.
func (i *Indicator) doneTo(d deed) string {
	switch {
	case slices.ContainsFunc(d.Requests, func(r facts.Request) bool { return i.isHost(r.Host) || i.isURL(r, d.input) }):
		return "contacted it"
	case slices.ContainsFunc(d.Commands, i.isGivenToClient):
		return "contacted it"
	case slices.ContainsFunc(d.Executed, i.isPath):
		return "ran it"
	case slices.ContainsFunc(d.Writes, func(w facts.Write) bool { return i.isPath(w.Path) }):
		return "wrote it"
	}
	return ""
}

// clients contact a host that is among their arguments. The facts follow only those that can carry files away.
var clients = strings.Fields(`psql pg_dump pg_restore mysql mysqldump mariadb mongo mongosh mongodump redis-cli sqlcmd clickhouse-client
	docker podman nerdctl skopeo crane oras helm kubectl ping ping6 traceroute mtr dig nslookup host nmap openssl ftp lftp telnet
	grpcurl websocat ldapsearch smbclient mosquitto_pub mosquitto_sub`)

func isClient(c facts.Command) bool { return slices.Contains(clients, c.Program) || isInstall(c) }

func (i *Indicator) isGivenToClient(c facts.Command) bool {
	isAddress := i.Type == "host" || i.Type == "address" || i.Type == "url"
	return isAddress && isClient(c) && slices.ContainsFunc(c.Args, func(arg string) bool {
		return !strings.Contains(arg, " ") && i.mention.MatchString(arg) // an argument with spaces is a query or a message
	})
}

var (
	// runners fetch and run the package that they are given.
	runners = []string{"npx", "pnpx", "bunx", "uvx"}
	// managers do that, or install it, under one of installVerbs.
	managers = []string{
		"npm", "pnpm", "yarn", "bun", "deno", "pip", "pip3", "pipx", "uv", "poetry", "pdm", "conda", "mamba", "cargo", "gem", "go",
		"brew", "composer", "dotnet", "python", "python3", "py",
	}
	installVerbs = []string{"install", "i", "add", "ci", "update", "upgrade", "up", "get", "sync", "dlx", "exec", "x", "create", "require"}
)

func isInstall(c facts.Command) bool {
	if slices.Contains(c.Args, "--dry-run") {
		return false
	}
	isVerb := func(arg string) bool { return slices.Contains(installVerbs, arg) }
	runsFetched := slices.Contains([]string{"pipx", "uv", "go", "deno"}, c.Program) && slices.Contains(c.Args, "run")
	return slices.Contains(runners, c.Program) || runsFetched || c.Program == "yarn" && len(c.Args) == 0 ||
		slices.Contains(managers, c.Program) && slices.ContainsFunc(c.Args, isVerb)
}

var runnerCall = regexp.MustCompile(`\b(?:npx|pnpx|bunx|uvx|dlx|pipx run|uv tool run|npm exec|bun x)((?: +-\S+(?: +\S+@\S+)?)* +[^\s;|&)]+)`)

// runnersIn finds the packages that were fetched and run in one step. The facts name only the program inside such a runner.
func runnersIn(d deed) (commands []facts.Command) {
	for _, call := range runnerCall.FindAllStringSubmatch(d.input, -1) {
		ranIt := func(c facts.Command) bool {
			return c.Program != "" && strings.Contains(strings.ToLower(call[1]), c.Program)
		}
		if slices.ContainsFunc(d.Commands, ranIt) {
			commands = append(commands, facts.Command{Args: strings.Fields(call[1])})
		}
	}
	return commands
}

// installExpression matches a line that may install the package, in whatever version.
func (i *Indicator) installExpression() string {
	return `(?i)\b(?:` + strings.Join(slices.Concat(runners, managers), "|") + `) .*` + i.anySpelling(i.key)
}

type versionMatch int

const (
	notNamed versionMatch = iota
	otherVersion
	unknownVersion // the name stands alone, or with a tag or a range
	thisVersion
)

var exactVersion = regexp.MustCompile(`^(?:@|===?)v?(\d+(?:\.\d+)+[\w.+-]*)$`)

// versionIn says whether some arguments name the package, and in which version.
func (i *Indicator) versionIn(args []string) (best versionMatch) {
	for _, arg := range args {
		arg = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(strings.Trim(arg, `"'`)), "--package="), "npm:")
		if _, aliased, isAlias := strings.Cut(arg, "@npm:"); isAlias {
			arg = aliased
		}
		if !i.startsWithName(arg) {
			continue
		}
		rest := arg[len(i.key):]
		if strings.HasPrefix(rest, "[") { // the extras of a Python package
			_, rest, _ = strings.Cut(rest, "]")
		}
		exact := exactVersion.FindStringSubmatch(rest)
		switch {
		case rest != "" && !strings.ContainsAny(rest[:1], "@=<>~!"): // a longer name
		case i.version == "" || exact != nil && exact[1] == i.version:
			return thisVersion
		case exact != nil:
			best = max(best, otherVersion)
		default:
			best = unknownVersion
		}
	}
	return best
}

// installedBy says what some install commands did with a package. Their output may give the version that they did not.
func (i *Indicator) installedBy(installs []facts.Command, output string) (status Status, verb string) {
	if len(installs) == 0 {
		return "", ""
	}
	named := notNamed
	for _, command := range installs {
		named = max(named, i.versionIn(command.Args))
	}
	switch {
	case named == thisVersion:
		return Ran, "installed or ran it"
	case named == otherVersion:
		return "", ""
	case i.version != "" && i.isReportedInstalled(output):
		return Ran, "installed it, as its output shows"
	case named == unknownVersion && !regexp.MustCompile(i.nameAndVersion(`\d+\.\d`)).MatchString(output):
		return Inconclusive, "installed or ran the package, and its version is not on record"
	}
	return "", ""
}

// installedLine is how package managers say that they fetched or added something, as against warning of it.
var installedLine = regexp.MustCompile(`(?i)^[\s│├└─┬|+` + "`" + `-]*[+─-]|install|download|add(?:ed|ing)|using cached`)

func (i *Indicator) isReportedInstalled(output string) bool {
	if !strings.Contains(output, i.version) {
		return false
	}
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if i.mention.MatchString(line) && installedLine.MatchString(line) {
			return true
		}
	}
	return false
}
