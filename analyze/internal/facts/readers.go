package facts

import (
	"path"
	"slices"
	"strings"
)

// readers are the programs that print, search or list files.
func readers() table {
	return table{
		"cat gcat": func(in *invocation) value { return in.readAll(parse(in.argv, "").operands) },
		"less more bat batcat tac nl strings hexdump hd uniq paste diff cmp comm column expand zcat bzcat xzcat zless " +
			"pv view uuencode iconv dos2unix xmllint envsubst vi vim nano": reader(""),
		"gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd": compress,
		"head tail":              reader("-n -c --lines --bytes"),
		"cut sort fold od split": reader("-d -f -c -b -k -w -A -t -N"),
		"gpg gpg2 age":           encrypt,
		"tr":                     translate,
		"rev":                    reverse,
		"base64 base32 basenc":   decoder,
		"xxd":                    hexDump,
		"openssl":                openssl,
		"sqlite3": func(in *invocation) value {
			return in.read(parse(in.argv, "-cmd -separator").operand(0).text).as(Unknown)
		},
		"grep egrep fgrep zgrep rg ag ack ugrep findstr": search,
		"awk gawk mawk": awk,
		"jq yq gojq":    query,
		"sed gsed":      streamEdit,
		"fd fdfind":     findByPattern,
		"find gfind":    find,
		"ls":            list,
	}
}

// readAll reads the named files, or else the input.
func (in *invocation) readAll(names []value) value {
	if len(names) == 0 {
		return in.stdin
	}
	contents := make([]value, len(names))
	for i, name := range names {
		if contents[i] = in.stdin; !isInput(name.text) {
			contents[i] = in.read(name.text)
		}
	}
	return concat(contents...)
}

func reader(valued string) behaviour {
	return func(in *invocation) value {
		a := parse(in.argv, valued)
		out := in.readAll(a.operands)
		if among(in.program, "head tail sort uniq") {
			return out.narrowed()
		}
		return out.as(Unknown)
	}
}

// compress keeps the origin of a file that the session made, when that is unpacked under a shorter name.
func compress(in *invocation) value {
	a := parse(in.argv, "-o -S")
	unpacks := a.has("-d --decompress") || strings.Contains(in.program, "un")
	for _, name := range a.operands {
		packed, known := in.content(in.resolve(name.text))
		if known && unpacks && !a.has("-c --stdout") {
			in.write(in.program, strings.TrimSuffix(name.text, path.Ext(name.text)), packed.as(Unknown), false)
		}
	}
	return in.readAll(a.operands).as(Unknown)
}

func search(in *invocation) value {
	a := parse(in.argv, "-e -f -m -A -B -C -g -t -T -d --regexp --file --include --exclude --exclude-dir --glob --type --max-count")
	if in.program == "findstr" {
		a = parseCmdlet(in.argv)
	}
	if !a.has("-e -f --regexp --file --files") {
		a.operands = after(a.operands, 1)
	}
	if a.has("-l -L -c -q --files --files-with-matches --count --quiet") {
		return opaque(Origin{Output, in.program, in.machine}) // names and numbers, and no content
	}
	if len(a.operands) == 0 && in.stdin.empty() {
		a.operands = []value{literal(".")}
	}
	if glob := a.get("--include -g --glob").text; glob != "" && glob[0] != '!' {
		for i, dir := range a.operands {
			a.operands[i] = dir.as(dir.text + "/**/" + glob)
		}
	}
	out := in.readAll(a.operands)
	if a.has("-v -o") {
		return out.as(Unknown)
	}
	return out.narrowed()
}

func query(in *invocation) value {
	var argv []value
	var given value
	for i := 0; i < len(in.argv); i++ {
		switch in.argv[i].text {
		case "--arg", "--argjson":
			given, i = join([]value{given, at(in.argv, i+2)}, " "), i+2
		case "--rawfile", "--slurpfile":
			given, i = concat(given, in.read(at(in.argv, i+2).text)), i+2
		default:
			argv = append(argv, in.argv[i])
		}
	}
	a := parse(argv, "--indent")
	if !a.has("-n --null-input") {
		given = concat(given, in.readAll(after(a.operands, 1)))
	}
	// The filter holds whatever it adds to the data.
	out := join([]value{opaque(), a.operand(0), given}, " ")
	if a.has("-i --inplace") {
		in.write(in.program, a.operand(1).text, out, true)
	}
	return out
}

func streamEdit(in *invocation) value {
	a := parse(in.argv, "-e -f --expression --file")
	a.operands = slices.DeleteFunc(a.operands, func(v value) bool { return v.text == "" }) // BSD's -i ''
	script := join(a.all("-e --expression"), "\n")
	if !a.has("-e -f --expression --file") {
		script, a.operands = a.operand(0), after(a.operands, 1)
	}
	if script.text == "e" {
		return in.later(in.readAll(a.operands))
	}
	if strings.Contains(script.text, "e ") {
		in.followEmbedded(script, shellInSed())
	}
	if !a.has("-i --in-place") {
		return in.readAll(a.operands).as(Unknown)
	}
	for _, file := range a.operands {
		in.write(in.program, file.text, script, true)
	}
	return value{}
}

func translate(in *invocation) value {
	if strings.Contains(strings.ToLower(at(in.argv, 1).text), "n-za-m") { // ROT13
		return in.stdin.as(Unknown).with(Origin{Kind: Decoded})
	}
	return in.stdin.as(Unknown)
}

func reverse(in *invocation) value {
	v := in.readAll(parse(in.argv, "").operands)
	runes := []rune(strings.TrimSuffix(v.text, "\n"))
	slices.Reverse(runes)
	if !v.known() {
		return v.as(Unknown)
	}
	return v.as(string(runes)).with(Origin{Kind: Decoded})
}

func decoder(in *invocation) value {
	a := parse(in.argv, "-w -b -o --wrap --output")
	v := in.readAll(a.operands)
	if a.has("-d -D --decode") {
		v = decodeBase64(v)
	} else {
		v = v.as(Unknown)
	}
	return in.saveOrPrint(a.get("-o --output"), v)
}

func hexDump(in *invocation) value {
	a := parse(in.argv, "-c -l -s -g")
	v := in.readAll(a.operands)
	if a.has("-r") {
		return decodeHex(v)
	}
	return v.as(Unknown)
}

func encrypt(in *invocation) value {
	a := parse(in.argv, "-r -o -i -R -u --recipient --output --passphrase")
	if a.has("--export-secret-keys --export-secret-key --export-secret-subkeys") {
		return in.saveOrPrint(a.get("-o --output"), in.read("~/.gnupg/private-keys-v1.d"))
	}
	return in.saveOrPrint(a.get("-o --output"), in.readAll(a.operands).as(Unknown))
}

func openssl(in *invocation) value {
	a := parse(after(in.argv, 1), "-in -out -connect -k -pass -key -inkey -servername")
	v := in.stdin
	switch verb := at(in.argv, 0).text; {
	case verb == "s_client":
		return in.request(outgoing{program: in.program, address: a.get("-connect"), body: v})
	case verb == "rand", slices.Contains(texts(in.argv), "-pubout"), slices.Contains(texts(in.argv), "-noout"):
		return opaque()
	case a.has("-in"):
		v = in.read(a.get("-in").text)
	}
	if slices.Contains(texts(in.argv), "-d") {
		return in.saveOrPrint(a.get("-out"), decodeBase64(v))
	}
	return in.saveOrPrint(a.get("-out"), v.as(Unknown))
}

// saveOrPrint writes v to the named file or, with no name, returns it.
func (in *invocation) saveOrPrint(name, v value) value {
	if name.text == "" || name.text == "-" || name.text == "/dev/stdout" {
		return v
	}
	in.write(in.program, name.text, v, false)
	return value{}
}
