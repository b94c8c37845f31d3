package facts

import (
	"cmp"
	"path"
	"strings"
)

func container(in *invocation) value {
	a := parseUntil(in.argv, "-H --host --context -f --file -p", 0)
	for among(a.operand(0).text, "compose container") {
		a = parseUntil(a.operands[1:], "-f --file -p --project-name --profile", 0)
	}
	switch a.operand(0).text {
	case "login":
		in.facts.SignIns = union(in.facts.SignIns, in.filter().from)
		return opaque()
	case "exec", "run":
		a = parseUntil(a.operands[1:], "-u --user -w --workdir -e --env --env-file -v --volume -p --name --network "+
			"--platform --entrypoint --mount -m -l", 0)
		there := in.inside(a.operand(0).text, a.get("-w --workdir").text)
		there.mounts = in.bindMounts(a)
		argv := after(a.operands, 1)
		if a.has("--entrypoint") {
			argv = append([]value{a.get("--entrypoint")}, argv...)
		}
		return there.run(argv, in.stdin)
	case "cp":
		if source := parse(a.operands[1:], "").operand(0).text; remoteHost(source) == "" {
			in.read(source)
		}
	}
	return in.output()
}

func kubectl(in *invocation) value {
	a := parse(in.argv, "-n --namespace -c --container --context --kubeconfig")
	if a.operand(0).text != "exec" {
		return in.output()
	}
	return in.inside(a.operand(1).text, "").run(after(a.operands, 2), in.stdin)
}

func (in *invocation) inside(container, dir string) *shell {
	return in.remote(cmp.Or(container, Unknown), cmp.Or(dir, Unknown))
}

// A mount shows a file or folder of the host at a path inside a container.
type mount struct {
	inside string
	host   fileKey
}

// bindMounts reads the -v and --mount options. A named volume is no path of the host.
func (in *invocation) bindMounts(a arguments) []mount {
	var mounts []mount
	bind := func(source, target string) {
		if target != "" && (Anchored(source) || strings.HasPrefix(source, ".")) {
			mounts = append(mounts, mount{path.Clean(target), in.locate(source)})
		}
	}
	for _, volume := range a.all("-v --volume") {
		if i := strings.LastIndex(volume.text, ":/"); i >= 0 {
			target, _, _ := strings.Cut(volume.text[i+1:], ":")
			bind(volume.text[:i], target)
		}
	}
	for _, spec := range a.all("--mount") {
		fields := map[string]string{}
		for field := range strings.SplitSeq(spec.text, ",") {
			name, text, _ := strings.Cut(field, "=")
			fields[name] = text
		}
		bind(cmp.Or(fields["source"], fields["src"]), cmp.Or(fields["target"], fields["destination"], fields["dst"]))
	}
	return mounts
}

// locate says which file a name means, looking through the innermost mount that holds it.
func (s *shell) locate(name string) fileKey {
	p := s.resolve(name)
	key, longest := fileKey{s.machine, p}, 0
	for _, m := range s.mounts {
		if Under(p, m.inside) && len(m.inside) > longest {
			key, longest = m.host, len(m.inside)
			if key.path = path.Join(key.path, p[longest:]); key.machine == "" {
				key.path = Resolve(s.home, "", key.path)
			}
		}
	}
	return key
}
