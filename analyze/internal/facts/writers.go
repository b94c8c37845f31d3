package facts

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// writers are the programs that create, copy and remove files.
func writers() table {
	return table{
		"tee sponge":             tee,
		"cp install ditto mv ln": copyFiles,
		"rm grm unlink rimraf shred gshred srm sdelete": remove,
		"truncate":                   truncate,
		"dd gdd":                     copyBlocks,
		"mkdir":                      makeFolder,
		"tar gtar bsdtar":            tar,
		"zip 7z 7za rar":             zip,
		"unzip":                      unzip,
		"plutil defaults plistbuddy": propertyList,
	}
}

func tee(in *invocation) value {
	a := parse(in.argv, "")
	for _, file := range a.operands {
		in.write(in.program, file.text, in.stdin, a.has("-a --append"))
	}
	return in.stdin
}

func copyFiles(in *invocation) value {
	a := parse(in.argv, "-t -m -o -g -S --target-directory")
	if dir := a.get("-t --target-directory"); dir.text != "" {
		a.operands = append(a.operands, literal(dir.text+"/"))
	}
	if last := len(a.operands) - 1; last > 0 {
		in.copy(in.program, a.operands[:last], a.operands[last].text, in.program == "mv")
	}
	return value{}
}

// folders are names that are taken for a folder when something is copied to them.
const folders = ". .. ~ tmp Temp .claude .codex .gemini .copilot .ssh .aws hooks bin LaunchAgents LaunchDaemons Startup autostart"

func (s *shell) copy(program string, sources []value, to string, moves bool) {
	dir := s.resolve(to)
	into := len(sources) > 1 || strings.HasSuffix(slashed(to), "/") || dir == s.dir || s.created[dir] || among(path.Base(dir), folders)
	for _, source := range sources {
		from, dest := s.resolve(source.text), dir
		if into {
			dest += "/" + path.Base(from)
		}
		content, _ := s.content(from)
		// A new name beside the old one, or a link, shows the content to nobody.
		if program == "ln" {
			s.links[fileKey{s.machine, dest}] = from
		} else if !moves || path.Dir(from) != path.Dir(dest) {
			content = s.read(from)
		}
		s.write(program, dest, content.as(cmp.Or(content.text, Unknown)).with(Origin{File, from, s.machine}), false)
		if moves {
			s.written[dest] = s.written[from] // a new name does not make it the session's own
			s.facts.Deletes = append(s.facts.Deletes, Delete{Program: program, Path: from, Moved: true, Machine: s.machine})
		}
	}
}

func remove(in *invocation) value {
	a := parse(in.argv, "-n -s --iterations")
	for _, name := range a.operands {
		in.delete(in.program, name.text, a.has("-r -R --recursive") || in.program == "rimraf")
	}
	return value{}
}

func truncate(in *invocation) value {
	for _, name := range parse(in.argv, "-s -r --size").operands {
		in.write(in.program, name.text, value{}, false)
	}
	return value{}
}

func copyBlocks(in *invocation) value {
	content, to := in.stdin, value{}
	for _, arg := range in.argv {
		if name, ok := strings.CutPrefix(arg.text, "if="); ok {
			content = in.read(name)
		} else if name, ok := strings.CutPrefix(arg.text, "of="); ok {
			to = literal(name)
		}
	}
	return in.saveOrPrint(to, content)
}

func makeFolder(in *invocation) value {
	a := parse(in.argv, "-m")
	for _, name := range a.operands {
		// With -p the folder may have been there before, and full.
		switch p := in.resolve(name.text); {
		case in.machine != "":
		case !a.has("-p --parents") || InTemp(p):
			in.created[p] = true
		default:
			in.prepared[p] = true
		}
	}
	return value{}
}

func tar(in *invocation) value {
	argv := in.argv
	if first := at(argv, 0); first.text != "" && first.text[0] != '-' {
		argv = append([]value{first.as("-" + first.text)}, argv[1:]...)
	}
	argv = append(in.vars["TAR_OPTIONS"].fields(), argv...)
	a := parse(argv, "-f -C -T -X --file --directory --exclude --strip-components")
	archive, inner := a.get("-f --file"), *in.shell
	if dir := a.get("-C --directory").text; dir != "" {
		inner.dir = in.resolve(dir)
	}
	if a.has("-c -r -u --create") {
		if a.get("-T").text == "-" {
			a.operands = append(a.operands, in.stdin.lines()...)
		}
		packed := (&invocation{shell: &inner}).readAll(a.operands)
		if remoteHost(archive.text) != "" && !a.has("--force-local") {
			return in.request(outgoing{program: "ssh", address: archive, body: packed.as(Unknown)})
		}
		return in.saveOrPrint(archive, packed.as(Unknown))
	}
	content := in.stdin
	if archive.text != "" && archive.text != "-" {
		content, _ = in.content(in.resolve(archive.text))
	}
	if a.has("-x --extract") {
		in.fill(in.program, a.get("-C --directory").text, content)
		inner.unpack(content)
	}
	return content.as(Unknown)
}

// unpack makes what is later found in the working folder come from the archive.
// In a folder that holds other things too, that goes only for a program that
// this same call runs.
func (s *shell) unpack(archive value) {
	if _, fetched := archive.origin(Network); !fetched {
		return
	}
	if Under(s.project, s.dir) || s.dir == "~" || strings.HasSuffix(s.dir, "/bin") || slices.Contains(tempFolders, s.dir) {
		s.unpacked = archive.as(s.dir)
	} else {
		s.files[fileKey{s.machine, s.dir}] = archive
	}
}

func zip(in *invocation) value {
	a := parse(in.argv, "-P -x -i")
	if in.program != "zip" {
		if a.operand(0).text != "a" {
			return in.output()
		}
		a.operands = a.operands[1:]
	}
	return in.saveOrPrint(a.operand(0), in.readAll(after(a.operands, 1)).as(Unknown))
}

func unzip(in *invocation) value {
	a, inner := parse(in.argv, "-d -P"), *in.shell
	content, _ := in.content(in.resolve(a.operand(0).text))
	inner.dir = in.resolve(cmp.Or(a.get("-d").text, "."))
	in.fill(in.program, a.get("-d").text, content)
	inner.unpack(content)
	return content.as(Unknown)
}

// plistChanges are the verbs with which macOS's three editors of property lists change one.
const plistChanges = "-insert -replace -remove -create -convert write import delete rename add set merge copy clear"

func propertyList(in *invocation) value {
	a := parse(in.argv, "-c -o -insert -replace -remove -create -convert -extract -string -bool -integer -json -xml")
	file, verbs := a.operand(len(a.operands)-1), texts(in.argv)
	switch in.program {
	case "defaults":
		if file, verbs = a.operand(1), []string{a.operand(0).text}; !strings.Contains(file.text, "/") {
			return in.output() // an application's domain
		}
		file = file.as(strings.TrimSuffix(file.text, ".plist") + ".plist")
	case "plistbuddy":
		verbs = nil
		for _, command := range a.all("-c") {
			verbs = append(verbs, strings.ToLower(at(command.fields(), 0).text))
		}
	}
	switch {
	case a.has("-o"):
		return in.saveOrPrint(a.get("-o"), in.read(file.text).as(Unknown))
	case slices.ContainsFunc(verbs, func(verb string) bool { return among(verb, plistChanges) }):
		in.write(in.program, file.text, join(in.argv, " "), true)
		return value{}
	}
	return in.read(file.text).as(Unknown)
}
