package bundle

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/locard-dfir/locard/internal/testenv"
)

func TestCheckAfterUnpacksOnlyLaterEvents(t *testing.T) {
	path := newCasePath(t)
	h := host{"log": noise(1, 100_000), "other": noise(2, 50_000)}
	first := h.acquire(t, path, AcquisitionOptions{})
	h["log"] += "more"
	h.acquire(t, path, AcquisitionOptions{})
	checkAfter := func(passed Span) (unpacked int64) {
		t.Helper()
		c := testenv.Must(Open(path))
		defer c.Close()
		checked := testenv.Must(c.CheckAfter(t.Context(), passed, func(bytes int64) { unpacked += bytes }))
		if whole, want := openChecked(t, path); !reflect.DeepEqual(checked, want) || !reflect.DeepEqual(c.Faults(), whole.Faults()) {
			t.Errorf("after %v it finds %+v and %v, and a whole check %+v and %v", passed, checked, c.Faults(), want, whole.Faults())
		}
		return unpacked
	}
	for passed, want := range map[Span]int64{
		{1, first.Digest}: 4, {2, first.Digest}: 150_004, {1, "sha256:other"}: 150_004, {}: 150_004,
	} {
		if got := checkAfter(passed); got != want {
			t.Errorf("after %v it unpacked %d bytes, want %d", passed, got, want)
		}
	}

	for _, layer := range first.Receipt.Layers {
		blob := filepath.Join(path, "blobs/sha256", layer.Digest.Encoded())
		good := testenv.Must(os.ReadFile(blob))
		testenv.Check(t, os.WriteFile(blob, append([]byte{^good[0]}, good[1:]...), 0o600))
		checkAfter(Span{1, first.Digest})
		c := testenv.Must(Open(path))
		testenv.Check(t, c.CheckBlobs(t.Context()))
		if faults := c.Faults(); len(faults) != 1 || faults[0].Blob != layer.Digest {
			t.Errorf("with its %s changed, hashing finds %v", layer.MediaType, faults)
		}
		testenv.Check(t, c.Close())
		testenv.Check(t, os.WriteFile(blob, good, 0o600))
	}
}
