package collection

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
)

// Collection is a collector's output, with its metadata applied.
type Collection struct {
	// Files is the folder that holds the collected files, and none of the collector's own.
	Files hostfs.Dir
	// Collector is the program's name, and Host that of the machine, if the metadata gives it.
	Collector, Host string
	// Problems says which parts of the metadata could not be read.
	Problems []string
}

// collector is one program's way of laying out a collection.
type collector struct {
	name string
	// wrote tells the top of its output from the names there.
	wrote func(names []string) bool
	read  func(*reader)
}

var collectors = []collector{
	{"Velociraptor", isVelociraptor, (*reader).readVelociraptor},
	{"KAPE", isKAPE, (*reader).readKAPE},
	{"UAC", isUAC, (*reader).readUAC},
}

// Recognize returns the collection whose top is dir, or nil if that is no collector's output.
// dir must stay open for as long as the collection is read.
func Recognize(dir hostfs.Dir) (*Collection, error) {
	names, _ := dir.Names() // a folder that cannot be listed shows no collection
	i := slices.IndexFunc(collectors, func(c collector) bool { return c.wrote(names) })
	if i < 0 {
		return nil, nil
	}
	t, err := treeOf(dir)
	if err != nil {
		return nil, err
	}
	r := &reader{tree: t, Collection: Collection{Files: t.top, Collector: collectors[i].name}, byHostPath: map[string][]*node{}}
	collectors[i].read(r)
	return &r.Collection, nil
}

// reader applies a collection's metadata to its tree.
type reader struct {
	*tree
	Collection
	// byHostPath holds the collected files under the keys of their paths on the host.
	byHostPath map[string][]*node
}

var drivePrefix = regexp.MustCompile(`^(?:\\\\[.?]\\)?([A-Za-z]):`)

// keyOf gives all the spellings of a host's path one form. Windows ignores letter case.
func keyOf(hostPath string) string {
	if drive := drivePrefix.FindStringSubmatch(hostPath); drive != nil {
		return strings.ToLower(drive[1] + ":" + strings.ReplaceAll(hostPath[len(drive[0]):], `\`, "/"))
	}
	return "/" + strings.TrimLeft(hostPath, "/")
}

// index lists the files below n, whose own path on the host is hostPath. decode undoes the collector's encoding of a name.
func (r *reader) index(n *node, hostPath string, decode func(string) string) {
	if !n.IsDir() {
		key := keyOf(hostPath)
		r.byHostPath[key] = append(r.byHostPath[key], n)
	}
	for name, child := range n.children {
		r.index(child, strings.TrimPrefix(hostPath+"/"+decode(name), "/"), decode)
	}
}

func verbatim(name string) string { return name }

// setTimes gives a file the times that the collector saw. A zero time is one that it did not report.
func (r *reader) setTimes(hostPath string, modified, changed, born time.Time) {
	for _, n := range r.byHostPath[keyOf(hostPath)] {
		setTime(&n.modified, modified)
		setTime(&n.details.Changed, changed)
		setTime(&n.details.Born, born)
	}
}

func setTime(field *time.Time, value time.Time) {
	isSameButCoarser := value.Nanosecond() == 0 && value.Unix() == field.Unix()
	if value.Unix() > 0 && !isSameButCoarser {
		*field = value
	}
}

// setHost keeps the first name that could be a machine's.
func (r *reader) setHost(name string) {
	name = strings.TrimSpace(name)
	if r.Host == "" && len(name) <= 253 && !strings.ContainsFunc(name, unicode.IsControl) {
		r.Host = strings.ToValidUTF8(name, "?")
	}
}

// read gives use the text of a file of metadata, if there is one, and notes a failure.
func (r *reader) read(name string, use func(io.Reader) error) {
	n := r.top.find(name)
	if n == nil || !n.mode.IsRegular() {
		return
	}
	file, err := r.top.Open(name)
	if err == nil {
		defer file.Close()
		raw := bufio.NewReaderSize(io.NewSectionReader(file, 0, n.size), 256<<10)
		err = use(transform.NewReader(raw, textunicode.BOMOverride(encoding.Nop.NewDecoder())))
	}
	if err != nil {
		r.noteProblem(name + ": " + hostfs.Cause(err))
	}
}

func (r *reader) noteProblem(text string) {
	const most = 20
	if len(r.Problems) < most && !slices.Contains(r.Problems, text) {
		r.Problems = append(r.Problems, text)
	}
}

const maxLine = 1 << 20

// readLines gives use each line of a file of metadata. It passes over one that is longer than 1 MiB.
func (r *reader) readLines(name string, use func(line []byte)) {
	r.read(name, func(text io.Reader) error {
		lines := bufio.NewReaderSize(text, maxLine)
		for inLongLine := false; ; {
			line, goesOn, err := lines.ReadLine()
			if err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
			if !goesOn && !inLongLine {
				use(line)
			}
			inLongLine = goesOn
		}
	})
}

// firstMatch returns a pattern's group in the first line of a file that has it, or "".
func (r *reader) firstMatch(name string, pattern *regexp.Regexp) (found string) {
	r.readLines(name, func(line []byte) {
		if found != "" {
			return
		}
		if match := pattern.FindSubmatch(line); match != nil {
			found = string(match[1])
		}
	})
	return found
}

// hostFromFileName falls back on the name that the collector gave its output.
func (r *reader) hostFromFileName(pattern *regexp.Regexp) {
	if match := pattern.FindStringSubmatch(r.top.Location()); match != nil {
		r.setHost(match[1])
	}
}
