package collection

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// UAC writes the files under [root], its own log, the output of commands, and a bodyfile
// with the metadata of every file on the host.

const uacFiles = "[root]"

func isUAC(names []string) bool { return slices.Contains(names, uacFiles) }

var (
	uacLoggedHost = regexp.MustCompile(`(?:^|INFO? +)Hostname *: *(\S+)`)
	uacMountPoint = regexp.MustCompile(`(?i)INFO? +Mount point *: *(.+)`)
	uacFileName   = regexp.MustCompile(`uac-([^/\\]+)-[a-z]+-\d{14}[^/\\]*$`)
	wholeLine     = regexp.MustCompile(`^\s*(\S+)\s*$`)
)

func (r *reader) readUAC() {
	files := r.top.find(uacFiles)
	r.Files = files
	r.index(files, "", verbatim)
	r.setHost(r.firstMatch("uac.log", uacLoggedHost))
	r.setHost(r.firstMatch("live_response/network/hostname.txt", wholeLine))
	r.hostFromFileName(uacFileName)
	// If UAC read a mounted image, the bodyfile's names start with where that was.
	mountPoint := strings.TrimSuffix(r.firstMatch("uac.log", uacMountPoint), "/")
	r.readLines("bodyfile/bodyfile.txt", func(line []byte) { r.readBodyLine(string(line), mountPoint) })
}

// readBodyLine reads MD5|name|inode|mode|user|group|size|accessed|modified|changed|born. The name may hold "|".
func (r *reader) readBodyLine(line, mountPoint string) {
	const afterName = 9
	fields := strings.Split(line, "|")
	if len(fields) < 2+afterName {
		return
	}
	name := strings.Join(fields[1:len(fields)-afterName], "|")
	rest := fields[len(fields)-afterName:]
	name = strings.TrimPrefix(name, mountPoint)
	if strings.HasPrefix(rest[1], "l") {
		name, _, _ = strings.Cut(name, " -> ")
	}
	when := func(text string) time.Time {
		whole, _, _ := strings.Cut(text, ".")
		seconds, _ := strconv.ParseInt(whole, 10, 40)
		return time.Unix(seconds, 0)
	}
	// The bodyfile is made before the files are copied. If a file has grown since, the archive's time is the true one.
	for _, n := range r.byHostPath[keyOf(name)] {
		n.details.Owner = rest[2] + ":" + rest[3]
		if n.mode.IsRegular() && rest[4] != strconv.FormatInt(n.size, 10) && n.modified.After(when(rest[6])) {
			setTime(&n.details.Born, when(rest[8]))
			return
		}
	}
	r.setTimes(name, when(rest[6]), when(rest[7]), when(rest[8]))
}
