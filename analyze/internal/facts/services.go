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

const gitValued = "-C -c --git-dir --work-tree"

func git(in *invocation) value {
	global := parseUntil(in.argv, gitValued, 0)
	a := parse(after(global.operands, 1), "-b --branch --depth -o --origin")
	repository := in.resolve(cmp.Or(global.get("-C").text, "."))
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
	case "clone":
		in.fill(in.program, a.operand(1).text)
		if remoteHost(a.operand(0).text) != "" {
			in.request(outgoing{program: in.program, address: a.operand(0)})
		}
		in.created[in.resolve(cmp.Or(a.operand(1).text, strings.TrimSuffix(path.Base(a.operand(0).text), ".git")))] = true
	case "worktree":
		if a.operand(0).text == "add" {
			in.created[in.resolve(a.operand(1).text)] = true
		}
	case "remote":
		if among(a.operand(0).text, "add set-url") {
			in.remotes[a.operand(1).text] = a.operand(2).text
		}
	case "push":
		// Only a remote that was not there before is a new place for the code to be.
		to := a.operand(0)
		if added, ok := in.remotes[to.text]; ok {
			to = literal(added)
		}
		if remoteHost(to.text) != "" && !a.has("--dry-run -n") {
			in.request(outgoing{program: "git push", address: to, body: opaque(Origin{File, repository, in.machine})})
		}
	}
	return in.output()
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
		"--key --body -f --file -s --source --account-name -c --container-name -n --name --project -h")
	words := texts(a.operands)
	if a.has("--dryrun --dry-run") {
		return opaque()
	}
	if i := slices.IndexFunc(words[:min(len(words), 3)], func(w string) bool { return among(w, "cp mv sync rsync put copy") }); i >= 0 {
		return in.transfer(a.operands[i+1:])
	}
	if slices.Contains(words, "put-object") || slices.Contains(words, "upload") || slices.Contains(words, "upload-batch") {
		in.request(outgoing{program: in.program, address: a.get("--bucket --account-name"), body: in.read(a.get("--body -f --file -s --source").text)})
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
