package hunt

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

// An Indicator is one thing to look for.
type Indicator struct {
	Value string `json:"value"`
	// Type is "host", "address", "url", "path", "sha256" or "package". Anything else is "text", which can only be mentioned.
	Type string `json:"type"`

	// key is what is compared, in lower case: a host, a URL without its scheme, a path without its home, a package's name.
	key     string
	version string       // of a package; "" for any
	network netip.Prefix // of an address
	mention *regexp.Regexp
	// oneSpelling says that another separator in a package's name would make it another package.
	oneSpelling bool
}

var (
	digestForm  = regexp.MustCompile(`^(?:sha-?256:)?([0-9a-f]{64})$`)
	packageForm = regexp.MustCompile(`^(?:(?:npm|pypi|pip):)?(@?[a-z0-9][\w.-]*(?:/[\w.-]+)*)\s*(?:@|==)\s*v?(\d+(?:\.\d+)+[\w.+-]*)$`)
	scopedName  = regexp.MustCompile(`^@[\w.-]+/[\w.-]+$`)
	hostForm    = regexp.MustCompile(`^(?:\*\.)?((?:[a-z0-9_-]+\.)+[a-z][a-z0-9-]*)\.?(?::\d+)?/?$`)
	urlForm     = regexp.MustCompile(`^(?:[a-z]+://)?((?:[a-z0-9-]+\.)+[a-z0-9-]+(?::\d+)?[/?].+)$`)
	scheme      = regexp.MustCompile(`^[a-z]+://`)
	homeFolder  = regexp.MustCompile(`^(?:~|\$home|\$\{home\}|%userprofile%|\$env:userprofile|\*+)/`)
)

// Parse tells what kind of indicator a value is.
func Parse(value string) Indicator {
	i := Indicator{Value: value}
	text := strings.ToLower(strings.TrimSpace(value))
	bare := scheme.ReplaceAllString(text, "")
	switch network, isAddress := networkOf(bare); {
	case digestForm.MatchString(text):
		i.Type, i.key = "sha256", digestForm.FindStringSubmatch(text)[1]
	case strings.HasPrefix(text, "pkg:"):
		i.Type = "package"
		i.key, i.version = parsePackageURL(text)
	case packageForm.MatchString(text):
		parts := packageForm.FindStringSubmatch(text)
		i.Type, i.key, i.version = "package", parts[1], parts[2]
	case scopedName.MatchString(text):
		i.Type, i.key = "package", text
	case isAddress:
		i.Type, i.key, i.network = "address", network.Addr().String(), network
	case hostForm.MatchString(bare):
		i.Type, i.key = "host", hostForm.FindStringSubmatch(bare)[1]
	case urlForm.MatchString(text):
		i.Type, i.key = "url", strings.TrimSuffix(urlForm.FindStringSubmatch(text)[1], "/")
	case strings.ContainsAny(text, `/\`) || strings.HasPrefix(text, "."):
		i.Type, i.key = "path", strings.TrimSuffix(homeFolder.ReplaceAllString(strings.ReplaceAll(text, `\`, "/"), ""), "/")
	default:
		i.Type, i.key = "text", text
	}
	if i.key == "" {
		i.Type, i.key = "text", text
	}
	i.oneSpelling = hasOneSpelling(text)
	i.mention = regexp.MustCompile(i.expression())
	return i
}

// networkOf reads an address, with or without a port, or a range of them.
func networkOf(text string) (netip.Prefix, bool) {
	text = strings.TrimSuffix(text, "/")
	if network, err := netip.ParsePrefix(text); err == nil {
		return network.Masked(), true
	}
	address, err := netip.ParseAddr(strings.Trim(text, "[]"))
	if withPort, portErr := netip.ParseAddrPort(text); portErr == nil {
		address = withPort.Addr()
		err = nil
	}
	return netip.PrefixFrom(address, address.BitLen()), err == nil
}

// parsePackageURL reads pkg:TYPE/NAMESPACE/NAME@VERSION?QUALIFIERS#SUBPATH.
func parsePackageURL(text string) (name, version string) {
	text, _, _ = strings.Cut(text, "#")
	text, _, _ = strings.Cut(text, "?")
	_, name, _ = strings.Cut(strings.TrimLeft(strings.TrimPrefix(text, "pkg:"), "/"), "/")
	if at := strings.LastIndex(name, "@"); at > 0 {
		name, version = name[:at], strings.TrimPrefix(name[at+1:], "v")
	}
	return unescape(name), unescape(version)
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return strings.ToValidUTF8(plain, "")
	}
	return text
}

// These stand on either side of a mention, so that it is no part of a longer name or number.
const (
	nameStart  = `(?:^|[^\w\n-]|%[0-9a-f]{2})`
	nameEnd    = `(?:$|[^\w\n.-]|[.-](?:$|[^\w\n]))`
	versionEnd = `(?:$|[^\w\n.+-]|\.(?:$|[^\w\n]|t[ag]|whl|zip|dist-info)|-(?:py|cp)\d)`
)

// expression matches a mention of the indicator in a line of text.
func (i *Indicator) expression() string {
	key := regexp.QuoteMeta(strings.ToValidUTF8(i.key, ""))
	switch i.Type {
	case "address":
		switch {
		case i.network.IsSingleIP():
		case i.network.Addr().Is4():
			key = anyAddressIn(i.network)
		default:
			key = regexp.QuoteMeta(i.network.String())
		}
		return `(?i)(?:^|[^\w\n.])` + key + nameEnd
	case "path":
		return `(?i)` + nameStart + strings.ReplaceAll(strings.TrimPrefix(key, "/"), "/", `[/\\]`) + nameEnd
	case "package":
		if i.version != "" {
			return i.nameAndVersion(regexp.QuoteMeta(i.version) + versionEnd)
		}
		key = i.anySpelling(i.key)
	}
	return `(?i)` + nameStart + key + nameEnd
}

// nameAndVersion matches a package's name and then a version, as commands, their output, manifests and archives join them.
func (i *Indicator) nameAndVersion(version string) string {
	name := i.anySpelling(i.key)
	inArchive := `/-/` + i.anySpelling(i.key[strings.LastIndex(i.key, "/")+1:]) + `-`
	// A slash before the name would make it that of a package in some scope, unless it ends a folder of packages.
	const start = `(?:^|[^\w\n@/.-]|(?:node_modules|site-packages|\.pnpm|\.org|\.com|/-|/package)/)`
	return `(?i)` + start + name + `(?:@|===?|-|[ \t]+|["']?[ \t]*:[ \t]*["']?|` + inArchive + `)[\^~=]?v?` + version
}

// isHost reports whether a host that was contacted is the indicator, or lies below it.
func (i *Indicator) isHost(host string) bool {
	switch i.Type {
	case "host":
		host = strings.TrimSuffix(strings.ToLower(host), ".")
		return host == i.key || strings.HasSuffix(host, "."+i.key)
	case "address":
		address, err := netip.ParseAddr(strings.Trim(host, "[]"))
		return err == nil && i.network.Contains(address.Unmap())
	}
	return false
}

// isURL reports whether a request went to the indicator, or below it. Where the facts have only its host, the call's own text has the rest.
func (i *Indicator) isURL(r facts.Request, input string) bool {
	return i.Type == "url" && facts.HostOf("https://"+i.key) == r.Host && (i.mention.MatchString(r.URL) || i.mention.MatchString(input))
}

// isPath reports whether a file is the indicator, or lies in it. A name such as setup.sh may be a host or a file.
func (i *Indicator) isPath(path string) bool {
	path = "/" + strings.ToLower(strings.ReplaceAll(path, `\`, "/"))
	switch i.Type {
	case "host":
		return strings.HasSuffix(path, "/"+i.key)
	case "path":
		if strings.HasPrefix(i.key, "/") {
			return strings.HasPrefix(strings.TrimPrefix(path[1:], "/private")+"/", i.key+"/")
		}
		return strings.Contains(path+"/", "/"+i.key+"/")
	}
	return false
}
