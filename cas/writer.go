package cas

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
)

const (
	layoutMarker = `{"imageLayoutVersion":"1.0.0"}`
	lockFile     = ".lock"
	// New blobs wait in the staging folder until a commit moves them.
	stagingFolder = ".staging"
	// The journal lists the blobs that a commit in progress may leave unnamed.
	// Only those are ever deleted: any other unnamed blob could be evidence.
	journalFile = stagingFolder + "/journal"
	lockWait    = time.Minute
)

// ErrBusy means that another process kept the layout locked.
var ErrBusy = errors.New("another process is writing to it")

// Writer changes a layout in a folder. A kill at any moment leaves either the
// old index.json or the new one, with every blob that it names.
type Writer struct {
	root *os.Root
	lock *flock.Flock

	mu     sync.Mutex
	staged map[digest.Digest]bool
	// undeleted holds the blobs of the journal that could not be deleted. The next journal lists them again.
	undeleted []digest.Digest
}

// Lock creates the folder if need be, and waits up to a minute to become its
// only writer. Call Recover next.
func Lock(ctx context.Context, folder string) (*Writer, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	w := &Writer{root: root, lock: flock.New(filepath.Join(folder, lockFile)), staged: map[digest.Digest]bool{}}
	if err := w.acquire(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", folder, err), root.Close())
	}
	return w, nil
}

func (w *Writer) acquire(ctx context.Context) error {
	if info, err := w.root.Lstat(lockFile); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", lockFile)
	}
	wait, cancel := context.WithTimeoutCause(ctx, lockWait, ErrBusy)
	defer cancel()
	_, err := w.lock.TryLockContext(wait, 25*time.Millisecond)
	if err != nil && wait.Err() != nil {
		return context.Cause(wait)
	}
	return err
}

// Recover clears what an interrupted writer left. named holds every blob that
// the present index.json leads to.
func (w *Writer) Recover(named map[digest.Digest]bool) error {
	journal, err := (&Store{&folder{root: w.root}}).ReadFile(journalFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", journalFile, err)
	}
	// What cannot be deleted now, as when another program on Windows has it open, harms nothing.
	w.undeleted = nil
	for _, line := range strings.Fields(string(journal)) {
		if d := digest.Digest(line); ValidDigest(d) && !named[d] {
			if err := w.root.Remove(blobName(d)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				w.undeleted = append(w.undeleted, d)
			}
		}
	}
	if _, err := w.root.Lstat(v1.ImageIndexFile); errors.Is(err, fs.ErrNotExist) {
		// The first commit never happened. Each removal fails harmlessly where there is nothing, or a folder is not empty.
		for _, name := range []string{v1.ImageLayoutFile, blobFolder, "blobs"} {
			_ = w.root.Remove(name)
		}
	}
	clear(w.staged)
	w.clearStaging()
	return nil
}

// clearStaging removes what it can. A leftover is reported by verification, and tried again by the next writer.
func (w *Writer) clearStaging() {
	if info, err := w.root.Lstat(stagingFolder); err == nil && info.IsDir() {
		entries, _ := fs.ReadDir(w.root.FS(), stagingFolder)
		for _, entry := range entries {
			if name := path.Join(stagingFolder, entry.Name()); name != journalFile || w.undeleted == nil {
				_ = w.root.Remove(name)
			}
		}
	}
	_ = w.root.Remove(stagingFolder)
}

// Close drops blobs that were not committed, and unlocks the folder.
func (w *Writer) Close() error {
	if _, missing := w.root.Lstat(journalFile); missing != nil {
		w.clearStaging()
	}
	return errors.Join(w.root.Close(), w.lock.Unlock())
}

// BlobWriter receives one new blob. End it with Finish or Discard.
type BlobWriter struct {
	owner    *Writer
	file     *os.File
	name     string
	digester digest.Digester
	size     int64
}

// Create starts a blob. It is safe for concurrent use.
func (w *Writer) Create() (*BlobWriter, error) {
	if err := w.root.MkdirAll(stagingFolder, 0o700); err != nil {
		return nil, err
	}
	name := path.Join(stagingFolder, rand.Text()+".tmp")
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &BlobWriter{owner: w, file: file, name: name, digester: digest.SHA256.Digester()}, nil
}

func (b *BlobWriter) Write(p []byte) (int, error) {
	n, err := b.file.Write(p)
	b.digester.Hash().Write(p[:n])
	b.size += int64(n)
	return n, err
}

// Discard drops the blob.
func (b *BlobWriter) Discard() {
	_ = b.file.Close()
	_ = b.owner.root.Remove(b.name) // the staging folder goes in any event
}

// Finish syncs the blob and stages it for the next commit.
func (b *BlobWriter) Finish(mediaType string) (v1.Descriptor, error) {
	blob := v1.Descriptor{MediaType: mediaType, Digest: b.digester.Digest(), Size: b.size}
	if err := errors.Join(b.file.Sync(), b.file.Close()); err != nil {
		return blob, err
	}
	b.owner.mu.Lock()
	defer b.owner.mu.Unlock()
	b.owner.staged[blob.Digest] = true
	return blob, b.owner.root.Rename(b.name, path.Join(stagingFolder, blob.Digest.Encoded()))
}

// Put stages a blob that is in memory.
func (w *Writer) Put(mediaType string, data []byte) (v1.Descriptor, error) {
	blob, err := w.Create()
	if err != nil {
		return v1.Descriptor{}, err
	}
	if _, err := blob.Write(data); err != nil {
		blob.Discard()
		return v1.Descriptor{}, err
	}
	return blob.Finish(mediaType)
}

// Adopt stages a blob of another layout, which the caller has checked and which
// is on disk. Where it can, it links to the file rather than copy it.
func (w *Writer) Adopt(from *Store, blob v1.Descriptor) error {
	content, err := from.Blob(blob)
	if err != nil {
		return err
	}
	if err := w.root.MkdirAll(stagingFolder, 0o700); err != nil {
		return err
	}
	if source, ok := from.files.(*folder); ok &&
		os.Link(filepath.Join(source.root.Name(), blobName(blob.Digest)), filepath.Join(w.root.Name(), stagingFolder, blob.Digest.Encoded())) == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.staged[blob.Digest] = true
		return nil
	}
	copied, err := w.Create()
	if err != nil {
		return err
	}
	if _, err := io.CopyBuffer(copied, content, make([]byte, 1<<20)); err != nil {
		copied.Discard()
		return err
	}
	got, err := copied.Finish(blob.MediaType)
	if err != nil {
		return err
	}
	return compareDigest(got.Digest, blob.Digest)
}

// Commit moves the staged blobs into place, replaces index.json, and deletes
// the blobs that were named before and are not named after.
func (w *Writer) Commit(index []byte, before, after map[digest.Digest]bool) error {
	var journal strings.Builder
	for d := range w.staged {
		fmt.Fprintln(&journal, d)
	}
	for _, d := range w.undeleted {
		fmt.Fprintln(&journal, d)
	}
	for d := range before {
		if !after[d] {
			fmt.Fprintln(&journal, d)
		}
	}
	if err := w.place(journal.String()); err != nil {
		return errors.Join(err, w.Recover(before))
	}
	if err := w.replace(v1.ImageIndexFile, index); err != nil {
		return errors.Join(err, w.Recover(before))
	}
	if err := w.syncFolder("."); err != nil {
		return err
	}
	_ = w.Recover(after) // the commit stands, and the next writer clears up again
	return nil
}

// place puts everything on disk that the new index.json will need.
func (w *Writer) place(journal string) error {
	if err := errors.Join(w.root.MkdirAll(stagingFolder, 0o700), w.root.MkdirAll(blobFolder, 0o700)); err != nil {
		return err
	}
	if err := w.replace(journalFile, []byte(journal)); err != nil {
		return err
	}
	for d := range w.staged {
		if err := w.root.Rename(path.Join(stagingFolder, d.Encoded()), blobName(d)); err != nil {
			return err
		}
	}
	if _, err := w.root.Lstat(v1.ImageLayoutFile); err != nil {
		if err := w.replace(v1.ImageLayoutFile, []byte(layoutMarker)); err != nil {
			return err
		}
		if err := errors.Join(w.syncFolder("blobs"), w.syncFolder(".")); err != nil {
			return err
		}
	}
	return w.syncFolder(blobFolder)
}

func (w *Writer) replace(name string, data []byte) error {
	temporary, err := w.Create()
	if err != nil {
		return err
	}
	_, err = temporary.Write(data)
	if err := errors.Join(err, temporary.file.Sync(), temporary.file.Close()); err != nil {
		return err
	}
	return w.root.Rename(temporary.name, name)
}

func (w *Writer) syncFolder(name string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be synced there; NTFS journals the rename
	}
	folder, err := w.root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// RemoveUnused removes a folder that Lock created and nothing was committed
// to, with the named files in it. It leaves one that another writer has locked
// or filled.
func RemoveUnused(folder string, files ...string) {
	lock := flock.New(filepath.Join(folder, lockFile))
	if locked, _ := lock.TryLock(); !locked {
		return
	}
	if _, err := os.Lstat(filepath.Join(folder, v1.ImageIndexFile)); err == nil {
		_ = lock.Unlock()
		return
	}
	for _, name := range append(files, lockFile) {
		_ = os.Remove(filepath.Join(folder, name)) // it may not be there
	}
	_ = lock.Unlock()
	_ = os.Remove(filepath.Join(folder, lockFile)) // Windows cannot remove it while it is held
	_ = os.Remove(folder)
}
