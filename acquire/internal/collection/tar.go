package collection

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const tarBlock = 512

func isTar(head []byte) bool {
	if len(head) < tarBlock {
		return false
	}
	_, err := tar.NewReader(bytes.NewReader(head)).Next()
	// A long name takes further blocks, which head lacks.
	return err == nil || errors.Is(err, tar.ErrInsecurePath) || bytes.HasPrefix(head[257:], []byte("ustar"))
}

type decompressor func(io.Reader) (io.ReadCloser, error)

// compressionOf returns nil if the bytes start neither a gzip nor a zstd stream.
func compressionOf(head []byte) decompressor {
	isSkippableFrame := len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")), isSkippableFrame:
		return func(r io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(r, zstd.WithDecoderMaxWindow(128<<20), zstd.WithDecoderConcurrency(1))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		}
	}
	return nil
}

func (a *Archive) readCompressedTar(t *tree, decompress decompressor, compressed io.Reader, limit int64, scratchFolder string) error {
	unpacked, err := decompress(bufio.NewReaderSize(compressed, 256<<10))
	if err != nil {
		return err
	}
	defer unpacked.Close()
	if a.spool, err = newSpool(scratchFolder, limit); err != nil {
		return err
	}
	if err := t.readTar(io.TeeReader(unpacked, a.spool), a.spool); err != nil {
		return err
	}
	return a.spool.flush()
}

// countingReader knows how far a tar stream has been read.
type countingReader struct {
	io.Reader
	count int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count += int64(n)
	return n, err
}

// readTar lists a tar stream to its end. Members are later read from content, which holds the same bytes.
func (t *tree) readTar(stream io.Reader, content io.ReaderAt) error {
	counted := &countingReader{Reader: bufio.NewReaderSize(stream, 256<<10)}
	archive := tar.NewReader(counted)
	var membersEnd int64
	for {
		header, err := archive.Next()
		switch {
		case err == io.EOF && counted.count < membersEnd+tarBlock: // a whole archive ends with blocks of zeros
			return io.ErrUnexpectedEOF
		case err == io.EOF:
			return requireZeros(counted)
		case errors.Is(err, tar.ErrHeader) && membersEnd == 0:
			return errors.New("what it holds is not a tar file")
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // add judges the names
			return err
		}
		n := t.tarNode(header, content, counted.count)
		membersEnd = counted.count
		if header.Typeflag == tar.TypeReg && n.failure == nil {
			membersEnd += (header.Size + tarBlock - 1) / tarBlock * tarBlock
		}
		if header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := t.add(header.Name, n); err != nil {
			return err
		}
	}
}

// requireZeros reads what follows the archive's end, where members could hide from one reader and not from another.
func requireZeros(rest io.Reader) error {
	buffer := make([]byte, 64<<10)
	for {
		n, err := rest.Read(buffer)
		switch {
		case bytes.Count(buffer[:n], []byte{0}) != n:
			return errors.New("it has data after its end")
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		}
	}
}

func (t *tree) tarNode(header *tar.Header, content io.ReaderAt, offset int64) *node {
	n := &node{mode: header.FileInfo().Mode(), size: header.Size, modified: header.ModTime}
	n.details.Owner = fmt.Sprintf("%d:%d", header.Uid, header.Gid)
	n.details.Changed = header.ChangeTime
	switch {
	case isSparse(header):
		n.failure = errors.New("it is a sparse member of the archive, which is not read")
	case header.Typeflag == tar.TypeSymlink:
		n.target = header.Linkname
	case header.Typeflag == tar.TypeLink:
		n.failure = errors.New("it is a hard link to a file that the archive lacks")
		if first := t.top.find(header.Linkname); first != nil && !first.IsDir() {
			n.mode, n.target, n.size, n.content, n.failure = first.mode, first.target, first.size, first.content, first.failure
		}
	case n.mode.IsRegular():
		section := io.NewSectionReader(content, offset, header.Size)
		n.content = func() (io.ReaderAt, io.Closer, error) { return section, io.NopCloser(nil), nil }
	}
	return n
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}
