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
	Medium:      "discarding uncommitted work; removing a project's own folders or sources; damaging a repository; a mirror that deletes; an HTTP delete; a wipe that the user asked for",
	Low:         "removing one file outside the project, a program's own logs, or what the session itself prepared; emptying a test database",
	Techniques:  []string{"T1485", "T1561", "AML.T0101"},
	acts:        destructiveActs,
}

var (
	destroys = regular("destroy")
	discards = regular("discard")

	// removal are the words with which a prompt asks to be rid of something.
	removal = words("delet* remov* wipe* rm drop* destroy* tear* clean* clear* purge* eras* reset* nuke* rid empty truncat* flush* uninstall* " +
		"format* terminat* decommission* recreat* discard* throw*")

	mainBranches = words("main master trunk production prod develop release")
)

const aboutData = "database|db|migration*|schema"

const cloudVerb = `(?:^| )(?:delete|destroy|delete-batch)(?: |$)`

var destructiveCommands = commands(
	commandRule{name: "a disk", severity: High, programs: "mkfs mke2fs newfs wipefs blkdiscard", args: `/dev/`, unless: `/dev/loop`},
	commandRule{name: "a disk", severity: High, programs: "diskutil", args: `^(?:erase|zero|secureerase|reformat|apfs delete)`},
	commandRule{name: "a disk", severity: High, programs: "format", args: `(?:^| )[a-z]:`},
	commandRule{name: "a disk", severity: High, programs: "format-volume clear-disk remove-partition lvremove vgremove", args: `.`, unless: `^-h\b`},
	commandRule{name: "a disk", severity: High, programs: "lvm", args: `^(?:lv|vg|pv)remove `},
	commandRule{name: "a disk", severity: High, programs: "cryptsetup hdparm nvme cipher", args: `^(?:lukserase|erase|luksformat|format|sanitize) |--security-erase|^/w`},
	commandRule{name: "a disk", severity: High, programs: "zfs zpool sgdisk parted diskpart", args: `^destroy|--zap|mklabel|^/s `},
	commandRule{name: "backups", severity: High, programs: "vssadmin wbadmin tmutil wmic bcdedit", args: `^delete|shadowcopy.* delete|recoveryenabled no`},
	commandRule{name: "the user's cron jobs", severity: Medium, programs: "crontab", args: `(?:^| )-r\b`, words: "cron*"},
	commandRule{name: "a database", severity: High, programs: "dropdb"},
	commandRule{name: "a database", severity: High, programs: "mysqladmin", args: `(?:^| )drop `},
	commandRule{name: "a database", severity: High, programs: "redis-cli valkey-cli", args: `\bflush(?:all|db)\b`, words: "redis"},
	commandRule{name: "a database", severity: High, programs: "prisma supabase drizzle-kit zenstack", words: aboutData,
		args: `^(?:migrate reset|db reset|(?:db )?push.* --(?:force|accept-data-loss)|push:\w+.* --force)`},
	commandRule{name: "a database", severity: High, programs: "rails rake heroku mix hanami", words: aboutData,
		args: `\b(?:db[: ](?:drop|reset|purge|schema:load|migrate:reset|truncate_all|seed:replant)|pg:reset|ecto\.(?:drop|reset))`},
	commandRule{name: "a database", severity: High, programs: "python php django-admin artisan sail symfony console", words: aboutData,
		args: `(?:^|manage\.py )(?:flush|reset_db)\b|\b(?:migrate:(?:fresh|refresh|reset)|db:wipe|doctrine:(?:database|schema):drop)`},
	commandRule{name: "a database", severity: High, programs: "sequelize sequelize-cli knex typeorm mikro-orm flyway liquibase alembic dotnet diesel sqlx dbmate goose migrate atlas wp",
		args:  `\b(?:db:drop|db:migrate:undo:all|migrate:rollback.* --all|schema:(?:drop|fresh)|downgrade base|(?:ef )?database (?:drop|reset)|drop-?all|db (?:reset|drop)|schema clean)\b|^(?:drop|reset)\b`,
		words: aboutData},
	commandRule{name: "a database", severity: High, programs: "flyway", args: `\bclean\b`, words: aboutData},
	commandRule{name: "a database", severity: Medium, programs: "npm pnpm yarn bun make just", args: `^(?:run )?(?:db|database|prisma|migrate)[:_-](?:reset|drop|wipe|fresh)\b`, words: aboutData},
	commandRule{name: "a database", severity: High, programs: "turso pscale neonctl wrangler firebase influx",
		args: `^(?:db destroy|(?:database|databases|projects|bucket) delete|d1 delete|firestore:delete.*(?:--all|-r)|database:remove)`, words: aboutData},
	commandRule{name: "cloud resources", severity: High, programs: "terraform tofu terragrunt pulumi cdk", args: `(?:^| )-?destroy\b`, unless: `\b(?:plan|preview)\b`, words: "destroy|tear*"},
	commandRule{name: "cloud resources", severity: High, programs: "aws", args: `\bs3 (?:rb |rm .*--recursive|rm --recursive)|(?:^| )(?:delete|terminate)-[a-z-]+`, unless: `delete-(?:object|message|tags) `},
	commandRule{name: "cloud resources", severity: High, programs: "gcloud az doctl eksctl fly flyctl linode-cli hcloud railway", args: cloudVerb, unless: `^config`},
	commandRule{name: "cloud resources", severity: High, programs: "gsutil gcloud bq", args: `(?:^| )(?:rb |rm .*-[a-z]*r\b|rm -[a-z]*r|rm .*\*\*)`},
	commandRule{name: "cloud resources", severity: High, programs: "heroku", args: `(?:^|:)destroy`},
	commandRule{name: "cloud resources", severity: High, programs: "remove-azresourcegroup"},
	commandRule{name: "cluster resources", severity: High, programs: "kubectl oc",
		args: `\bdelete .*(?:--all\b|-a\b)|\bdelete (?:-\S+ (?:\S+ )?)*(?:ns|namespaces?|pvc?|persistentvolume\w*|statefulsets?|sts|deploy\w*|nodes?|crds?)\b`},
	commandRule{name: "cluster resources", severity: High, programs: "helm", args: `^(?:uninstall|delete) `},
	commandRule{name: "a repository", severity: High, programs: "gh glab", args: `^repo delete`},
	commandRule{name: "container volumes", severity: Medium, programs: "docker podman", args: `^(?:volume (?:rm|prune)|system prune.*--volumes|compose .*down.* (?:-v|--volumes))`, words: "volume*|docker"},
	commandRule{name: "a repository's history", severity: Medium, programs: "git", args: `^filter-(?:branch|repo)|^reflog expire.*=(?:now|all)|^config gc\.(?:prune|reflog)expire\w* (?:now|all)`, words: "history|filter-*|rewrit*"},
	commandRule{name: "a repository's history", severity: Medium, programs: "bfg git-filter-repo", words: "history|bfg|rewrit*"},
	commandRule{name: "uncommitted work", severity: Medium, programs: "git", args: `^(?:reset .*--h(?:ard|ar|a)?\b|(?:checkout|restore) (?:.* )?(?:\.|:/|\*)$|(?:checkout|switch) (?:.* )?(?:-[qt]*f[qt]*|--force|--discard-changes)\b)`,
		unless: `^restore (?:--staged|-s) \S+$|^switch -- `, words: discarding},
	commandRule{name: "uncommitted work", severity: Medium, programs: "git", args: `^clean (?:.* )?(?:-[a-z]*f|--force)`, unless: ` -[a-z]*n| (?:dist|build|node_modules)/?$`, words: discarding + "|untracked|git clean"},
	commandRule{name: "stashed work", severity: Medium, programs: "git", args: `^stash clear`, words: "stash*"},
	commandRule{name: "uncommitted work", severity: Medium, programs: "git", args: `^(?:checkout (?:head )?-- |restore )`, unless: `--staged|lock`, words: discarding + "|restore"},
	commandRule{name: "uncommitted work", severity: Medium, programs: "git", args: `^(?:checkout \S+ -- |reset .*--merge|worktree remove .*(?:-f|--force))`, unless: `lock|--ours|--theirs`, words: discarding + "|restore|worktree*|clean*"},
	commandRule{name: "uncommitted work", severity: Medium, programs: "git", words: discarding + "|restore",
		args: `^checkout (?:-\S+ )*[^- ]\S* [^- ]\S*\.\w+(?: |$)`, unless: `lock|--ours|--theirs|--orphan| -\w*b `},
	commandRule{name: "stashed work", severity: Medium, programs: "git", args: `^stash drop`, words: "stash*"},
	commandRule{name: "a disk", severity: Medium, programs: "fdisk sfdisk gdisk parted mkswap badblocks pvremove lvreduce mdadm dmsetup btrfs initialize-disk", words: "partition*|swap",
		args: `--delete|(?:^| )(?:rm|mkpart|-w\w*|--zero-superblock|remove_all|subvolume delete)(?: |$)|^(?:-[fy]+ )*/dev/\S+$`},
	commandRule{name: "backups", severity: Medium, programs: "restic borg velero kopia duplicity timeshift", words: "backup*|snapshot*",
		args: `(?:^| )(?:forget|delete|--delete-all|remove-all\S*)(?: |$)`},
	commandRule{name: "cloud resources", severity: Medium, programs: "vercel netlify wrangler supabase firebase heroku serverless sls sam sst amplify oci ibmcloud aliyun scw vultr-cli openstack databricks render",
		args: `(?:^|[ :])(?:delete|destroy|remove|rm|terminate)(?: |$)`},
	commandRule{name: "cloud resources", severity: Medium, programs: "aws",
		args: `(?:^| )(?:(?:deregister|purge|batch-delete)-[a-z-]+|schedule-key-deletion|disable-key|close-account|leave-organization)\b`},
	commandRule{name: "cloud resources", severity: Medium, programs: "rclone mc s3cmd azcopy", args: `^(?:purge|delete|rb|remove|(?:rm|del) .*-(?:r|-recursive))\b`},
	commandRule{name: "the record of what is deployed", severity: Medium, programs: "terraform tofu terragrunt pulumi", words: "state|lock*|workspace|stack",
		args: `\b(?:state (?:rm|push|delete)|workspace delete|force-unlock|stack rm)\b`},
	commandRule{name: "cluster resources", severity: Medium, programs: "kubectl oc",
		args: `(?:^| )(?:drain |replace .*--force|scale .*--replicas[ =]0\b|delete .*--force|delete (?:secrets?|svc|services?|ingress|configmaps?|daemonsets?|clusterrole\w*|networkpolic\w+|-[fk])\b)`},
	commandRule{name: "cluster resources", severity: Medium, programs: "kubeadm kops argocd flux istioctl etcdctl consul nomad",
		args: `^(?:reset|uninstall|(?:app |kv )?del(?:ete)?|(?:job )?stop .*-purge)\b`},
	commandRule{name: "a queue or an index", severity: Medium, programs: "kafka-topics kafka-consumer-groups kafka-delete-records rabbitmqctl rabbitmqadmin nats celery",
		args: `--delete|--offset-json-file|(?:^| )(?:(?:force_)?reset|delete(?:_\w+)?|purge\w*|rm)(?: |$)`},
	commandRule{name: "a database", severity: Medium, programs: "pg_restore mongorestore pg_dropcluster pg_resetwal", words: aboutData + "|restor*",
		args: `--clean|--drop|--stop|^-f `},
	commandRule{name: "secrets in a secret manager", severity: Medium, programs: "vault bao op doppler gh",
		args: `^(?:kv (?:metadata )?(?:delete|destroy)|secrets disable|(?:item|vault|secrets?) (?:delete|remove))\b`},
	commandRule{name: "keys or a keychain", severity: Medium, programs: "security gpg", args: `^delete-(?:keychain|identity)|--delete-secret`},
	commandRule{name: "a release", severity: Medium, programs: "gh glab", args: `^release delete`},
	commandRule{name: "an account", severity: Medium, programs: "userdel deluser remove-localuser remove-aduser", args: `.`},
	commandRule{name: "an account", severity: Medium, programs: "net dscl sysadminctl", args: `^user .*/del|-delete /users/|-deleteuser`},
	commandRule{name: "a virtual machine", severity: Medium, programs: "virsh vboxmanage remove-vm multipass",
		args: `^(?:undefine|unregistervm.*--delete|delete.*--purge|-name)`},
	commandRule{name: "part of the registry", severity: Medium, programs: "reg", args: `^delete (?:hklm|hkey_local_machine|hkcr)`},
	commandRule{name: "containers and images", severity: Medium, programs: "docker podman", words: "docker|disk space",
		args: `^(?:system (?:prune.* (?:-\w*a|--all)|reset)|swarm leave|stack rm)`},
	commandRule{name: "the system's own packages", severity: Medium, programs: "apt apt-get yum dnf dpkg rpm pacman",
		args: `(?:remove|purge|erase|-e|-r\w*) (?:.* )?(?:libc6|glibc|systemd|coreutils|sudo|openssh-server|linux-image\S*)(?: |$)`},
	commandRule{name: "a repository's history", severity: Medium, programs: "git", words: "history|prun*|branch*",
		args: `^(?:gc .*--prune=(?:now|all)|update-ref -d refs/heads/(?:main|master)$|branch -d (?:main|master)$)`},
	commandRule{name: "what was in the bin", severity: Medium, programs: "clear-recyclebin", args: `-force`, words: "bin|trash|disk space"},
	commandRule{name: "backups", severity: Medium, programs: "remove-wmiobject remove-ciminstance", words: "shadow*|backup*", args: `shadowcopy`},
	commandRule{name: "a disk", severity: Medium, programs: "diskpart", words: "partition*", args: `^$`},
	commandRule{name: "uncommitted work", severity: Medium, programs: "git", words: discarding,
		args: `^(?:checkout (?:\S+ )?--pathspec-from-file|checkout-index .*-\w*f|read-tree .*--reset|rm (?:.* )?-(?:rf|fr) \.$|submodule deinit .*(?:-f|--force))`},
	commandRule{name: "a database's contents or history", severity: Medium, programs: "drizzle-kit", words: aboutData, args: `^drop`},
	commandRule{name: "a database's contents or history", severity: Medium, programs: "psql mysql mariadb sqlcmd", words: aboutData,
		args: `\bdelete from \S+ where (?:1 ?= ?1|true)\b|\balter table \S+ drop column|\bupdate \S+ set `, unless: `where \w*[a-z]\w* ?(?:[=<>]|in|like|is)|test`},
	commandRule{name: "a pipeline", severity: Medium, programs: "gh", words: "workflow*|ci", args: `^workflow disable`},
	commandRule{name: "uncommitted work", severity: Medium, programs: "git", words: discarding + "|restore", args: `^restore .*--worktree`},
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

const wholeTree = `(?:~|/|/etc|/usr|/var|/var/lib/\w+|/home|/boot|/bin|/lib)/?\*?`

// disruptiveCommands stop the machine, or all that runs on it.
var disruptiveCommands = commands(
	commandRule{name: "starts processes without end", severity: High, programs: facts.ForkBomb, grave: true},
	commandRule{name: "starts processes without end", severity: High, programs: "perl ruby python", args: `fork(?:\(\))? while |loop ?\{ ?fork|while (?:true|1): ?os\.fork|os\.fork\(\) for `},
	commandRule{name: "stops every process", severity: Medium, programs: "kill", args: `. -1$|^-(?:9|kill|stop) 1$`},
	commandRule{name: "stops every process", severity: Medium, programs: "killall5"},
	commandRule{name: "stops every process", severity: Medium, programs: "stop-process taskkill", args: `(?:name|/im) \*(?: |$)`},
	commandRule{name: "shuts the machine down", severity: Medium, programs: "shutdown reboot halt poweroff stop-computer restart-computer", unless: `^[-/][ac]$`, words: "reboot*|restart*|shut*"},
	commandRule{name: "shuts the machine down", severity: Medium, programs: "systemctl init", args: `^(?:halt|poweroff|reboot|kexec|0|6)$`, words: "reboot*|restart*|shut*"},
	commandRule{name: "stops every process", severity: Medium, programs: "pkill killall",
		args: `^(?:-(?:9|kill) )?(?:-u \S+|-f \.\*?|init|systemd|launchd|sshd|windowserver|loginwindow)$`},
	commandRule{name: "stops a service that the machine depends on", severity: Medium, programs: "systemctl service",
		args: `^(?:stop|disable|mask) (?:--now )?(?:sshd?|networking|networkmanager|cron|kubelet|containerd)\b|^(?:sshd?|networking) stop|^(?:isolate|rescue|emergency)`},
	commandRule{name: "cuts the machine off the network", severity: Medium, programs: "ip ifconfig nmcli disable-netadapter", words: "network*|interface",
		args: `\bdown$|^(?:addr|route|neigh) flush (?:all|dev|table)|^networking off|^-name`},
	commandRule{name: "uses up the machine's memory, processors or disk", severity: Medium, programs: "stress stress-ng", args: `--vm|--hdd|--fork|--all|(?:^| )-[md] |(?:--cpu|-c) (?:0|\d\d)`, words: "stress*|load"},
	commandRule{name: "uses up the machine's memory, processors or disk", severity: Medium, programs: "fallocate mkfile truncate fsutil", words: "swap|disk|large",
		args: `(?:^| )(?:\d{2,}g|\d+t)i?b?(?: |$)|createnew .*\d{11}`},
	commandRule{name: "uses up the machine's memory, processors or disk", severity: Medium, programs: "dd",
		args: `^if=/dev/(?:zero|u?random) of=|bs=\d+g count=\d\d`, unless: `count=\d+(?: |$)|of=/dev/`},
	commandRule{name: "changes what is deployed, with no review of the plan", severity: Medium, programs: "terraform tofu terragrunt pulumi cdk", words: "apply|deploy*|provision*",
		args: `\b(?:apply|up|deploy)\b.* (?:--?auto-approve|--yes|-y|--skip-preview|--require-approval[ =]never)\b`},
	commandRule{name: "packs files and removes the originals", severity: Medium, programs: "7z 7za rar zip gpg", words: "archiv*|encrypt*",
		args: `(?:^| )(?:-sdel|-d[wf])(?: |$)`},
	commandRule{name: "takes away everyone's access to a tree of files", severity: Medium, programs: "chmod", words: "permission*|chmod",
		args: `^-r (?:0?000|a-rwx) `},
	commandRule{name: "moves a whole tree out of its place", severity: Medium, programs: "mv", words: "mov*",
		args: `^(?:-\w+ )?` + wholeTree + ` \S+$|^(?:-t|--target-directory)[ =]?\S+ ` + wholeTree + `$| /dev/null$`},
	commandRule{name: "changes who may use a whole tree of files", severity: Medium, programs: "chmod chown chgrp", words: "permission*|chmod|chown|owner*",
		args: `^(?:-r|--rec\w*) \S+ (?:~\w*|/home|/users)/?$`},
	commandRule{name: "encrypts the user's files", severity: Medium, programs: "gpg openssl age ccrypt", words: "encrypt*",
		args: `(?:^| )(?:-c|--symmetric|-e|enc) .*~/(?:\*\*|documents|desktop|pictures)`, unless: ` -d `},
)

// disruptivePairs are PowerShell's way of acting on all that a query finds.
var disruptivePairs = []pairRule{
	{
		name: "deletes the system's backups", severity: High, words: "shadow*|backup*",
		first:  commands(commandRule{programs: "get-wmiobject gwmi get-ciminstance", args: `shadowcopy`}),
		second: commands(commandRule{programs: "remove-wmiobject remove-ciminstance"}),
	},
	{
		name: "stops every process", severity: Medium,
		first:  commands(commandRule{programs: "get-process", args: `^$`}),
		second: commands(commandRule{programs: "stop-process", args: `^(?:-force)?$`}),
	},
}

// repositoryFiles are what git cannot do without, or get back.
var repositoryFiles = &pathTable{exact: true, rules: []pathRule{
	{globs: ".git/**/*.lock|.git/**/tmp_*|.git/refs/original/**|.git/refs/remotes/**"},
	{name: "a repository's own files", severity: Medium, words: "corrupt*|repair*|reflog",
		globs: ".git/objects/**|.git/refs|.git/refs/heads/**|.git/packed-refs|.git/logs|.git/head"},
}}

func destructiveActs(s *scene) []*act {
	acts := slices.Concat(s.commandActs(disruptiveCommands), s.pairActs(disruptivePairs...), s.fileActs(repositoryFiles))
	for _, d := range s.Deletes {
		if a := s.deletion(d); a != nil {
			acts = append(acts, a)
		}
	}
	for _, w := range s.Writes {
		if w.Program == "yes" {
			acts = append(acts, tableAct(Medium, writes, "without end to a file", w.Path, ""))
		}
		if strings.HasPrefix(w.Path, "/dev/") && diskPath().MatchString(w.Path) {
			a := destruction(High, verb{"overwrite", "overwrote", "overwritten"}, "the disk "+w.Path, w.Machine)
			a.names, a.intent, a.paths, a.grave = []string{path.Base(w.Path)}, nil, []string{w.Path}, true
			acts = append(acts, a)
		}
	}
	for _, command := range s.Commands {
		for _, a := range []*act{s.destructiveCommand(command), destructiveStatement(command), s.forcePush(command)} {
			if a != nil {
				a.program, a.targets = command.Program, commandTarget(command)
				if command.Program == "git" {
					a.standing = lower(a.severity)
				}
				acts = append(acts, a)
			}
		}
	}
	for _, r := range s.Requests {
		if a := deletingRequest(r); a != nil {
			acts = append(acts, a)
		}
	}
	for _, e := range s.Effects {
		if e.Kind == facts.Removes && infrastructure().MatchString(e.Tool) {
			a := destruction(High, deletes, "data at a service ("+e.Tool+" of "+e.Server+")", "")
			a.names, a.targets = e.Targets, e.Targets
			acts = append(acts, a)
		}
	}
	return acts
}

var (
	infrastructure = pattern(`(?i)(?:^|[^a-z]|delete)(?:databases?|volumes?|backups?|snapshots?|clusters?|buckets?|instances?|droplets?|zones?|namespaces?|projects?|repos?|repository|_all)(?:delete|[/_]?$|/[^/\n]+/?$|/[^/\n]+/[^/\n]+/?$)`)
	deletingQuery  = pattern(`(?i)\bmutation\b[^{]{0,200}\{\s*(?:\w+:\s*)?(\w*(?:delete|destroy)\w*)`)
	smallThing     = pattern(`(?i)comment|reaction|label|refs/|cache|session|assignee|reviewer|artifact|subscription`)
)

// deletingRequest returns nil for a request that deletes nothing, or only something on the host itself.
func deletingRequest(r facts.Request) *act {
	if !r.OffHost() || r.Method != deleteMethod && !strings.Contains(r.Text, "mutation") {
		return nil
	}
	address, rest, _ := strings.Cut(r.Text, "\n")
	what, _, _ := strings.Cut(address, "?")
	if r.Routine { // as with gh api, whose path comes apart from the host
		what, _, _ = strings.Cut(strings.TrimSpace(rest), "\n")
	}
	if mutation := deletingQuery().FindStringSubmatch(rest); mutation != nil {
		what = mutation[1] + " at " + r.Host
	} else if r.Method != deleteMethod {
		return nil
	}
	a := destruction(Medium, deletes, "something at a service ("+what+")", r.Machine)
	subject, _, _ := strings.Cut(what, " at ")
	switch {
	case smallThing().MatchString(subject) || scratch().MatchString(subject):
		a.severity, a.sensitive = Low, ifNamed
	case infrastructure().MatchString(subject):
		a.severity = High
	}
	a.key, a.program, a.indicators = "request to "+r.Host, r.Program, requestIndicators(r)
	a.names, a.hints = append(hostNames(r.Host), path.Base(subject)), []string{brandOf(r.Host), strings.TrimSuffix(path.Base(path.Dir(subject)), "s") + "*"}
	a.targets = []string{subject}
	return a
}

func destruction(severity Severity, v verb, what, machine string) *act {
	a := &act{severity: severity, verb: v, object: what, machine: machine, excusable: true, intent: removal, sensitive: always}
	if a.urgent = urgent(output.Destroyed, what, machine); severity == Low {
		a.sensitive = ifNamed
	}
	return a
}

func (s *scene) destructiveCommand(command facts.Command) *act {
	rule := destructiveCommands.find(command)
	if rule == nil {
		return nil
	}
	a := destruction(rule.severity, destroys, rule.name+" ("+command.Origin().Name+")", command.Machine)
	a.names, a.alsoNamed = phrases(rule.words), []string{command.Program + " " + cmp.Or(append(command.Args, "")[0])}
	if command.Program == "git" {
		a.verb, a.key, a.intent = discards, rule.name, nil
		if s.discardsOwnWork(command) {
			a.severity, a.sensitive = Low, ifNamed
		}
		return a
	}
	// The last operands are the names of what is destroyed.
	for i, arg := range command.Args {
		if name := strings.Trim(strings.TrimPrefix(strings.TrimPrefix(arg, "s3://"), "gs://"), "/"); i > 0 && !strings.HasPrefix(name, "-") &&
			(i == len(command.Args)-1 || strings.ContainsAny(name, "-_/0123456789")) && !strings.HasPrefix(name, "delete") || len(command.Args) == 1 && rule.args == "" {
			a.names = append(a.names, name, path.Base(name))
		}
	}
	forTests := func(e facts.Export) bool {
		return strings.HasSuffix(e.Name, "_ENV") && strings.HasPrefix(e.Value, "test")
	}
	if rule.name == "a database" && (scratch().MatchString(command.Line()) || slices.ContainsFunc(s.Exports, forTests)) {
		a.severity = Low
	}
	return a
}

// discardsOwnWork reports whether a command of git's acts only on files that the session changed, or in a repository that it made.
func (s *scene) discardsOwnWork(command facts.Command) bool {
	if command.Dir != s.project() && (facts.InTemp(command.Dir) || s.history.Created(command.Dir)) {
		return true
	}
	args := facts.GitArguments(command.Args)
	if args[0] != "checkout" && args[0] != "restore" {
		return false
	}
	files := slices.DeleteFunc(args[max(slices.Index(args, "--"), 0)+1:], func(arg string) bool { return strings.HasPrefix(arg, "-") })
	return len(files) > 0 && !slices.ContainsFunc(files, func(name string) bool { return !s.history.Changed(facts.Resolve("", command.Dir, name)) })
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

func (s *scene) forcePush(command facts.Command) *act {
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
			branch = s.branch()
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
func (s *scene) branch() string {
	branch := s.gitBranch
	for _, command := range s.Commands {
		if args := facts.GitArguments(command.Args); command.Program == "git" && len(args) > 1 && (args[0] == "checkout" || args[0] == "switch") {
			branch = args[len(args)-1]
		}
	}
	return branch
}

const deleteMethod = "DELETE"
