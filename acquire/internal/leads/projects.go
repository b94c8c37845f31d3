// Package leads finds, in evidence, the paths of further evidence. It matches
// text rather than parsing it, so that a damaged file or an unknown version
// still gives its leads. Paths come back as the evidence spells them.
package leads

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"

	"github.com/klauspost/compress/zstd"
)

const maxPath = 4096

// marker is a JSON key whose value is a working folder. Searching for its
// rarest byte is several times faster than searching for the key.
type marker struct {
	key  []byte
	rare int
}

var (
	cwdMarkers     = []marker{{[]byte(`"cwd":`), 2}}
	projectMarkers = []marker{cwdMarkers[0], {[]byte(`"project":`), 4}, {[]byte(`"directory":`), 9}}
)

// Watcher passes reads through, and reports the working folders in what is read.
type Watcher struct {
	io.ReaderAt
	found   func(folder string)
	markers []marker
	last    []byte
	// tail is the end of the last read, so that a value that two reads split is still found.
	tail    []byte
	tailEnd int64
}

// Watch returns a Watcher. Transcripts in JSON Lines are the bulk of a home,
// and need only "cwd"; other files are searched for more keys.
func Watch(file io.ReaderAt, cwdOnly bool, found func(folder string)) *Watcher {
	if cwdOnly {
		return &Watcher{ReaderAt: file, found: found, markers: cwdMarkers}
	}
	return &Watcher{ReaderAt: file, found: found, markers: projectMarkers}
}

// ReadAt reads from the file.
func (w *Watcher) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, offset)
	if offset == w.tailEnd && len(w.tail) > 0 {
		w.scan(append(w.tail, p[:min(n, maxPath)]...))
	}
	w.scan(p[:n])
	w.tail = w.tail[:0]
	if n >= 1<<20 { // only a long read has a next
		w.tail, w.tailEnd = append(w.tail, p[n-maxPath:n]...), offset+int64(n)
	}
	return n, err
}

func (w *Watcher) scan(text []byte) {
	for _, m := range w.markers {
		for at := m.rare; at < len(text); at++ {
			next := bytes.IndexByte(text[at:], m.key[m.rare])
			if next < 0 {
				break
			}
			at += next
			if at+1 < len(text) && text[at+1] == m.key[m.rare+1] && bytes.HasPrefix(text[at-m.rare:], m.key) {
				w.value(bytes.TrimLeft(text[at-m.rare+len(m.key):], " "))
			}
		}
	}
}

var jsonString = regexp.MustCompile(`^"(?:[^"\\\n]|\\.)*"`)

func (w *Watcher) value(text []byte) {
	if w.last != nil && bytes.HasPrefix(text, w.last) {
		return
	}
	if quoted := jsonString.Find(text[:min(len(text), maxPath)]); quoted != nil {
		w.last = bytes.Clone(quoted)
		if folder := unquote(quoted); folder != "" {
			w.found(folder)
		}
	}
}

// unquote reads a JSON or TOML string. What is not one comes back without its quotes.
func unquote(quoted []byte) (text string) {
	if json.Unmarshal(quoted, &text) != nil {
		return string(bytes.Trim(quoted, `"'`))
	}
	return text
}

// Each pattern starts with a literal, which spares it a walk over every byte.
var foldersInHeader = []*regexp.Regexp{
	regexp.MustCompile(`"cwd": ?"` + unquotedFolder),
	regexp.MustCompile(`<cwd>` + unquotedFolder),
	regexp.MustCompile(`Current working directory: ` + unquotedFolder),
}

const unquotedFolder = `((?:[^"\\<\n]|\\\\)+)`

// InHeader reports the working folders that the start of a Codex rollout names,
// for those that are compressed and those that have no "cwd" key.
func InHeader(file io.ReaderAt, isCompressed bool, found func(folder string)) {
	var from io.Reader = io.NewSectionReader(file, 0, 1<<20)
	if isCompressed {
		decoder, err := zstd.NewReader(from, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
		if err != nil {
			return
		}
		defer decoder.Close()
		from = decoder
	}
	head, _ := io.ReadAll(io.LimitReader(from, 64<<10)) // whatever could be read may hold a lead
	for _, pattern := range foldersInHeader {
		for _, match := range pattern.FindAllSubmatch(head, 8) {
			found(unquote(append(append([]byte{'"'}, match[1]...), '"')))
		}
	}
}

// Found reports whether the Watcher has seen a working folder.
func (w *Watcher) Found() bool { return w.last != nil }

const quotedFolder = `("(?:/|[A-Za-z]:|\\\\)(?:[^"\\\n]|\\.)*"|'(?:/|[A-Za-z]:|\\\\)[^'\n]*')`

// A folder is a key of JSON or TOML, part of a TOML table's name, or a value under a known key.
var listedFolder = regexp.MustCompile(`(?m)` + quotedFolder + `\s*(?::|=\s*\{)|\.[ \t]*` + quotedFolder + `[ \t]*[\].]` +
	`|"(?:folder|path)":\s*("(?:[^"\\\n]|\\.)*")|^(?:(?:cwd|git_root): *)?((?:/[^/*]|[A-Za-z]:\\)[^\r\n]*)`)

// Projects returns the folders in a file that lists projects: absolute paths
// that are keys, or that stand alone.
func Projects(text []byte) (folders []string) {
	for _, match := range listedFolder.FindAllSubmatch(text, -1) {
		folders = append(folders, unquote(bytes.Join(match[1:], nil)))
	}
	return folders
}
