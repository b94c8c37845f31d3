package bundle

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle/internal/content"
	"github.com/locard-dfir/locard/internal/testenv"
)

// forge signs an acquisition with any inventory and pack members, as a compromised host could.
func forge(t testing.TB, path, inventory string, members ...string) {
	t.Helper()
	a := testenv.Must(BeginAcquisition(t.Context(), path, AcquisitionOptions{}))
	defer a.Close()
	for _, member := range members {
		_, _, err := a.packer.Add([]byte(member))
		testenv.Check(t, err)
		a.counts.BytesStored += int64(len(member))
	}
	lines := lineBatch{text: []byte(inventory)}
	lines.decode()
	for _, line := range lines.lines {
		a.counts.addRecord(line.File)
	}
	testenv.Must(a.inventory.Write([]byte(inventory)))
	testenv.Must(a.Commit(Receipt{}, nil, testSources, testRoots))
}

func record(path, data, extents string) string {
	return fmt.Sprintf(`{"source":"dev","path":%q,"type":"file","change":"new","content":"stored","size":%d,"digest":%q,"extents":[%s]}`+"\n",
		path, len(data), digest.FromString(data), extents)
}

func earlier(data string, size int) string {
	return fmt.Sprintf(`{"earlier":%q,"offset":0,"size":%d}`, digest.FromString(data), size)
}

func TestSignedLiesAreRefused(t *testing.T) {
	const first, second = `{"pack":0,"offset":512,"size":3}`, `{"pack":0,"offset":1536,"size":3}`
	block := noise(1, content.BlockSize)
	base := record("base", block, fmt.Sprintf(`{"pack":0,"offset":512,"size":%d}`, len(block)))
	for name, c := range map[string]struct {
		inventory string
		members   []string
		want      string
	}{
		"climbs":          {record("../../etc/cron.d/x", "abc", first), []string{"abc"}, "not a plain relative path"},
		"climbs, escaped": {record("%2E%2E/x", "abc", first), []string{"abc"}, "not a plain relative path"},
		"climbs, Windows": {record(`..\x`, "abc", first), []string{"abc"}, "not a plain relative path"},
		"absolute":        {record("/etc/x", "abc", first), []string{"abc"}, "not a plain relative path"},
		"NUL":             {record("a%00b", "abc", first), []string{"abc"}, "not a plain relative path"},
		"path twice":      {record("a", "abc", first) + record("a", "def", second), []string{"abc", "def"}, "recorded twice"},
		"key twice":       {strings.Replace(record("a", "abc", first), `"size"`, `"path":"b","size"`, 1), []string{"abc"}, "duplicate"},
		"key's case":      {strings.Replace(record("a", "abc", first), `"size"`, `"Path":"b","size"`, 1), []string{"abc"}, "unknown object member"},
		"false digest":    {record("a", "xyz", first), []string{"abc"}, "its bytes have the digest"},
		"false size":      {strings.Replace(record("a", "abc", first), `"size":3,"d`, `"size":9000000000000000000,"d`, 1), []string{"abc"}, "do not add up"},
		"negative size":   {record("a", "abc", `{"pack":0,"offset":512,"size":-3}`), []string{"abc"}, "do not add up"},
		"no such pack":    {record("a", "abc", `{"pack":4,"offset":512,"size":3}`), []string{"abc"}, "names no pack"},
		"past the pack":   {record("a", "abc", `{"pack":0,"offset":9223372036854775807,"size":3}`), []string{"abc"}, "a pack is refused"},
		"overlap":         {record("a", "abcabc", first+","+first), []string{"abc"}, "a pack is refused"},
		"part of member":  {record("a", "bc", `{"pack":0,"offset":513,"size":2}`), []string{"abc"}, "a pack is refused"},
		"hidden member":   {record("a", "abc", first), []string{"abc", "def"}, "no record names"},
		"loop":            {record("a", "abc", earlier("abc", 3)), nil, "no readable record gives"},
		"no content":      {record("a", "abc", ""), nil, "no readable record gives"},
		"doubling":        {base + record("b", block+block, earlier(block, len(block))+","+earlier(block, len(block))), []string{block}, "in their own place"},
		"slivers":         {base + record("b", block[:1], earlier(block, 1)), []string{block}, "whole blocks"},
		"base twice":      {base + record("b", block, earlier(block, len(block))) + record("c", block, earlier(block, len(block))), []string{block}, "has built on"},
		"withheld digest": {strings.Replace(record("a", "abc", ""), "stored", "withheld", 1), nil, "has no digest"},
		"endless line":    {strings.Repeat(" ", maxInventoryLine+1), nil, "limit of 16 MiB"},
		"deep nesting":    {`{"examined":` + strings.Repeat("[", 1<<20), nil, "line 1"},
	} {
		path := newCasePath(t)
		forge(t, path, c.inventory, c.members...)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		opened, _ := openChecked(t, path)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 128<<20 {
			t.Errorf("%s: checking allocated %d MB", name, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
		if faults := fmt.Sprint(opened.Faults()); !strings.Contains(faults, c.want) {
			t.Errorf("%s: the faults are %.400s, want %q", name, faults, c.want)
		}
	}
}

func TestLiesAreFoundInEveryPackOfALargeAcquisition(t *testing.T) {
	// Fifteen such members fill a pack.
	const size, perPack = 4 << 20, 15
	members, honest := make([]string, perPack+3), make([]string, perPack+3)
	place := func(i int) string {
		return fmt.Sprintf(`{"pack":%d,"offset":%d,"size":%d}`, i/perPack, 512+i%perPack*(size+512), size)
	}
	for i := range members {
		members[i] = strings.Repeat(string(rune('a'+i)), size)
		honest[i] = record(strconv.Itoa(i), members[i], place(i))
	}
	last := len(members) - 1
	for name, c := range map[string]struct {
		records []string
		want    string
	}{
		"honest":              {honest, ""},
		"false digest first":  {slices.Concat([]string{record("x", members[1], place(0))}, honest[1:]), "its bytes have the digest"},
		"false digest last":   {slices.Concat(honest[:last], []string{record("x", members[1], place(last))}), "its bytes have the digest"},
		"hidden in the first": {slices.Concat(honest[:perPack-1], honest[perPack:]), "no record names"},
		"hidden in the last":  {honest[:last], "no record names"},
		"the last one first":  {slices.Concat(honest[last:], honest[:last]), "a pack is refused"},
	} {
		path := newCasePath(t)
		forge(t, path, strings.Join(c.records, ""), members...)
		opened, checked := openChecked(t, path)
		if faults := opened.Faults(); !strings.Contains(fmt.Sprint(faults), c.want) || c.want == "" && (len(faults) > 0 || checked.Good != len(members)) {
			t.Errorf("%s: %d files are good and the faults are %.400v, want %q", name, checked.Good, faults, c.want)
		}
	}
}

func TestAnInventoryUnpacksNoFurtherThanItsReceiptSays(t *testing.T) {
	path := newCasePath(t)
	a := testenv.Must(BeginAcquisition(t.Context(), path, AcquisitionOptions{}))
	testenv.Check(t, a.write(inventoryLine{Examined: &examined{}}))
	testenv.Must(a.inventory.encoder.Write(make([]byte, 64<<20))) // past the count of bytes
	a.examined = &examined{testSources, testRoots}
	testenv.Must(a.Commit(Receipt{}, nil, testSources, testRoots))
	testenv.Check(t, a.Close())
	if c, _ := openChecked(t, path); !strings.Contains(fmt.Sprint(c.Faults()), "does not unpack to the") {
		t.Errorf("the faults are %v", c.Faults())
	}
}

func TestALongInventoryIsRefusedAtItsFirstBadLineAndTheNextIsRead(t *testing.T) {
	var inventory strings.Builder
	for line := 1; line <= 20_000; line++ {
		name := line
		if line%5000 == 0 {
			name = 1
		}
		inventory.WriteString(record(strconv.Itoa(name), "", ""))
	}
	path := newCasePath(t)
	host{"before": "1"}.acquire(t, path, AcquisitionOptions{})
	a := testenv.Must(BeginAcquisition(t.Context(), path, AcquisitionOptions{}))
	testenv.Must(a.inventory.Write([]byte(inventory.String())))
	testenv.Must(a.Commit(Receipt{}, nil, testSources, testRoots))
	// An honest writer would add nothing to such a case.
	a.compressed.Reset()
	a.inventory = testenv.Must(newCompressor(&a.compressed))
	testenv.Must(a.inventory.Write([]byte(record("after", "", ""))))
	testenv.Must(a.Commit(Receipt{}, nil, testSources, testRoots))
	testenv.Check(t, a.Close())
	c, _ := openChecked(t, path)
	if faults := c.Faults(); len(faults) != 1 || !strings.Contains(faults[0].Reason, `line 5000: "dev/1" is recorded twice`) {
		t.Errorf("the faults are %v", faults)
	}
	if got := changes(testenv.Must(c.View(0))); len(got) != 2 || got["after"] != New {
		t.Errorf("the view has %d files, and the last as %q", len(got), got["after"])
	}
}

func TestReceiptsHaveOneReading(t *testing.T) {
	path := newCasePath(t)
	event := host{"a": "1"}.acquire(t, path, AcquisitionOptions{})
	signed := string(testenv.Must(os.ReadFile(filepath.Join(path, "blobs/sha256", event.blobs[1].Digest.Encoded()))))
	for want, edit := range map[string][2]string{
		"duplicate":             {`"subject"`, `"subject": "other", "subject"`},
		"unknown object member": {`"subject"`, `"Subject": "other", "subject"`},
		"version 2 is unknown":  {`"format": 1`, `"format": 2, "more": 1`},
		`"wipe" is unknown`:     {`"acquire"`, `"wipe"`},
		"no format version":     {`"format"`, `"Format"`},
		"takes no acquisitions": {`"subject"`, `"branch": "b", "subject"`},
		"not encrypted as":      {`"none"`, `"age"`},
		"the one before it":     {`"sequence": 1`, `"sequence": 2`},
	} {
		if _, err := parseReceipt([]byte(strings.Replace(signed, edit[0], edit[1], 1))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestExtractWritesOnlyPlainFilesWithDistinctNames(t *testing.T) {
	path := newCasePath(t)
	h := host{"x": "was a file"}
	h.acquire(t, path, AcquisitionOptions{})
	h = host{"x/y": "now a folder"}
	for _, name := range []string{"CON", "aux.txt", "a:b", "dot.", "Same", "same", "SAME/in", "caf\u00e9", "cafe\u0301", "SETTIN~1.JSO", "bell\a", "\xff", `..\up`, "rtl\u202e", strings.Repeat("long", 80)} {
		h[EscapePath(name)] = "content of " + name
	}
	h.acquire(t, path, AcquisitionOptions{})
	_, view := openIntact(t, path)
	out := filepath.Join(t.TempDir(), "out")
	var names []string
	for _, result := range testenv.Must(view.Extract(t.Context(), out)) {
		file := filepath.Join(out, result.As)
		f, info := view.File(result.Name), testenv.Must(os.Lstat(file))
		if string(testenv.Must(os.ReadFile(file))) != text(t, f) || info.ModTime().Unix() != f.Modified.Unix() || info.Mode()&(fs.ModeType|fs.ModeSetuid|0o111) != 0 {
			t.Errorf("%q came out as %q with the mode %v", result.Name, result.As, info.Mode())
		}
		names = append(names, strings.TrimPrefix(result.As, "dev/"))
	}
	for _, want := range []string{"%43ON", "%61ux.txt", "a%3Ab", "dot%2E", "SAME/in", "Same%~2", "same%~3", "caf\u00e9%~2", "SETTIN%7E1.JSO", "..%5Cup", "rtl%E2%80%AE", "x", "x%~2/y"} {
		if !slices.Contains(names, want) {
			t.Errorf("no file is named %q among %q", want, names)
		}
	}
	if _, err := view.Extract(t.Context(), out); err == nil {
		t.Error("extract wrote into a folder that is not empty")
	}
}

// Whatever inventory a host signs, a file that Check leaves readable has its digest.
// Signing and syncing each one would leave no time for fuzzing, so the lines go straight to a case that is open.
func FuzzInventory(f *testing.F) {
	const abc, def = `{"pack":0,"offset":512,"size":3}`, `{"pack":0,"offset":1536,"size":3}`
	valid := record("a", "abc", abc) + record("b", "abcdef", earlier("abc", 3)+","+def) + record("c", "abc", "")
	f.Add(valid)
	f.Add(record("a", "abcdef", abc+","+def) + `{"source":"dev","path":"a/b","change":"vanished"}` + "\n")
	f.Add(`{"source":"dev","path":"l","type":"link","change":"new","leads_to":"dev/l/l","modified":"@-99999999999.5"}` + "\n")
	f.Add(`{"examined":{"sources":[{"id":"dev","type":"home","host_paths":["/h"]}],"roots":[{"source":"dev","state":"examined"}]}}` + "\n")
	path := newCasePath(f)
	forge(f, path, valid, "abc", "def")
	c, _ := openIntact(f, path)
	event, packs := c.Events[0], c.Events[0].acquired.batch.Packs
	f.Fuzz(func(t *testing.T, inventory string) {
		r := inventoryReader{Case: c, history: newHistory(), strings: map[string]string{}}
		event.acquired, event.volume.contents = &acquired{batch: content.Batch{Packs: packs}}, content.Table{}
		lines := lineBatch{text: []byte(inventory)}
		if lines.decode(); lines.give(1, r.adder(event, event.acquired)) != nil {
			return
		}
		r.history.add(event, nil)
		testenv.Must(content.Check(t.Context(), []*content.Batch{&event.acquired.batch}, func(int64) {}))
		view := testenv.Must(c.View(0))
		for _, file := range view.Files {
			view.Resolve("dev", "~/"+file.Path)
			if stored, err := c.Content(file); err == nil && testenv.Must(digest.FromReader(stored)) != file.Digest {
				t.Errorf("%s passes with other bytes", file.Name())
			}
		}
	})
}

// A layout with any one document replaced opens without a panic, and is never intact with another head.
func FuzzLayout(f *testing.F) {
	path := newCasePath(f)
	host{"a": "1"}.acquire(f, path, AcquisitionOptions{})
	original, _ := openIntact(f, path)
	archive := testenv.Must(os.ReadFile(testenv.Must(original.Export(f.Context(), path+".tar"))[0]))
	f.Add(archive)
	f.Add(bytes.Replace(archive, []byte(`"schemaVersion":2`), []byte(`"schemaVersion":3`), 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		file := filepath.Join(t.TempDir(), "case.tar")
		testenv.Check(t, os.WriteFile(file, data, 0o600))
		c, err := Open(file)
		if err != nil {
			return
		}
		defer c.Close()
		if checked := testenv.Must(c.Check(t.Context(), nil)); len(c.Faults()) == 0 && (checked.Good != 1 || text(t, testenv.Must(c.View(0)).Files[0]) != "1") {
			t.Errorf("a changed archive passes with the head %s and %+v", c.Head(), checked)
		}
	})
}

func FuzzReceipt(f *testing.F) {
	path := newCasePath(f)
	event := host{"a": "1"}.acquire(f, path, AcquisitionOptions{})
	f.Add(testenv.Must(os.ReadFile(filepath.Join(path, "blobs/sha256", event.blobs[1].Digest.Encoded()))))
	f.Fuzz(func(t *testing.T, data []byte) {
		receipt, err := parseReceipt(data)
		if err != nil {
			return
		}
		// The readers rely on these.
		if receipt.Kind == EventAcquire && (receipt.Counts == nil || len(receipt.Layers) == 0) || receipt.Sequence < 1 {
			t.Errorf("accepted %+v", receipt)
		}
		if key, err := signerOf(receipt, data, data); err == nil {
			t.Errorf("a receipt passes as its own signature by %v", key)
		}
	})
}
