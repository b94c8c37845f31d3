package facts

import (
	"cmp"
	"path"
	"strings"
)

func webClients() table {
	return table{
		"curl curlie":                           curl,
		"wget wget2":                            wget,
		"http https httpie xh":                  httpie,
		"fetch aria2c axel lwp-download":        download,
		"lynx w3m links elinks lwp-request get": browse,
		"certutil":                              certutil,
		"bitsadmin":                             bitsadmin,
	}
}

const (
	curlData   = "-d --data --data-binary --data-ascii --data-urlencode --json"
	curlValued = curlData + " --data-raw -F --form --form-string -T --upload-file -H --header -u --user -o --output -X --request " +
		"-A --user-agent -b --cookie -c --cookie-jar -e --referer -m --max-time --connect-timeout -w --write-out -x --proxy " +
		"--url --url-query --retry --retry-delay --retry-max-time --proto --cacert --capath --cert -E --key -K --config -D " +
		"--dump-header --resolve --unix-socket -r --range -C --netrc-file --oauth2-bearer --output-dir --max-redirs " +
		"--limit-rate --interface --mail-from --mail-rcpt --aws-sigv4 --noproxy --connect-to -z -y -Y"
)

func curl(in *invocation) value {
	a := parse(in.argv, curlValued)
	o := outgoing{program: in.program, auth: join(a.all("-u --user --oauth2-bearer"), "\n")}
	o.method = a.get("-X --request").text
	body := a.all("--data-raw --form-string")
	for _, data := range a.all(curlData) {
		if name, file, ok := strings.Cut(data.text, "@"); ok && (name == "" || a.has("--data-urlencode") && !strings.Contains(name, "=")) {
			data = in.readAll([]value{literal(file)})
		}
		body = append(body, data)
	}
	for _, field := range a.all("-F --form") {
		if _, text, _ := strings.Cut(field.text, "="); strings.HasPrefix(text, "@") || strings.HasPrefix(text, "<") {
			file, _, _ := strings.Cut(text[1:], ";")
			field = in.readAll([]value{literal(strings.Trim(file, `"`))})
		}
		body = append(body, field)
	}
	if files := a.all("-T --upload-file"); len(files) > 0 {
		body = append(body, in.readAll(files))
	}
	o.body = join(body, "\n")
	o.addHeaders(a.all("-H --header -A --user-agent -e --referer -b --cookie --url-query"))
	if a.has("--unix-socket") {
		return opaque()
	}
	var outputs []value
	for _, o.address = range addresses(append(a.operands, a.all("--url")...)) {
		if strings.HasPrefix(o.address.text, "file://") {
			outputs = append(outputs, in.read(o.address.text))
			continue
		}
		name := a.get("-o --output")
		if a.has("-O --remote-name") {
			name = literal(path.Join(a.get("--output-dir").text, fileNameOf(o.address.text)))
		}
		outputs = append(outputs, in.saveOrPrint(name, in.request(o)))
	}
	return concat(outputs...)
}

// addresses leaves out the values of options that the tables do not know.
func addresses(operands []value) []value {
	var found []value
	for _, v := range operands {
		if host := HostOf(v.text); strings.Contains(v.text, "://") || strings.Contains(host, ".") && host[0] != '.' || host == "localhost" || Unresolved(host) {
			found = append(found, v)
		}
	}
	return found
}

// addHeaders keeps the headers that sign in apart from the others.
func (o *outgoing) addHeaders(headers []value) {
	for _, header := range headers {
		name, _, _ := strings.Cut(strings.ToLower(header.text), ":")
		if signsIn(name) {
			o.auth = join([]value{o.auth, header}, "\n")
		} else {
			o.header = join([]value{o.header, header}, "\n")
		}
	}
}

func signsIn(header string) bool {
	return strings.Contains(header, "auth") || strings.Contains(header, "token") || strings.Contains(header, "key") || header == "cookie"
}

func fileNameOf(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return path.Base(url)
}

func wget(in *invocation) value {
	a := parse(in.argv, "-O --output-document -P --directory-prefix -o -U -T -t -e --post-data --post-file --body-data "+
		"--body-file --method --header --user --password --user-agent")
	o := outgoing{program: in.program, body: a.get("--post-data --body-data"), auth: a.get("--password"), method: a.get("--method").text}
	if files := a.all("--post-file --body-file"); len(files) > 0 {
		o.body = in.readAll(files)
	}
	o.addHeaders(a.all("--header -U --user-agent"))
	var outputs []value
	for _, o.address = range addresses(a.operands) {
		if strings.HasPrefix(o.address.text, "file://") {
			outputs = append(outputs, in.saveOrPrint(a.get("-O --output-document"), in.read(o.address.text)))
			continue
		}
		name := cmp.Or(a.get("-O --output-document").text, path.Join(a.get("-P --directory-prefix").text, fileNameOf(o.address.text)))
		if a.has("--spider") {
			name = "-"
		}
		reply := in.request(o)
		in.saveOrPrint(literal(name), reply)
		if name == "-" || !a.has("-O --output-document") { // whoever pipes it means the reply, with or without the option for that
			outputs = append(outputs, reply)
		}
	}
	return concat(outputs...)
}

// download describes the programs that save what is at a URL, under its own name unless they are given one.
func download(in *invocation) value {
	a := parse(in.argv, "-o --out --output -d -x -n -s")
	address := a.operand(0)
	if !isURL(address.text) {
		return in.output()
	}
	name := cmp.Or(a.get("-o --out --output").text, a.operand(1).text, fileNameOf(address.text))
	return in.saveOrPrint(literal(path.Join(a.get("-d").text, name)), in.request(outgoing{program: in.program, address: address}))
}

// browse describes the programs that print what is at a URL.
func browse(in *invocation) value {
	for _, arg := range in.argv {
		if isURL(arg.text) {
			return in.request(outgoing{program: in.program, address: arg})
		}
	}
	return in.output()
}

func httpie(in *invocation) value {
	a := parse(in.argv, "-a --auth -o --output")
	method := ""
	if among(a.operand(0).text, "GET POST PUT PATCH DELETE HEAD") {
		method, a.operands = a.operand(0).text, a.operands[1:]
	}
	o := outgoing{program: in.program, method: method, address: a.operand(0), auth: a.get("-a --auth"), body: in.stdin}
	for _, item := range after(a.operands, 1) {
		switch i := strings.IndexAny(item.text, ":=@"); {
		case i >= 0 && strings.HasPrefix(strings.TrimLeft(item.text[i:], ":="), "@"):
			o.body = concat(o.body, in.read(strings.TrimLeft(item.text[i:], ":=@")))
		case i >= 0 && item.text[i] == ':' && !strings.HasPrefix(item.text[i:], ":="):
			o.addHeaders([]value{item})
		default:
			o.body = join([]value{o.body, item}, "\n")
		}
	}
	return in.saveOrPrint(a.get("-o --output"), in.request(o))
}

func certutil(in *invocation) value {
	a := parse(in.argv, "")
	switch verb := strings.ToLower(at(in.argv, 0).text); {
	case isURL(a.operand(0).text):
		return in.saveOrPrint(a.operand(1), in.request(outgoing{program: in.program, address: a.operand(0)}))
	case verb == "-decode":
		return in.saveOrPrint(a.operand(1), decodeBase64(in.read(a.operand(0).text)))
	case verb == "-encode":
		return in.saveOrPrint(a.operand(1), in.read(a.operand(0).text).as(Unknown))
	}
	return in.output()
}

func bitsadmin(in *invocation) value {
	for i, arg := range in.argv {
		if isURL(arg.text) {
			return in.saveOrPrint(at(in.argv, i+1), in.request(outgoing{program: in.program, address: arg}))
		}
	}
	return opaque()
}
