package cas

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	v1 "github.com/opencontainers/image-spec/specs-go/v1"
)

// archive is a layout in one tar file, read in place.
type archive struct {
	*os.File
	members map[string]*io.SectionReader
}

func openArchive(name string) (*archive, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	a := &archive{file, map[string]*io.SectionReader{}}
	if err := a.index(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), file.Close())
	}
	return a, nil
}

// index finds the members. It refuses an archive that two tar programs could
// unpack differently.
func (a *archive) index() error {
	size, err := a.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	whole := io.NewSectionReader(a.File, 0, size)
	reader := tar.NewReader(whole)
	for {
		header, err := reader.Next()
		offset, _ := whole.Seek(0, io.SeekCurrent)
		switch {
		case err != nil && len(a.members) == 0:
			return errors.New("not a tar file of a case")
		case err == io.EOF:
			return requireZeros(whole)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil // what was cut off shows as missing or short blobs
		case err != nil:
			return fmt.Errorf("%w: at byte %d: %w", ErrAltered, offset, err)
		}
		if err := a.add(header, io.NewSectionReader(a.File, offset, min(header.Size, size-offset))); err != nil {
			return fmt.Errorf("%w: tar member %q %w", ErrAltered, header.Name, err)
		}
	}
}

func (a *archive) add(header *tar.Header, data *io.SectionReader) error {
	name := path.Clean(header.Name)
	isSparse := slices.ContainsFunc(slices.Collect(maps.Keys(header.PAXRecords)), func(key string) bool {
		return strings.HasPrefix(key, "GNU.sparse.")
	})
	switch {
	case !fs.ValidPath(name) || slices.Contains(strings.Split(header.Name, "/"), ".."):
		return errors.New("leads out of the archive")
	case header.Typeflag == tar.TypeDir:
		return nil
	case header.Typeflag != tar.TypeReg || isSparse:
		return errors.New("is not a regular file")
	case a.members[strings.ToLower(name)] != nil:
		return errors.New("is repeated")
	}
	// Names are folded because many file systems fold them when the archive is unpacked.
	a.members[strings.ToLower(name)] = data
	return nil
}

func requireZeros(rest io.Reader) error {
	buffer := make([]byte, 32<<10)
	for {
		n, err := rest.Read(buffer)
		if slices.ContainsFunc(buffer[:n], func(b byte) bool { return b != 0 }) {
			return fmt.Errorf("%w: data follows the end of the archive", ErrAltered)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (a *archive) open(name string) (*io.SectionReader, error) {
	member := a.members[name]
	if member == nil {
		return nil, fs.ErrNotExist
	}
	return io.NewSectionReader(member, 0, member.Size()), nil
}

func (a *archive) names() ([]string, error) { return slices.Collect(maps.Keys(a.members)), nil }

// WriteArchive writes a layout as one tar file, with the given index.json and
// blobs. The bytes depend on nothing else.
func (s *Store) WriteArchive(ctx context.Context, w io.Writer, index []byte, blobs []v1.Descriptor) error {
	out := tar.NewWriter(w)
	add := func(name string, size int64, content io.Reader) error {
		header := &tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: time.Unix(0, 0)}
		if content == nil {
			header.Typeflag, header.Mode = tar.TypeDir, 0o700
		}
		if err := errors.Join(ctx.Err(), out.WriteHeader(header)); err != nil || content == nil {
			return err
		}
		_, err := io.CopyBuffer(out, content, make([]byte, min(size+1, 1<<20)))
		return err
	}
	if err := errors.Join(
		add(v1.ImageLayoutFile, int64(len(layoutMarker)), strings.NewReader(layoutMarker)),
		add(v1.ImageIndexFile, int64(len(index)), strings.NewReader(string(index))),
		add("blobs/", 0, nil), add(blobFolder+"/", 0, nil),
	); err != nil {
		return err
	}
	for _, want := range blobs {
		blob, err := s.Blob(want)
		if err != nil {
			return fmt.Errorf("blob %s: %w", want.Digest, err)
		}
		got := want.Digest.Algorithm().Digester()
		if err := add(blobName(want.Digest), want.Size, io.TeeReader(blob, got.Hash())); err != nil {
			return err
		}
		if err := compareDigest(got.Digest(), want.Digest); err != nil {
			return fmt.Errorf("blob %s: %w", want.Digest, err)
		}
	}
	return out.Close()
}
