package collection

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	encryptedFlag = 1
	madeOnUnix    = 3
	// A zip file that has no time for a member gives the first that it can express.
	firstZipYear = 1980
)

func (t *tree) readZip(file io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(file, size)
	if errors.Is(err, zip.ErrFormat) {
		return errors.New("its list of members, which ends a zip file, is missing or damaged. It may be cut short")
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // add judges the names
		return err
	}
	for _, member := range archive.File {
		if member.Flags&encryptedFlag != 0 {
			return errors.New("it is encrypted. Unpack it with its password or key, and name what comes out")
		}
		if member.UncompressedSize64 > uint64(t.room) {
			return errBomb
		}
		name, n, err := zipNode(member)
		if err == nil {
			err = t.add(name, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func zipNode(member *zip.File) (name string, n *node, err error) {
	name = member.Name
	if member.CreatorVersion>>8 != madeOnUnix {
		name = strings.ReplaceAll(name, `\`, "/")
		if !utf8.ValidString(name) {
			name, _ = charmap.CodePage437.NewDecoder().String(name) // every byte has a meaning there
		}
	}
	n = &node{mode: member.Mode(), size: int64(member.UncompressedSize64)}
	n.details.LacksMode = member.CreatorVersion>>8 != madeOnUnix
	if member.Modified.Year() > firstZipYear {
		n.modified = member.Modified
	}
	switch {
	case strings.HasSuffix(name, "/"):
		n.mode |= fs.ModeDir
	case n.mode&fs.ModeSymlink != 0:
		reader := &zipMember{file: member}
		defer reader.Close()
		target, err := io.ReadAll(io.NewSectionReader(reader, 0, min(n.size, maxName)))
		if err != nil {
			return "", nil, fmt.Errorf("the link %.200q: %w", name, err)
		}
		n.target = string(target)
	case n.mode.IsRegular():
		n.content = func() (io.ReaderAt, io.Closer, error) {
			reader := &zipMember{file: member}
			return reader, reader, nil
		}
	}
	return name, n, nil
}

// zipMember reads a compressed member at any offset, by starting again whenever it must go back.
// Acquisition goes back only to the start, and a few times at most.
type zipMember struct {
	file   *zip.File
	stream io.ReadCloser
	at     int64
}

func (m *zipMember) ReadAt(p []byte, offset int64) (n int, err error) {
	size := int64(m.file.UncompressedSize64)
	if offset >= size {
		return 0, io.EOF
	}
	if m.stream == nil || offset < m.at {
		_ = m.Close() // it was only read
		if m.stream, err = m.file.Open(); err != nil {
			return 0, damagedMember(err)
		}
		m.at = 0
	}
	skipped, err := io.CopyN(io.Discard, m.stream, offset-m.at)
	if err == nil {
		n, err = io.ReadFull(m.stream, p[:min(int64(len(p)), size-offset)])
	}
	m.at += skipped + int64(n)
	if err == nil && m.at == size { // the checksum is compared when the end is met
		_, err = io.Copy(io.Discard, m.stream)
	}
	if err != nil {
		return n, damagedMember(err)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// damagedMember does not wrap, since an early end of the stream must not pass for the end of the file.
func damagedMember(cause error) error {
	return errors.New("its copy in the archive cannot be unpacked: " + cause.Error())
}

func (m *zipMember) Close() error {
	if m.stream == nil {
		return nil
	}
	return m.stream.Close()
}
