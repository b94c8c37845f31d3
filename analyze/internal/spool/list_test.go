package spool

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func useTemporaryFolder(t *testing.T, folder string) {
	t.Setenv("TMPDIR", folder)
	t.Setenv("TMP", folder) // on Windows
}

func TestListGivesBackEveryItemInOrder(t *testing.T) {
	type item struct {
		number int64
		odd    bool
	}
	folder := t.TempDir()
	useTemporaryFolder(t, folder)
	for _, count := range []int{0, 1, heldItems - 1, heldItems, 3*heldItems + 7} {
		want := make([]item, count)
		for i := range want {
			want[i] = item{int64(i), i%2 == 1}
		}
		var list List[item]
		for some := range slices.Chunk(want, 1000) {
			if err := list.Add(some...); err != nil {
				t.Fatal(err)
			}
		}
		var got []item
		if list.Len() != count {
			t.Errorf("a list of %d has the length %d", count, list.Len())
		}
		if err := list.Drain(func(some []item) { got = append(got, some...) }); err != nil || !slices.Equal(got, want) {
			t.Errorf("of %d items, %d came back, or not as they were: %v", count, len(got), err)
		}
	}
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("the temporary folder holds %v: %v", left, err)
	}
}

func TestOnlyALongListNeedsTheTemporaryFolder(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	useTemporaryFolder(t, missing)
	var list List[uint64]
	if err := list.Add(make([]uint64, heldItems-1)...); err != nil {
		t.Errorf("a short list failed: %v", err)
	}
	if err := list.Add(0); err == nil || !strings.Contains(err.Error(), missing) {
		t.Errorf("a long list gave %v, which does not name the folder", err)
	}
}
