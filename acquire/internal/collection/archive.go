// Package collection reads what a triage collector wrote: a zip or tar archive, without unpacking it, and
// the host's name and the files' true times from the metadata of Velociraptor, KAPE or UAC.
package collection

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
)

// Archive is an open zip or tar file.
type Archive struct {
	Top    hostfs.Dir
	Digest digest.Digest

	file  *os.File
	spool *spool
}

// unpackLimit is how much an archive of this size may unpack to.
func unpackLimit(size int64) int64 { return max(1<<30, 1000*size) }

var errBomb = errors.New("it unpacks to more than the limit, which is 1,000 times its size or 1 GiB")

// OpenArchive lists an archive, whose kind it tells from the first bytes. A compressed tar file can be
// read only from its start, so it is kept, compressed anew in blocks, in a temporary file in scratchFolder.
func OpenArchive(ctx context.Context, location, scratchFolder string) (_ *Archive, err error) {
	file, err := os.Open(location)
	if err != nil {
		return nil, err
	}
	a := &Archive{file: file}
	defer func() {
		if err != nil {
			a.Close()
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	head := make([]byte, 512)
	n, err := file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	t, sum := newTree(location, unpackLimit(info.Size())), digest.SHA256.Digester()
	stream := io.TeeReader(interruptible{ctx, file}, sum.Hash())
	head = head[:n]
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")):
		err = t.readZip(file, info.Size())
	case isTar(head):
		err = t.readTar(stream, file)
	case compressionOf(head) != nil:
		err = a.readCompressedTar(t, compressionOf(head), stream, unpackLimit(info.Size()), scratchFolder)
	default:
		return nil, errors.New("it is not a folder, or a zip, tar, tar.gz or tar.zst file")
	}
	if err == nil {
		_, err = io.Copy(io.Discard, stream)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the archive is cut short: copy it again")
	} else if err != nil {
		return nil, fmt.Errorf("the archive is refused: %w", err)
	}
	a.Top = t.top
	a.Digest = sum.Digest()
	return a, nil
}

// Close releases the archive, after which nothing in it can be read.
func (a *Archive) Close() {
	_ = a.file.Close() // it was only read
	if a.spool != nil {
		a.spool.file.Close()
	}
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
