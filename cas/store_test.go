package cas

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/locard-dfir/locard/internal/testenv"
)

func TestHostileArchivesAreRefused(t *testing.T) {
	for want, hostile := range map[string]tar.Header{
		`"index.json" is repeated`:          {Name: "index.json"},
		`"./INDEX.json" is repeated`:        {Name: "./INDEX.json"},
		`"../x" leads out`:                  {Name: "../x"},
		`"/etc/x" leads out`:                {Name: "/etc/x"},
		`"blobs/../index.json" leads out`:   {Name: "blobs/../index.json"},
		`"blobs" is not a regular file`:     {Name: "blobs", Typeflag: tar.TypeSymlink, Linkname: "/etc"},
		`"hard" is not a regular file`:      {Name: "hard", Typeflag: tar.TypeLink, Linkname: "index.json"},
		`"device" is not a regular file`:    {Name: "device", Typeflag: tar.TypeChar},
		"data follows the end of the archi": {Name: "harmless"},
	} {
		var archive bytes.Buffer
		out := tar.NewWriter(&archive)
		if err := errors.Join(out.WriteHeader(&tar.Header{Name: "index.json"}), out.WriteHeader(&hostile), out.Close()); err != nil {
			t.Fatal(err)
		}
		file := filepath.Join(t.TempDir(), "case.tar")
		if err := os.WriteFile(file, append(archive.Bytes(), "a second archive"...), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(file); !errors.Is(err, ErrAltered) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBlobsAreCheckedAndLinksNotFollowed(t *testing.T) {
	folder := t.TempDir()
	w := testenv.Must(Lock(t.Context(), folder))
	blob := testenv.Must(w.Put("", []byte("evidence")))
	if err := errors.Join(w.Commit([]byte("{}"), nil, map[digest.Digest]bool{blob.Digest: true}), w.Close()); err != nil {
		t.Fatal(err)
	}
	store := testenv.Must(Open(folder))
	defer store.Close()
	if data, err := store.Read(blob); string(data) != "evidence" || err != nil {
		t.Fatalf("read %q, %v", data, err)
	}
	if _, err := store.Read(v1.Descriptor{Digest: "sha256:../../index.json", Size: 2}); !errors.Is(err, ErrAltered) {
		t.Errorf("a digest that is a path gave %v", err)
	}
	file := filepath.Join(folder, blobName(blob.Digest))
	if err := os.WriteFile(file, []byte("Evidence"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := store.Check(t.Context(), blob); !errors.Is(err, ErrAltered) {
		t.Errorf("a changed blob gave %v", err)
	}
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	if err := store.Check(t.Context(), blob); !errors.Is(err, ErrMissing) {
		t.Errorf("a removed blob gave %v", err)
	}
	testenv.Symlink(t, os.DevNull, file)
	if _, err := store.Read(blob); !errors.Is(err, ErrAltered) {
		t.Errorf("a link gave %v", err)
	}
}

func TestRecoveryRemovesOnlyWhatAWriterLeft(t *testing.T) {
	folder := t.TempDir()
	w := testenv.Must(Lock(t.Context(), folder))
	kept, stranger := testenv.Must(w.Put("", []byte("named"))), testenv.Must(w.Put("", []byte("unnamed, and not ours to delete")))
	if err := w.Commit([]byte("{}"), nil, map[digest.Digest]bool{kept.Digest: true, stranger.Digest: true}); err != nil {
		t.Fatal(err)
	}
	// A writer is killed after it has moved its blobs, and before it replaces index.json.
	orphan := testenv.Must(w.Put("", []byte("orphan")))
	testenv.Must(w.Put("", []byte("named")))
	if err := errors.Join(w.place(orphan.Digest.String()+"\n"+kept.Digest.String()), w.Close()); err != nil {
		t.Fatal(err)
	}
	w = testenv.Must(Lock(t.Context(), folder))
	if err := errors.Join(w.Recover(map[digest.Digest]bool{kept.Digest: true}), w.Close()); err != nil {
		t.Fatal(err)
	}
	store := testenv.Must(Open(folder))
	defer store.Close()
	blobs, others, err := store.Contents()
	want := []digest.Digest{kept.Digest, stranger.Digest}
	if slices.Sort(want); err != nil || !slices.Equal(blobs, want) || others != nil {
		t.Errorf("the folder holds %v and %v (%v), want %v", blobs, others, err, want)
	}
}

func TestOneWriterAtATime(t *testing.T) {
	folder := t.TempDir()
	first := testenv.Must(Lock(t.Context(), folder))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := Lock(ctx, folder); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second writer got %v", err)
	}
	if err := errors.Join(first.Close(), testenv.Must(Lock(t.Context(), folder)).Close()); err != nil {
		t.Error(err)
	}
}
