package facts

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// services are the clients of code hosts, storage services and paste sites.
func services() table {
	return table{
		"git":                               git,
		"gh glab":                           codeHost,
		"aws gsutil gcloud az s3cmd azcopy": cloudStorage,
		"psql":                              sqlFile,
		"pastebinit":                        uploadsTo("pastebin.com"),
		"gist":                              uploadsTo("gist.github.com"),
		"wormhole":                          uploadsTo("magic-wormhole.io"),
		"croc":                              uploadsTo("croc.schollz.com"),
		"ffsend":                            uploadsTo("send.vis.ee"),
	}
}

// GitArguments returns git's subcommand and its arguments, without git's own options.
func GitArguments(args []string) []string {
	return texts(parseUntil(literals(args), gitValued, 0).operands)
}

const gitValued = "-C -c --git-dir --work-tree --config-env --namespace"

func git(in *invocation) value {
	global := parseUntil(in.argv, gitValued, 0)
	a := parse(after(global.operands, 1), "-b --branch --depth -o --origin")
	repository := in.resolve(cmp.Or(global.get("-C").text, "."))
	if in.machine == "" && among(global.operand(0).text, "status diff add commit log checkout switch") {
		in.worked[repository] = true
	}
	for _, setting := range global.all("-c") {
		key, text, _ := strings.Cut(setting.text, "=")
		in.gitSetting(key, setting.as(text))
		// For one run, it does what the command to store it would.
		in.facts.Commands = append(in.facts.Commands, Command{Program: "git", Path: "git", Args: []string{"config", key, text}, Dir: in.dir, Machine: in.machine})
	}
	switch global.operand(0).text {
	case "rev-parse":
		if a.has("--show-toplevel") && in.project != "" {
			return literal(in.project)
		}
		if a.has("--git-dir") {
			return literal(".git")
		}
		return opaque()
	case "describe", "branch", "symbolic-ref", "tag", "rev-list":
		return opaque()
	case "diff":
		// Git compares plain files when told to, and when one lies outside the repository.
		outside := func(v value) bool { return Anchored(v.text) && !Under(in.resolve(v.text), repository) }
		plain := a.has("--no-index") || len(a.operands) == 2 && slices.ContainsFunc(a.operands, outside)
		if plain && !a.has("--quiet --stat --numstat --name-only --name-status") {
			return in.readAll(a.operands).as(Unknown)
		}
	case "init":
		if dir := in.resolve(a.operand(0).text); a.operand(0).text != "" && !Under(in.project, dir) {
			in.prepared[dir] = true
		}
	case "clone":
		in.gitClone(a.operand(0), a.operand(1).text)
	case "worktree":
		if a.operand(0).text == "add" {
			in.created[in.resolve(a.operand(1).text)] = true
		}
	case "config":
		operands := slices.DeleteFunc(a.operands, func(v value) bool { return v.text == "set" })
		in.gitSetting(at(operands, 0).text, at(operands, 1))
	case "remote":
		if among(a.operand(0).text, "add set-url") {
			in.setRemote(a.operand(1).text, a.operand(2).text)
			in.added[a.operand(1).text] = in.added[a.operand(1).text] || a.operand(0).text == "add"
		}
	case "rebase":
		in.later(join(parse(global.operands, "-x --exec").all("-x --exec"), "\n"))
	case "submodule", "bisect":
		if i := slices.IndexFunc(global.operands, func(v value) bool { return among(v.text, "foreach run") }); i >= 0 {
			in.later(join(parseUntil(global.operands[i+1:], "", 0).operands, " "))
		}
	case "push":
		in.gitPush(a, repository)
	}
	return in.output()
}

func (in *invocation) gitClone(address value, dir string) {
	var content value
	folder := in.resolve(cmp.Or(dir, strings.TrimSuffix(path.Base(address.text), ".git")))
	if remoteHost(address.text) != "" {
		content = in.request(outgoing{program: in.program, address: address})
		in.cloned[folder], in.known[repositoryOf(address.text)] = true, true
	}
	in.fill(in.program, dir, content)
	in.created[folder] = true
}

func (in *invocation) setRemote(name, address string) {
	const most = 64
	if len(in.remotes) < most || in.remotes[name] != "" {
		in.remotes[name] = address
	}
}

// gitPush records a push to a remote that was not there before: only that is a new place for the code to be.
func (in *invocation) gitPush(a arguments, repository string) {
	to := a.operand(0)
	name := cmp.Or(to.text, "origin")
	address, changed := in.remotes[name]
	if changed {
		to = literal(address)
	}
	if remoteHost(to.text) != "" && !a.has("--dry-run -n --delete -d") && !in.known[repositoryOf(to.text)] {
		in.request(outgoing{program: "git push", address: to, body: opaque(Origin{File, repository, in.machine})})
		in.facts.Requests[len(in.facts.Requests)-1].Redirected = changed && !in.added[name]
	}
}

// GitCommandSetting matches the settings of git, in lower case, whose value git runs.
const GitCommandSetting = `(?:core\.(?:sshcommand|fsmonitor|pager|editor|askpass|gitproxy)|diff\.external|sequence\.editor|gpg\.program|` +
	`(?:diff|filter|merge)\.\S+\.(?:textconv|command|smudge|clean|process|driver)|credential\.(?:\S+\.)?helper|alias\.\S+?|uploadpack\.packobjectshook)`

var gitCommandSetting = pattern(`(?i)^` + GitCommandSetting + `$`)

func (in *invocation) gitSetting(key string, v value) {
	name, isRemote := strings.CutPrefix(key, "remote.")
	switch {
	case v.text == "":
	case isRemote && among(path.Ext(name), ".url .pushurl"):
		in.setRemote(strings.TrimSuffix(name, path.Ext(name)), v.text)
	case gitCommandSetting().MatchString(key) && (v.text[0] == '!' || !strings.HasPrefix(key, "alias.")):
		in.later(v.as(strings.TrimPrefix(v.text, "!")))
	}
}

func codeHost(in *invocation) value {
	a := parse(in.argv, "-R --repo -b --body -F --body-file -f --field --raw-field --input -t --title -d --desc --description "+
		"--source -s --visibility -X --method -H --filename -q --jq --json")
	o := outgoing{program: in.program, address: literal(map[string]string{"gh": "github.com", "glab": "gitlab.com"}[in.program])}
	project := opaque(Origin{File, in.resolve(cmp.Or(a.get("--source -s").text, ".")), in.machine})
	switch verb := a.operand(0).text + " " + a.operand(1).text; {
	case verb == "auth login":
		in.facts.SignIns = union(in.facts.SignIns, in.stdin.from)
	case verb == "gist create" || verb == "gist new" || verb == "snippet create":
		o.program, o.address, o.body = in.program+" gist", literal("gist."+o.address.text), in.readAll(a.operands[2:])
	case verb == "repo create" && a.has("--public"), verb == "repo edit" && a.get("--visibility").text == "public",
		a.operand(0).text == "api" && slices.Contains(texts(a.all("-f -F")), "private=false"):
		o.program, o.body = in.program+" public repository", project
	case verb == "release upload" || verb == "release create":
		o.routine, o.body = true, in.readAll(after(a.operands, 3))
	default:
		o.method = a.get("-X --method").text
		if a.operand(0).text == "api" {
			o.header = literal(a.operand(1).text)
		}
		o.routine = !strings.Contains(a.operand(1).text, "gists")
		for _, field := range a.all("-b --body -t --title -f --field --raw-field -F --body-file --input") {
			if _, file, ok := strings.Cut(field.text, "=@"); ok {
				field = in.readAll([]value{literal(file)})
			}
			o.body = join([]value{o.body, field}, "\n")
		}
		for _, file := range a.all("--body-file --input -F") {
			if !strings.Contains(file.text, "=") {
				o.body = concat(o.body, in.readAll([]value{file}))
			}
		}
	}
	in.request(o)
	return opaque(in.ownOutput())
}

func cloudStorage(in *invocation) value {
	a := parse(in.argv, "--profile --region --acl --endpoint-url --exclude --include --content-type --cache-control --bucket "+
		"--key --body -f --file -s --source --account-name --destination -c --container-name -n --name --project -h")
	words := texts(a.operands)
	if a.has("--dryrun --dry-run") {
		return opaque()
	}
	if i := slices.IndexFunc(words[:min(len(words), 3)], func(w string) bool { return among(w, "cp mv sync rsync put copy") }); i >= 0 {
		if among(words[i], "sync rsync") && len(words) == i+3 && a.has("--delete -d --delete-removed --delete-unmatched-destination-objects") {
			in.mirror(words[i+1]+"/", words[i+2])
		}
		return in.transfer(a.operands[i+1:])
	}
	if slices.Contains(words, "put-object") || slices.Contains(words, "upload") || slices.Contains(words, "upload-batch") {
		in.request(outgoing{program: in.program, address: a.get("--bucket --account-name --destination"), body: in.read(a.get("--body -f --file -s --source").text)})
	}
	return in.output()
}

// sql records statements that reach a database by some other way than a client's arguments.
func (s *shell) sql(via, statements string) {
	s.facts.Commands = append(s.facts.Commands, Command{Program: "sql", Path: via, Stdin: statements, Machine: s.machine})
}

func sqlFile(in *invocation) value {
	for _, name := range parse(in.argv, "-f --file -c").all("-f --file") {
		in.sql(Command{Program: in.program, Args: texts(in.argv)}.Line(), in.read(name.text).text)
	}
	return in.output()
}

func uploadsTo(host string) behaviour {
	return func(in *invocation) value {
		a := parse(in.argv, "-b -f -a -t -d")
		if among(a.operand(0).text, "send upload") {
			a.operands = a.operands[1:]
		}
		return in.request(outgoing{program: in.program, address: literal(host), body: in.readAll(a.operands)})
	}
}
