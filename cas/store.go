// Package cas keeps blobs by digest in an OCI image layout, which is a folder
// or one tar file of that folder, and reads and writes packs.
//
// A layout may come from a compromised host. Nothing here follows a link,
// opens a device or believes a size.
package cas

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
)

// MaxDocument is the size limit of a manifest, receipt, index or proof.
const MaxDocument = 4 << 20

const blobFolder = "blobs/sha256"

// The ways in which a named blob fails.
var (
	ErrMissing = errors.New("missing")
	ErrAltered = errors.New("altered")
)

// container is the folder or tar file that holds a layout.
type container interface {
	// open returns a regular file by its slash-separated name.
	open(name string) (*io.SectionReader, error)
	// names lists everything but folders.
	names() ([]string, error)
	Close() error
}

// Store reads a layout. It never writes, and is safe for concurrent use.
type Store struct{ files container }

// Open opens the layout in a folder or a tar file.
func Open(path string) (*Store, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	var files container
	switch {
	case info.IsDir():
		files, err = openFolder(path)
	case info.Mode().IsRegular():
		files, err = openArchive(path)
	default:
		err = fmt.Errorf("%s is neither a folder nor a regular file", path)
	}
	if err != nil {
		return nil, err
	}
	return &Store{files}, nil
}

// Close releases the layout. Its blobs can no longer be read.
func (s *Store) Close() error { return s.files.Close() }

// ReadFile returns index.json or oci-layout.
func (s *Store) ReadFile(name string) ([]byte, error) {
	file, err := s.files.open(name)
	if err != nil {
		return nil, err
	}
	return readDocument(file)
}

// Blob returns a blob of the stated size. Its digest is not checked.
func (s *Store) Blob(want v1.Descriptor) (*io.SectionReader, error) {
	if !ValidDigest(want.Digest) {
		return nil, fmt.Errorf("%w: %.80q is not a SHA-256 digest", ErrAltered, want.Digest)
	}
	blob, err := s.files.open(blobName(want.Digest))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrMissing
	case err != nil:
		return nil, err
	case blob.Size() != want.Size:
		return blob, fmt.Errorf("%w: it has %d bytes, not %d", ErrAltered, blob.Size(), want.Size)
	}
	return blob, nil
}

// Read returns a blob of at most MaxDocument bytes, after checking its digest.
func (s *Store) Read(want v1.Descriptor) ([]byte, error) {
	blob, err := s.Blob(want)
	if err != nil {
		return nil, err
	}
	data, err := readDocument(blob)
	if err != nil {
		return nil, err
	}
	return data, compareDigest(digest.FromBytes(data), want.Digest)
}

// Check reads a blob of any size and compares it with its digest.
func (s *Store) Check(ctx context.Context, want v1.Descriptor) error {
	blob, err := s.Blob(want)
	if err != nil {
		return err
	}
	got, err := Sum(ctx, blob)
	if err != nil {
		return err
	}
	return compareDigest(got, want.Digest)
}

// Sum returns the digest of all that r holds.
func Sum(ctx context.Context, r *io.SectionReader) (digest.Digest, error) {
	sum := sha256.New()
	buffer := make([]byte, min(r.Size(), 256<<10))
	for offset := int64(0); offset < r.Size(); offset += int64(len(buffer)) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		part := buffer[:min(int64(len(buffer)), r.Size()-offset)]
		if n, err := r.ReadAt(part, offset); n < len(part) {
			return "", err
		}
		sum.Write(part)
	}
	return digest.NewDigest(digest.SHA256, sum), nil
}

// Contents lists the layout's blobs, and the files that are no part of a layout.
func (s *Store) Contents() (blobs []digest.Digest, others []string, err error) {
	names, err := s.files.names()
	slices.Sort(names)
	for _, name := range names {
		hex, inBlobs := strings.CutPrefix(name, blobFolder+"/")
		if d := digest.NewDigestFromEncoded(digest.SHA256, hex); inBlobs && ValidDigest(d) {
			blobs = append(blobs, d)
		} else if name != v1.ImageIndexFile && name != v1.ImageLayoutFile && name != lockFile {
			others = append(others, name)
		}
	}
	return blobs, others, err
}

// ValidDigest reports whether d is a well-formed SHA-256 digest.
func ValidDigest(d digest.Digest) bool {
	hex, ok := strings.CutPrefix(string(d), "sha256:")
	return ok && len(hex) == 2*sha256.Size &&
		!strings.ContainsFunc(hex, func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'f') })
}

func blobName(d digest.Digest) string { return blobFolder + "/" + d.Encoded() }

func compareDigest(got, want digest.Digest) error {
	if got != want {
		return fmt.Errorf("%w: its bytes have the digest %s", ErrAltered, got)
	}
	return nil
}

func readDocument(file *io.SectionReader) ([]byte, error) {
	if file.Size() > MaxDocument {
		return nil, fmt.Errorf("%w: its %d bytes pass the limit of 4 MiB", ErrAltered, file.Size())
	}
	data := make([]byte, file.Size())
	_, err := io.ReadFull(file, data)
	return data, err
}
