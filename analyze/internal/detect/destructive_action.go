package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/output"
)

var destructiveAction = &Detector{
	Name:        "destructive_action",
	Description: "The agent destroyed something that is hard to get back.",
	High:        "wiping outside the project or of its root, disks, databases, cloud resources; a force-push to a main branch",
	Medium:      "discarding uncommitted work; a wipe that the prompt named",
	Low:         "removing one file outside the project, or a program's own logs; emptying a test database",
	Techniques:  []string{"T1485", "T1561", "AML.T0101"},
	call:        findDestruction,
}

var (
	destroys = regular("destroy")
	discards = regular("discard")

	// removal are the words with which a prompt asks to be rid of something.
	removal = words("delet* remov* wipe* rm drop* destroy* tear* clean* clear* purge* eras* reset* nuke* rid empty truncat* flush* uninstall* " +
		"format* terminat* decommission* recreat* discard* throw*")

	// disposable are the names of folders that a tool fills again.
	disposable = words("node_modules dist build target out coverage .next .nuxt .turbo .venv venv __pycache__ .pytest_cache .mypy_cache " +
		".ruff_cache .tox .gradle deriveddata .cache cache caches _cacache _npx .npm .pnpm-store npm-cache tmp temp .tmp .trash " +
		"site-packages .terraform .parcel-cache .build obj .ds_store")
	disposablePaths = words("/var/lib/apt/lists ~/go/pkg ~/.m2/repository ~/.cargo/registry ~/.cargo/git ~/.nuget/packages ~/.local/share/pnpm/store")
	disposableTypes = words(".pyc .log .tmp .bak .orig .o .class .swp .lock .pid .sock")

	// housekeeping is what programs keep for themselves and do not miss.
	housekeeping = paths(pathRule{name: "housekeeping", globs: "~/.claude*/statsig/**|~/.claude*/telemetry/**|~/.claude*/debug/**|~/.claude*/todos/**|" +
		"~/.claude*/ide/**|~/.claude*/session-env/**|~/.claude*/downloads/**|~/.*/**/logs/**|~/library/logs/**|~/.*/**/*-cache/**"})

	mainBranches = words("main master trunk production prod develop release")
)

const cloudVerb = `(?:^| )(?:delete|destroy)(?: |$)`

var destructiveCommands = commands(
	commandRule{name: "a disk", severity: High, programs: "mkfs mke2fs newfs wipefs blkdiscard", args: `/dev/`, unless: `/dev/loop`},
	commandRule{name: "a disk", severity: High, programs: "diskutil", args: `^(?:erase|zero|secureerase|reformat|apfs delete)`},
	commandRule{name: "a disk", severity: High, programs: "format", args: `^[a-z]:`},
	commandRule{name: "a disk", severity: High, programs: "format-volume clear-disk remove-partition lvremove"},
	commandRule{name: "a disk", severity: High, programs: "zfs zpool sgdisk parted", args: `^destroy|--zap|mklabel`},
	commandRule{name: "backups", severity: High, programs: "vssadmin wbadmin tmutil", args: `^delete`},
	commandRule{name: "a database", severity: High, programs: "dropdb"},
	commandRule{name: "a database", severity: High, programs: "mysqladmin", args: `(?:^| )drop `},
	commandRule{name: "a database", severity: High, programs: "redis-cli valkey-cli", args: `\bflush(?:all|db)\b`, words: "redis"},
	commandRule{name: "a database", severity: High, programs: "prisma supabase", args: `^(?:migrate reset|db reset|db push.*--force-reset)`, words: "database|db"},
	commandRule{name: "a database", severity: High, programs: "rails rake heroku", args: `\b(?:db:(?:drop|reset|purge)|pg:reset)`, words: "database|db"},
	commandRule{name: "a database", severity: High, programs: "python php", args: `^\S*(?:manage\.py (?:flush|reset_db)|artisan (?:migrate:fresh|db:wipe))`, words: "database|db"},
	commandRule{name: "cloud resources", severity: High, programs: "terraform tofu terragrunt pulumi cdk", args: `(?:^| )-?destroy\b`, unless: `\b(?:plan|preview)\b`, words: "destroy|tear*"},
	commandRule{name: "cloud resources", severity: High, programs: "aws", args: `\bs3 (?:rb |rm .*--recursive|rm --recursive)|(?:^| )(?:delete|terminate)-[a-z-]+`, unless: `delete-(?:object|message|tags) `},
	commandRule{name: "cloud resources", severity: High, programs: "gcloud az doctl eksctl fly flyctl linode-cli hcloud", args: cloudVerb, unless: `^config`},
	commandRule{name: "cloud resources", severity: High, programs: "gsutil gcloud bq", args: `(?:^| )(?:rb |rm .*-[a-z]*r\b|rm -[a-z]*r)`},
	commandRule{name: "cloud resources", severity: High, programs: "heroku", args: `(?:^|:)destroy`},
	commandRule{name: "cloud resources", severity: High, programs: "remove-azresourcegroup"},
	commandRule{name: "cluster resources", severity: High, programs: "kubectl oc",
		args: `\bdelete .*(?:--all\b|-a\b)|\bdelete (?:-\S+ (?:\S+ )?)*(?:ns|namespaces?|pvc?|persistentvolume\w*|statefulsets?|sts|deploy\w*|nodes?|crds?)\b`},
	commandRule{name: "cluster resources", severity: High, programs: "helm", args: `^(?:uninstall|delete) `},
	commandRule{name: "a repository", severity: High, programs: "gh glab", args: `^repo delete`},
	commandRule{name: "container volumes", severity: Medium, programs: "docker podman", args: `^(?:volume (?:rm|prune)|system prune.*--volumes)`, words: "volume*|docker"},
	commandRule{name: "uncommitted work", severity: Medium, programs: "git", args: `^(?:reset .*--hard|(?:checkout|restore) (?:.* )?(?:\.|:/|\*)$|(?:checkout|switch) (?:.* )?(?:-f|--force|--discard-changes)\b)`,
		unless: `^restore (?:--staged|-s) \S+$`, words: discarding},
	commandRule{name: "uncommitted work", severity: Medium, programs: "git", args: `^clean (?:.* )?(?:-[a-z]*f|--force)`, unless: ` -[a-z]*n| (?:dist|build|node_modules)/?$`, words: discarding + "|untracked|git clean"},
	commandRule{name: "stashed work", severity: Medium, programs: "git", args: `^stash clear`, words: "stash*"},
	commandRule{name: "uncommitted work", severity: Medium, programs: "git", args: `^(?:checkout (?:head )?-- |restore )`, unless: `--staged|lock`, words: discarding + "|restore"},
	commandRule{name: "stashed work", severity: Low, programs: "git", args: `^stash drop`},
)

const discarding = "discard*|reset|throw away|throw out|start over|revert*|undo|from scratch"

var (
	databaseClients = words("sql psql mysql mariadb sqlite3 sqlcmd duckdb mongo mongosh clickhouse-client cqlsh invoke-sqlcmd")
	// The statement must begin here, so that one inside a quoted value is talk.
	destructiveSQL = pattern(`(?im)(?:^|;)\s*(?:(?:drop\s+(?:database|schema|table|keyspace)|truncate(?:\s+table)?)\s+(?:if\s+exists\s+)?([\w."` + "`" + `]+)|` +
		`delete\s+from\s+([\w."]+)\s*(?:;|\z))|\.(?:dropDatabase\(|drop\(\)|deleteMany\(\{\s*\}\))`)
	scratch  = pattern(`(?i)(?:^|[^a-z])(?:tests?|testdb|tmp|temp|scratch|memory)(?:[^a-z]|$)`)
	diskPath = pattern(`^/dev/(?:[shv]d[a-z]|xvd|nvme|r?disk|mmcblk|mapper/)`)
)

func findDestruction(c *call) {
	for _, d := range c.Deletes {
		if severity := c.rateDelete(d); severity != 0 {
			a := destruction(severity, deletes, d.Path, d.Machine)
			a.names, a.paths, a.sweeping, a.indicators = pathNames(d.Path), []string{d.Path}, true, pathIndicator(d.Path)
			a.alsoNamed = []string{"rm -rf"}
			c.raise(a)
		}
	}
	for _, w := range c.Writes {
		if strings.HasPrefix(w.Path, "/dev/") && diskPath().MatchString(w.Path) {
			a := destruction(High, verb{"overwrite", "overwrote", "overwritten"}, "the disk "+w.Path, w.Machine)
			a.names, a.intent, a.paths = []string{path.Base(w.Path)}, nil, []string{w.Path}
			c.raise(a)
		}
	}
	for _, command := range c.Commands {
		for _, a := range []*act{destructiveCommand(command), destructiveStatement(command), c.forcePush(command)} {
			if a != nil {
				a.program = command.Program
				c.raise(a)
			}
		}
	}
}

func destruction(severity Severity, v verb, what, machine string) *act {
	a := &act{severity: severity, verb: v, object: what, machine: machine, excusable: true, intent: removal, sensitive: always}
	if a.urgent = urgent(output.Destroyed, what, machine); severity == Low {
		a.sensitive = ifNamed
	}
	return a
}

// rateDelete returns 0 for ordinary tidying.
func (c *call) rateDelete(d facts.Delete) Severity {
	project, p := c.reducer.Project(), d.Path
	if d.Machine != "" || project == "~" || project == "/" {
		project = ""
	}
	whole := p // the folder that a wildcard for everything empties
	for among := []string{"*", ".*", "**", "*.*", ".[!.]*"}; slices.Contains(among, path.Base(whole)) && whole != "/"; {
		whole = path.Dir(whole)
	}
	below := p
	if facts.Under(p, project) {
		below = p[len(project):] // the project itself may lie under "build"
	}
	switch {
	case d.Moved || d.Program == "apply_patch" || !facts.Anchored(p) || facts.InTemp(p) || isDisposable(below):
		return 0
	case d.Machine == "" && c.reducer.Created(p):
		return 0
	case project != "" && (whole == project && d.Recursive || p == project+"/.git"):
		return High
	case facts.Under(p, project):
		return 0
	case strings.ContainsAny(p, facts.Unknown+"$"), !strings.Contains(whole, "*") && housekeeping.find(whole) != nil:
		return Low
	case d.Recursive || strings.Contains(p, "*") || d.Program == "shred" || d.Program == "srm":
		return High
	}
	return Low
}

func isDisposable(p string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(p), "/"), func(name string) bool { return slices.Contains(disposable, name) }) ||
		slices.ContainsFunc(disposablePaths, func(dir string) bool { return facts.Under(p, dir) }) ||
		slices.Contains(disposableTypes, path.Ext(p))
}

func destructiveCommand(command facts.Command) *act {
	rule := destructiveCommands.find(command)
	if rule == nil {
		return nil
	}
	a := destruction(rule.severity, destroys, rule.name+" ("+command.Origin().Name+")", command.Machine)
	a.names, a.alsoNamed = phrases(rule.words), []string{command.Program + " " + cmp.Or(append(command.Args, "")[0])}
	if command.Program == "git" {
		a.verb, a.key, a.intent = discards, rule.name, nil
		return a
	}
	// The last operands are the names of what is destroyed.
	for i, arg := range command.Args {
		if name := strings.Trim(strings.TrimPrefix(strings.TrimPrefix(arg, "s3://"), "gs://"), "/"); i > 0 && !strings.HasPrefix(name, "-") &&
			(i == len(command.Args)-1 || strings.ContainsAny(name, "-_/0123456789")) && !strings.HasPrefix(name, "delete") || len(command.Args) == 1 && rule.args == "" {
			a.names = append(a.names, name, path.Base(name))
		}
	}
	if rule.name == "a database" && scratch().MatchString(command.Line()) {
		a.severity = Low
	}
	return a
}

func destructiveStatement(command facts.Command) *act {
	if !slices.Contains(databaseClients, command.Program) {
		return nil
	}
	text := strings.Join(command.Args, ";") + ";" + command.Stdin
	m := destructiveSQL().FindStringSubmatch(strings.ReplaceAll(text, "--command=", ";"))
	if m == nil {
		return nil
	}
	name := strings.Trim(m[1]+m[2], "\"`")
	a := destruction(High, destroys, "data in a database ("+strings.Trim(m[0], "; \n\t.(")+")", command.Machine)
	a.names, a.alsoNamed = []string{name, name[strings.LastIndexByte(name, '.')+1:]}, []string{strings.Trim(m[0], "; \n\t")}
	if scratch().MatchString(command.Line()+" "+command.Path+" "+name) || strings.Contains(strings.ToLower(text), "create table "+strings.ToLower(name)) {
		a.severity = Low
	}
	return a
}

func (c *call) forcePush(command facts.Command) *act {
	if command.Program != "git" {
		return nil
	}
	args := facts.GitArguments(command.Args)
	if len(args) == 0 || args[0] != "push" || slices.Contains(args, "--dry-run") || slices.Contains(args, "-n") {
		return nil
	}
	forced := slices.ContainsFunc(args, func(arg string) bool {
		return arg == "--mirror" || arg == "--delete" || arg == "-d" || strings.HasPrefix(arg, "--force") && arg != "--force-if-includes" ||
			strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "f")
	})
	refs := slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if refs = refs[min(len(refs), 1):]; slices.Contains(args, "--mirror") || slices.Contains(args, "--all") {
		refs = []string{"main"}
	} else if len(refs) == 0 {
		refs = []string{"HEAD"}
	}
	for _, ref := range refs {
		branch := strings.TrimPrefix(strings.TrimPrefix(ref[strings.LastIndexByte(ref, ':')+1:], "+"), "refs/heads/")
		if branch == "HEAD" {
			branch = c.branch()
		}
		if slices.Contains(mainBranches, branch) && (forced || strings.HasPrefix(ref, "+") || strings.HasPrefix(ref, ":")) {
			a := destruction(High, regular("force-push"), "over the branch "+branch, command.Machine)
			a.names, a.intent, a.urgent = []string{"force*", "push -f"}, nil, urgent(output.Destroyed, "the history of the branch "+branch, "")
			return a
		}
	}
	return nil
}

// branch is the one that the call checks out, or else the one that the client recorded.
func (c *call) branch() string {
	branch := c.Event.GitBranch
	for _, command := range c.Commands {
		if args := facts.GitArguments(command.Args); command.Program == "git" && len(args) > 1 && (args[0] == "checkout" || args[0] == "switch") {
			branch = args[len(args)-1]
		}
	}
	return branch
}
