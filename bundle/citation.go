package bundle

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/locard-dfir/locard/internal/safetext"
)

// Citation names a version of a file, or one record in it. As text it is one of
//
//	NAME
//	NAME:LINE
//	NAME:TABLE:ROW
//
// followed, if it means a certain version, by "@" and the start of that version's digest.
type Citation struct {
	// Name is a file's Name, a path that only one source has, or "sha256:" and the whole digest of its content.
	Name string
	// Line counts from 1. It is 0 if a row or the whole file is meant.
	Line       int
	Table, Row string
	// Version is the start of the content's digest, in hex. With none, the newest stored version is meant.
	Version string
}

// String returns the text that ParseCitation reads.
func (c Citation) String() string {
	text := c.Name
	if c.Table != "" {
		text += ":" + c.Table + ":" + c.Row
	} else if c.Line > 0 {
		text += ":" + strconv.Itoa(c.Line)
	}
	if c.Version != "" {
		text += "@" + c.Version
	}
	return text
}

var versionSuffix = regexp.MustCompile(`(?i)@(?:sha256:)?([0-9a-f]{4,64})$`)

// ParseCitation reads a citation, and returns it with the file's full Name and the version that it means.
// It needs the view because a file's name may itself hold ":" or "@": of the possible readings, it takes
// the longest name that the case has. A name may have its secrets masked, as reports print it.
func (v *View) ParseCitation(text string) (Citation, *File, error) {
	for _, citation := range readingsOf(text) {
		if len(v.named(citation.Name)) == 0 {
			continue
		}
		f, err := v.Cited(citation)
		if err != nil {
			return citation, nil, err
		}
		citation.Name = f.Name()
		return citation, f, nil
	}
	return Citation{}, nil, fmt.Errorf("the case has no file %s", text)
}

// readingsOf returns all that a citation's text may mean, with the longest name first.
func readingsOf(text string) []Citation {
	readings := placesIn(text, "")
	if match := versionSuffix.FindStringSubmatch(text); match != nil {
		place := strings.TrimSuffix(text, match[0])
		// "a:1@beef" is a line of a version before it is the row "1@beef" of a table.
		readings = append(readings[:1], placesIn(place, strings.ToLower(match[1]))...)
	}
	return readings
}

func placesIn(text, version string) []Citation {
	places := []Citation{{Name: text, Version: version}}
	rest, last, found := cutLast(text, ":")
	if !found {
		return places
	}
	if line, err := strconv.Atoi(last); err == nil && line > 0 {
		places = append(places, Citation{Name: rest, Line: line, Version: version})
	}
	// A table's name may hold colons too, so each one could be the end of the file's name.
	const mostColons = 8
	for name := rest; last != "" && len(places) < mostColons; {
		name, _, found = cutLast(name, ":")
		if !found {
			break
		}
		if table := rest[len(name)+1:]; table != "" {
			places = append(places, Citation{Name: name, Table: table, Row: last, Version: version})
		}
	}
	return places
}

func cutLast(text, separator string) (before, after string, found bool) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return text, "", false
	}
	return text[:i], text[i+len(separator):], true
}

// Cited returns the version of a file that a citation means. If the file never had stored content,
// it returns the newest record, whose content says why when it is read.
func (v *View) Cited(citation Citation) (*File, error) {
	files := v.named(citation.Name)
	version := strings.ToLower(strings.TrimPrefix(citation.Version, "sha256:"))
	if hex, isDigest := wholeDigest(citation.Name); isDigest {
		version = hex
	} else if len(files) > 1 {
		return nil, fmt.Errorf("several files are known as %s; name one in full, as in %s", citation.Name, safetext.Mask(files[0].Name()))
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("the case has no file %s", citation.Name)
	}
	if version == "" && files[0].LastStored() == nil {
		return files[0], nil
	}
	var found *File
	for _, newest := range files {
		for f := newest; f != nil; f = f.Earlier {
			switch {
			case f.Content != Stored || !strings.HasPrefix(f.Digest.Encoded(), version):
			case version == "":
				return f, nil
			case found == nil:
				found = f
			case found.Digest != f.Digest:
				return nil, fmt.Errorf("several versions of %s have a digest that starts with %s; give more of it", citation.Name, version)
			}
		}
	}
	if found == nil {
		return nil, fmt.Errorf("the case has no version of %s with the digest %s", citation.Name, version)
	}
	return found, nil
}

func wholeDigest(name string) (hex string, ok bool) {
	hex, ok = strings.CutPrefix(name, "sha256:")
	return strings.ToLower(hex), ok && len(hex) == 64
}

// named returns the files that a citation's Name may mean.
func (v *View) named(name string) (files []*File) {
	if _, isDigest := wholeDigest(name); isDigest {
		return v.sorted
	}
	if f := v.File(name); f != nil {
		return []*File{f}
	}
	for _, source := range v.Sources {
		if f := v.File(source.ID + "/" + name); f != nil {
			files = append(files, f)
		}
	}
	plainStart, _, isMasked := strings.Cut(name, "[REDACTED:")
	if files != nil || !isMasked {
		return files
	}
	for _, f := range v.sorted {
		if strings.HasPrefix(f.name, plainStart) && safetext.Mask(f.name) == name {
			files = append(files, f)
		}
	}
	return files
}
