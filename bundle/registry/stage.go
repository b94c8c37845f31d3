package registry

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/cas"
	"github.com/locard-dfir/locard/internal/wholefile"
)

// stage is the hidden folder in which a pull builds the registry's case, out of
// links to the blobs that the local copy has and downloads of the rest.
type stage struct {
	*repository
	meter
	path string
	lock *cas.Writer
	// held maps each blob of the local copy to its file.
	held map[digest.Digest]string
	// refused is set once what arrived is known to be of no use to a later pull.
	refused bool
	// sealed is set if no identity opened some of the content.
	sealed bool
}

// stagedBlob is a blob with the volume's folder that it belongs in.
type stagedBlob struct {
	v1.Descriptor
	folder string
}

func blobFile(folder string, d digest.Digest) string {
	return filepath.Join(folder, v1.ImageBlobsDir, "sha256", d.Encoded())
}

func (b stagedBlob) file() string { return blobFile(b.folder, b.Digest) }

func openStage(ctx context.Context, r *repository, folder string, progress func(done, total int64)) (*stage, error) {
	path := filepath.Join(filepath.Dir(folder), "."+filepath.Base(folder)+".pull")
	lock, err := cas.Lock(ctx, path)
	return &stage{repository: r, meter: meter{report: progress}, path: path, lock: lock, held: map[digest.Digest]string{}}, err
}

// close removes the stage, unless it holds blobs from which a later pull can resume.
func (s *stage) close(done bool) error {
	err := s.lock.Close()
	if done || s.refused || s.isEmpty() {
		_ = os.RemoveAll(s.path) // the pull stands, and the next one clears what is left
	}
	return err
}

func (s *stage) isEmpty() bool {
	entries, _ := os.ReadDir(s.path)
	return !slices.ContainsFunc(entries, fs.DirEntry.IsDir)
}

func (s *stage) folder(v *volume) string {
	return bundle.VolumeName(filepath.Join(s.path, "case"), v.number)
}

// assemble returns the registry's case, whole and checked. Receipts and signatures
// come first, so that no large blob is fetched on an unsigned word.
func (s *stage) assemble(ctx context.Context, volumes []*volume, local *bundle.Case, identities []age.Identity) (*bundle.Case, error) {
	for _, volume := range local.Volumes {
		for _, blob := range volume.Blobs() {
			s.held[blob.Digest] = blobFile(volume.Path, blob.Digest)
		}
	}
	// An earlier pull may have left volumes that the registry no longer has.
	pointers, _ := fs.Glob(os.DirFS(s.path), "*/"+v1.ImageIndexFile)
	for _, pointer := range pointers {
		if err := os.Remove(filepath.Join(s.path, pointer)); err != nil {
			return nil, err
		}
	}
	var layers []stagedBlob
	for _, v := range volumes {
		more, err := s.fetchDocuments(ctx, v)
		if err != nil {
			return nil, err
		}
		layers = append(layers, more...)
	}
	if err := s.checkSignatures(s.folder(volumes[0]), layers); err != nil {
		return nil, err
	}
	s.done = 0
	for _, layer := range layers {
		if s.held[layer.Digest] == "" {
			s.total += layer.Size
		}
	}
	if err := inParallel(ctx, layers, s.fetch); err != nil {
		return nil, err
	}
	return s.check(ctx, s.folder(volumes[0]), identities)
}

// fetchDocuments stages all of a volume but its events' layers, which it returns.
func (s *stage) fetchDocuments(ctx context.Context, v *volume) (layers []stagedBlob, err error) {
	folder := s.folder(v)
	if err := os.MkdirAll(filepath.Dir(blobFile(folder, layout.EmptyConfig.Digest)), 0o700); err != nil {
		return nil, err
	}
	if err := layout.CheckProofLimits(v.proofs); err != nil {
		return nil, damaged("%v", err)
	}
	entries := distinct(folder, slices.Concat(v.events, v.anchors))
	if err := inParallel(ctx, entries, s.fetchManifest); err != nil {
		return nil, err
	}
	var documents, content []v1.Descriptor
	for i, entry := range entries {
		data, err := os.ReadFile(entry.file())
		if err != nil {
			return nil, err
		}
		manifest, err := parseManifest(data)
		if err != nil {
			return nil, err
		}
		blobs := blobsOf(manifest)
		small := len(blobs)
		if i < len(v.events) {
			small = min(small, 2) // the receipt and its signature
		}
		documents = append(documents, blobs[:small]...)
		content = append(content, blobs[small:]...)
	}
	if i := slices.IndexFunc(documents, func(d v1.Descriptor) bool { return d.Size > cas.MaxDocument }); i >= 0 {
		return nil, damaged("the receipt, signature or proof %s passes the limit of 4 MiB", documents[i].Digest)
	}
	if err := inParallel(ctx, distinct(folder, documents), s.fetch); err != nil {
		return nil, err
	}
	index := layout.Describe(v1.MediaTypeImageIndex, v.index)
	return distinct(folder, content), errors.Join(
		save(blobFile(folder, index.Digest), bytes.NewReader(v.index)),
		save(filepath.Join(folder, v1.ImageLayoutFile), bytes.NewReader([]byte(`{"imageLayoutVersion":"1.0.0"}`))),
		save(filepath.Join(folder, v1.ImageIndexFile), bytes.NewReader(layout.Pointer(index))))
}

func distinct(folder string, blobs []v1.Descriptor) (staged []stagedBlob) {
	seen := map[digest.Digest]bool{}
	for _, blob := range blobs {
		if !seen[blob.Digest] {
			seen[blob.Digest] = true
			staged = append(staged, stagedBlob{blob, folder})
		}
	}
	return staged
}

// checkSignatures allows only the faults that come of layers not having arrived yet.
func (s *stage) checkSignatures(first string, layers []stagedBlob) error {
	c, err := bundle.Open(first)
	if err != nil {
		return err
	}
	defer c.Close()
	awaited := map[digest.Digest]bool{}
	for _, layer := range layers {
		awaited[layer.Digest] = true
	}
	if faults := slices.DeleteFunc(c.Faults(), func(f bundle.Fault) bool { return awaited[f.Blob] }); len(faults) > 0 {
		s.refused = true
		return faultError("the case in the registry", faults)
	}
	for _, event := range c.Events {
		if event.Unknown != nil {
			s.refused = true
			return event.Unknown
		}
	}
	return nil
}

func (s *stage) check(ctx context.Context, first string, identities []age.Identity) (*bundle.Case, error) {
	c, err := bundle.Open(first, identities...)
	if err != nil {
		return nil, err
	}
	checked, err := c.Check(ctx, nil)
	s.sealed = len(checked.Sealed) > 0
	if err == nil && len(c.Faults()) > 0 {
		what := "the case in the registry"
		s.refused = true
		if s.held[c.Faults()[0].Blob] != "" {
			what = "the local copy"
		}
		err = faultError(what, c.Faults())
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// reuse stages a blob without the network, if the local copy has it or an earlier pull fetched it.
func (s *stage) reuse(blob stagedBlob) bool {
	if held := s.held[blob.Digest]; held != "" {
		_ = os.Remove(blob.file()) // there is seldom one
		if os.Link(held, blob.file()) == nil {
			return true
		}
		// Some file systems have no links.
		original, err := os.Open(held)
		if err != nil {
			return false
		}
		defer original.Close()
		return save(blob.file(), original) == nil
	}
	earlier, err := os.Open(blob.file())
	if err != nil {
		return false
	}
	defer earlier.Close()
	if got, err := digest.FromReader(earlier); err != nil || got != blob.Digest {
		return false
	}
	s.advance(blob.Size)
	return true
}

func (s *stage) fetchManifest(ctx context.Context, entry stagedBlob) error {
	if s.reuse(entry) {
		return nil
	}
	data, _, err := s.manifest(ctx, entry.Descriptor)
	if err != nil {
		return err
	}
	return save(entry.file(), bytes.NewReader(data))
}

func (s *stage) fetch(ctx context.Context, blob stagedBlob) error {
	if s.reuse(blob) {
		return nil
	}
	progress := &gauge{meter: &s.meter}
	err := s.Fetch(ctx, blob.Descriptor, func(body io.Reader) error {
		progress.set(0)
		return save(blob.file(), io.TeeReader(body, progress))
	})
	if err != nil {
		return namedButBad(blob.Descriptor, err)
	}
	s.moved(blob.Size)
	return nil
}

// save never writes into an existing file, which may be a link to one of the local copy's.
func save(path string, content io.Reader) error {
	return wholefile.Write(path, 0o600, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}
