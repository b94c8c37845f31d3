package model

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxText is the size of the largest file that is read whole.
const MaxText = 256 << 20

// ErrLimit is wrapped by the error for any input that passes one of the limits of analysis.
var ErrLimit = errors.New("over the limit")

// Bytes returns the file's content as it is stored.
func (f *File) Bytes() ([]byte, error) {
	if f.Size > MaxText {
		return nil, fmt.Errorf("%w of %d MiB for a file that is read whole", ErrLimit, MaxText>>20)
	}
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	content := make([]byte, f.Size)
	_, err = io.ReadFull(r, content)
	return content, err
}

// Text returns the file's content as UTF-8, decoded as its byte-order mark says.
func (f *File) Text() (string, error) {
	content, err := f.Bytes()
	if err != nil {
		return "", err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(content), err
}

// CiteAt cites the line that holds text[index], where text is what Text returned.
// A negative index cites the whole file.
func (f *File) CiteAt(text string, index int) Citation {
	if index < 0 {
		return f.Cite()
	}
	return f.CiteTextLine(text, 1+strings.Count(text[:index], "\n"), strings.LastIndexByte(text[:index], '\n')+1)
}

// CiteTextLine is CiteAt for a caller that knows the line's number, and its start in text.
func (f *File) CiteTextLine(text string, line, start int) Citation {
	if mark := f.Size - int64(len(text)); f.Table == "" && (mark == 0 || mark == int64(len("\uFEFF"))) {
		if line == 1 {
			mark = 0
		}
		return f.CiteLine(line, mark+int64(start))
	}
	// The stored bytes are UTF-16 or a database, so no offset in text is one of theirs.
	return f.Cite()
}
