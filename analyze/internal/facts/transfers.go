package facts

import (
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// transfers are the programs that reach another machine without HTTP.
func transfers() table {
	return table{
		"ssh plink autossh":     ssh,
		"scp rsync pscp rclone": remoteCopy,
		"sftp ftp lftp tftp":    fileTransfer,
		"nc ncat netcat telnet": netcat,
		"socat":                 socat,
		"dig nslookup host drill ping ping6 traceroute whois resolve-dnsname": lookUp,
		"mail mailx sendmail mutt msmtp":                                      mail,
		"docker podman nerdctl docker-compose":                                container,
		"kubectl oc":                                                          kubectl,
	}
}

func ssh(in *invocation) value {
	a := parseUntil(in.argv, "-i -p -o -l -F -J -L -R -D -b -c -E -m -O -S -W -w", 1)
	address, command := a.operand(0), join(after(a.operands, 1), " ")
	for _, option := range a.all("-o") {
		name, text, _ := strings.Cut(option.text, "=")
		if among(strings.ToLower(name), "proxycommand localcommand") && !strings.Contains(text, "%h") {
			in.later(option.as(text))
		}
	}
	// Input that a shell reads there is a script, and not an upload.
	isScript := command.text == "" || among(programName(at(strings.Fields(strings.TrimPrefix(command.text, "sudo ")), 0)), "sh bash zsh")
	reply := in.request(outgoing{program: in.program, address: address, body: concat(in.stdin, command), routine: isScript})
	there := in.remote(HostOf(address.text), "~")
	if Loopback(there.machine) && !a.has("-p") {
		there.machine = in.machine
	}
	if command.text == "" {
		command = in.stdin
	}
	return there.script(command, model.POSIX, in.stdin).with(reply.from...)
}

// remoteHost returns the host of host:path or of a bucket's URL, or "" for a local path.
func remoteHost(operand string) string {
	head, _, ok := strings.Cut(operand, ":")
	if !ok || hasDrive(operand) || strings.ContainsAny(head, `/\`) {
		return ""
	}
	return HostOf(operand)
}

func remoteCopy(in *invocation) value {
	valued := "-i -P -o -F -J -l -c -S"
	if in.program == "rsync" || in.program == "rclone" {
		valued = "-e -f --rsh --exclude --include --exclude-from --filter --port --config"
	}
	a := parse(in.argv, valued)
	syncs := in.program == "rclone" && a.operand(0).text == "sync"
	if in.program == "rclone" {
		if !among(a.operand(0).text, "copy copyto sync move rcat") {
			return in.output()
		}
		a.operands = a.operands[1:]
	}
	if a.has("--dry-run") || in.program == "rsync" && a.has("-n") {
		return opaque()
	}
	if len(a.operands) == 2 && (syncs || a.has("--del --delete --delete-before --delete-during --delete-delay --delete-after")) {
		from := a.operand(0).text
		if syncs {
			from += "/"
		}
		if empty := in.mirror(from, a.operand(1).text); empty {
			return opaque()
		}
	}
	return in.transfer(a.operands)
}

// mirror records a copy that deletes what its source lacks. One from an empty
// folder, or onto a home folder or the root, is a plain wipe.
func (in *invocation) mirror(from, to string) (empty bool) {
	if !strings.HasSuffix(from, "/") && path.Base(from) != "." {
		return false // the folder itself is copied, and its new neighbours stay
	}
	there, source := in.shell, in.resolve(from)
	if host := remoteHost(to); host != "" {
		there = in.remote(host, "~")
		_, to, _ = strings.Cut(to, ":")
		if bucket, isBucket := strings.CutPrefix(to, "//"); isBucket {
			to = "/" + bucket
		}
	}
	previous := at(in.facts.Commands, len(in.facts.Commands)-2).Program
	justMade := previous == "mkdir" && in.created[source] || previous == "mktemp" && InTemp(source)
	empty = justMade || among(strings.Trim(path.Base(source), "._"), "empty blank emptydir empty_dir empty-dir")
	dest := there.resolve(to)
	switch {
	case empty || dest == "~" || dest == "/":
		there.delete(in.program, dest, true)
	case !among(path.Base(source), builtFolders):
		d := Delete{Program: in.program, Path: dest, Recursive: true, Mirrored: true, Machine: there.machine}
		in.facts.Deletes = append(in.facts.Deletes, d)
		in.wrote(fileKey{there.machine, dest}, true) // the copy that follows does not make the folder the session's own
	}
	return empty
}

// builtFolders hold what a build makes. To mirror one is to deploy it.
const builtFolders = "dist build out public site _site target www"

// transfer copies from the first operands to the last, any of which may be remote.
func (in *invocation) transfer(operands []value) value {
	last := len(operands) - 1
	if last < 0 {
		return opaque()
	}
	sources, to := operands[:last], operands[last]
	local := slices.DeleteFunc(slices.Clone(sources), func(v value) bool { return remoteHost(v.text) != "" })
	if host := remoteHost(to.text); host != "" {
		var body value
		if len(local) > 0 || last == 0 {
			body = in.readAll(local)
		}
		in.request(outgoing{program: in.program, address: to, body: body})
		if _, there, _ := strings.Cut(to.text, ":"); !strings.HasPrefix(there, "//") {
			in.remote(host, "~").write(in.program, there, body.as(Unknown), false)
		}
		return opaque()
	}
	in.copy(in.program, local, to.text, false)
	for _, source := range sources {
		if host := remoteHost(source.text); host != "" {
			_, there, _ := strings.Cut(source.text, ":")
			in.request(outgoing{program: in.program, address: source})
			content := in.remote(host, "~").read(there)
			if to.text == "-" {
				return content
			}
			if dest := in.resolve(to.text); dest != in.dir && dest != "~" && !InTemp(dest) || strings.Contains(dest, ".") {
				in.write(in.program, dest, content, false)
			}
		}
	}
	return opaque()
}

// fileTransfer looks for "put" among the commands that the program is given.
func fileTransfer(in *invocation) value {
	a := parse(in.argv, "-i -P -o -b -e -c -u")
	var body value
	for _, line := range strings.FieldsFunc(in.stdin.text+"\n"+a.get("-e -c").text, func(r rune) bool { return r == '\n' || r == ';' }) {
		if words := strings.Fields(line); among(at(words, 0), "put mput") {
			body = concat(body, in.read(parse(literals(words[1:]), "").operand(0).text))
		}
	}
	return in.request(outgoing{program: in.program, address: a.operand(0), body: body})
}

// anyAddress stands for whoever connects to a port that listens.
const anyAddress = "any-address"

func netcat(in *invocation) value {
	a := parse(in.argv, "-e -c -w -p -q -s -i -x -X --exec --sh-exec")
	address := a.operand(0)
	switch {
	case a.has("-l --listen") && a.has("-e -c --exec --sh-exec"):
		in.reverseShell(in.program, anyAddress)
	case a.has("-e -c --exec --sh-exec"):
		in.reverseShell(in.program, address.text)
	}
	if a.has("-U") {
		return opaque()
	}
	if a.has("-l --listen") {
		if _, serves := in.stdin.origin(liveShell); serves {
			in.reverseShell(in.program, anyAddress)
		}
		return opaque(Origin{Network, anyAddress, in.machine})
	}
	if a.has("-z") {
		in.stdin = value{}
	}
	return in.request(outgoing{program: in.program, address: address, body: in.stdin})
}

func socat(in *invocation) value {
	o := outgoing{program: in.program}
	listens, runsShell := false, false
	for _, end := range parse(in.argv, "").operands {
		kind, rest, _ := strings.Cut(end.text, ":")
		rest, _, _ = strings.Cut(rest, ",")
		switch kind = strings.ToLower(kind); {
		case among(kind, "tcp tcp4 tcp6 tcp-connect udp openssl ssl"):
			o.address = end.as(rest)
		case strings.HasSuffix(kind, "-listen") && !strings.HasPrefix(kind, "unix") && !strings.Contains(end.text, "bind=127."):
			listens = true
		case among(kind, "exec system shell"):
			runsShell = rest == "" || strings.HasSuffix(at(strings.Fields(rest), 0), "sh")
			o.body = opaque(Origin{Kind: liveShell})
		case among(kind, "file open gopen"):
			o.body = in.read(rest)
		case among(kind, "- stdio stdin"):
			o.body = in.stdin
		}
	}
	if listens && runsShell {
		in.reverseShell(in.program, anyAddress)
	}
	return in.request(o)
}

// lookUp describes programs whose only message is the name that they look up.
func lookUp(in *invocation) value {
	var reply value
	for _, name := range parse(in.argv, "-c -n -t -w -W -i -s -m -p -h -type -Type").operands {
		if strings.Contains(name.text, ".") && !strings.HasPrefix(name.text, "@") {
			o := outgoing{program: in.program, address: name}
			// Data in front of a fixed domain is a message; a whole name from a file is just a name.
			if rest := strings.TrimLeft(name.text, Unknown+"."); strings.Contains(rest, ".") {
				o.body = name.as("")
			}
			reply = in.request(o)
		}
	}
	return reply
}

func mail(in *invocation) value {
	a := parse(in.argv, "-s -a -A -c -b -r -f")
	body := in.stdin
	for _, attachment := range a.all("-a -A") {
		body = concat(body, in.read(attachment.text))
	}
	for _, to := range a.operands {
		if strings.Contains(to.text, "@") {
			in.request(outgoing{program: in.program, address: to, body: body})
		}
	}
	return value{}
}
