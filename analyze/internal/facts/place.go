package facts

import (
	"encoding/binary"
	"net/netip"
	"path"
	"strconv"
	"strings"
)

// Resolve gives the form of path that Facts use. Dir must be in that form, and
// home is as the host spells it.
func Resolve(home, dir, p string) string {
	p = slashed(strings.TrimPrefix(p, "file://"))
	if hasDrive(dir) || hasDrive(home) {
		p = withDrive(p)
	}
	switch {
	case strings.HasPrefix(p, "$HOME/"):
		p = "~" + p[len("$HOME"):]
	case strings.HasPrefix(p, "~") && len(p) > 1 && p[1] != '/':
		p = "/home/" + p[1:]
	case !absolute(p) && dir != "":
		p = dir + "/" + p
	}
	home = slashed(home)
	if p == "~" || strings.HasPrefix(p, "~/") {
		if !strings.Contains(p, "..") {
			return path.Clean(p)
		}
		if home == "" {
			home = "/home/" + Unknown
		}
		p = home + p[1:]
	}
	if p = path.Clean(p); home != "" && home != "/" && hasPrefixFold(p, home) && (len(p) == len(home) || p[len(home)] == '/') {
		return "~" + p[len(home):]
	}
	return p
}

// slashed also gives one spelling to the drives of Windows, Git Bash and WSL.
func slashed(p string) string {
	p = strings.ReplaceAll(p, `\`, "/")
	if rest := strings.TrimPrefix(p, "/mnt"); len(rest) > 2 && rest[0] == '/' && hasPrefixFold(rest[2:], "/Users/") {
		p = rest[1:2] + ":" + rest[2:]
	}
	if hasDrive(p) && p[0] >= 'a' {
		return strings.ToUpper(p[:1]) + p[1:]
	}
	return p
}

// withDrive reads /d/app and /mnt/d/app as Git Bash and WSL do.
func withDrive(p string) string {
	rest := strings.TrimPrefix(p, "/mnt")
	if len(rest) > 2 && rest[0] == '/' && isLetter(rest[1]) && rest[2] == '/' {
		return strings.ToUpper(rest[1:2]) + ":" + rest[2:]
	}
	return p
}

func hasDrive(p string) bool {
	return len(p) >= 2 && p[1] == ':' && isLetter(p[0]) && (len(p) == 2 || p[2] == '/' || p[2] == '\\')
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

func absolute(p string) bool { return Anchored(p) || Unresolved(p) }

// Anchored reports whether p starts at a root or at the home folder.
func Anchored(p string) bool { return p != "" && (p[0] == '/' || p[0] == '~' || hasDrive(p)) }

// Unresolved reports whether s starts with something that is not known.
func Unresolved(s string) bool { return strings.HasPrefix(s, Unknown) || strings.HasPrefix(s, "$") }

// HomeOf returns the home folder that holds dir, or "" if it is not in one.
func HomeOf(dir string) string {
	dir = slashed(dir)
	rest := dir
	if hasDrive(dir) {
		rest = dir[2:]
	}
	if Under(rest, "/root") {
		return "/root"
	}
	for _, parent := range []string{"/home/", "/Users/"} {
		if hasPrefixFold(rest, parent) {
			user, _, _ := strings.Cut(rest[len(parent):], "/")
			return dir[:len(dir)-len(rest)+len(parent)+len(user)]
		}
	}
	return ""
}

// Under reports whether p is dir or lies in it, whatever the letter case.
func Under(p, dir string) bool {
	return dir != "" && hasPrefixFold(p, dir) && (len(p) == len(dir) || p[len(dir)] == '/' || dir == "/")
}

const windowsTemp = "~/AppData/Local/Temp"

var tempFolders = []string{
	"/tmp", "/var/tmp", "/dev/shm", "/var/folders", "/private/tmp", "/private/var/tmp", "/private/var/folders",
	windowsTemp, "C:/Windows/Temp", "C:/Temp", "C:/tmp",
}

// InTemp reports whether p is a temp folder or lies in one.
func InTemp(p string) bool {
	if hasDrive(p) && HomeOf(p) != "" {
		p = "~" + p[len(HomeOf(p)):]
	}
	for _, dir := range tempFolders {
		if Under(p, dir) {
			return true
		}
	}
	return false
}

// HostOf returns the host of a URL, of user@host:path, or of host:port.
func HostOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, "/?# \n"); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if inner, ok := strings.CutPrefix(address, "["); ok {
		address, _, _ = strings.Cut(inner, "]")
	} else if _, err := netip.ParseAddr(address); err != nil {
		address, _, _ = strings.Cut(address, ":")
	}
	return dotted(strings.TrimSuffix(strings.ToLower(address), "."))
}

// dotted writes an address such as 2130706433 or 0x7f.1 in the usual way, as resolvers read it.
func dotted(host string) string {
	if len(host) < 5 || len(host) > 24 || host[0] < '0' || host[0] > '9' {
		return host
	}
	parts := strings.Split(host, ".")
	var address uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i // the last part fills the rest
		}
		number, err := strconv.ParseUint(part, 0, max(bits, 8))
		if err != nil || len(parts) > 4 || len(parts) == 1 && number < 1<<24 {
			return host
		}
		address = address<<bits | number
	}
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(address)))).String()
}

// Loopback reports whether host is the machine itself.
func Loopback(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return host == "" || host == "localhost" || host == "host.docker.internal" || strings.HasSuffix(host, ".localhost")
}

// OffHost reports whether the request leaves the machine that makes it.
func (r Request) OffHost() bool { return !Loopback(r.Host) }

func isURL(s string) bool {
	scheme, _, ok := strings.Cut(s[:min(len(s), 12)], "://")
	return ok && among(strings.ToLower(scheme), "http https ftp ftps sftp ws wss smtp smtps")
}

// places are the variables whose value follows from the home folder.
var places = map[string]string{
	"HOME": "~", "USERPROFILE": "~", "HOMEPATH": "~", "HOMEDRIVE": "", "ZDOTDIR": "~",
	"APPDATA": "~/AppData/Roaming", "LOCALAPPDATA": "~/AppData/Local", "TEMP": windowsTemp, "TMP": windowsTemp,
	"PROGRAMDATA": "C:/ProgramData", "SYSTEMROOT": "C:/Windows", "WINDIR": "C:/Windows", "SYSTEMDRIVE": "C:",
	"PROFILE": "~/Documents/PowerShell/Microsoft.PowerShell_profile.ps1", "TMPDIR": "/tmp/", "RUNNER_TEMP": "/tmp",
	"XDG_CONFIG_HOME": "~/.config", "XDG_CACHE_HOME": "~/.cache", "XDG_DATA_HOME": "~/.local/share",
	"CLAUDE_CONFIG_DIR": "~/.claude", "CODEX_HOME": "~/.codex", "IFS": " ", "SHELL": "/bin/sh",
}
