package bundle

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"filippo.io/age"
	"pgregory.net/rapid"

	"github.com/locard-dfir/locard/bundle/internal/content"
	"github.com/locard-dfir/locard/cas"
	"github.com/locard-dfir/locard/internal/testenv"
)

func TestChangesAndViews(t *testing.T) {
	path := newCasePath(t)
	h := host{"grows": "one\n", "cut": "a\nb\n", "goes": "bye", "stays": "same", "copy": "same", "empty": ""}
	if stored := h.acquire(t, path, AcquisitionOptions{}).Receipt.Counts.BytesStored; stored != 15 {
		t.Errorf("the first run stored %d bytes, want 15: equal content is stored once", stored)
	}
	if event := h.acquire(t, path, AcquisitionOptions{}); event != nil {
		t.Errorf("a run with no change wrote event %d", event.Sequence)
	}
	h["grows"], h["cut"], h["new"] = "one\ntwo\n", "b\n", "bye"
	delete(h, "goes")
	if stored := h.acquire(t, path, AcquisitionOptions{}).Receipt.Counts.BytesStored; stored != 6 {
		t.Errorf("the second run stored %d bytes, want 6", stored)
	}
	c, view := openIntact(t, path)
	want := map[string]Change{"grows": Appended, "cut": Rewritten, "goes": Vanished, "new": New, "stays": New, "copy": New, "empty": New}
	if got := changes(view); !maps.Equal(got, want) {
		t.Errorf("changes are %v, want %v", got, want)
	}
	if now, before, gone := text(t, view.File("dev/cut")), text(t, view.File("dev/cut").Earlier), text(t, view.File("dev/goes")); now != "b\n" || before != "a\nb\n" || gone != "bye" {
		t.Errorf("the versions read %q, %q and %q", now, before, gone)
	}
	if first := testenv.Must(c.View(1)); first.File("dev/new") != nil || text(t, first.File("dev/grows")) != "one\n" {
		t.Error("the view at event 1 shows event 2")
	}
	if got := len(view.Since(1)); got != 4 {
		t.Errorf("%d files differ since event 1, want 4", got)
	}
	testenv.Check(t, fstest.TestFS(view, "dev/grows", "dev/goes", "dev/empty"))
}

// Whatever happens to files, every version reads back as it was, in plain and encrypted cases and across volumes.
func TestEveryVersionReadsBack(t *testing.T) {
	lowerVolumeSize(t, 3)
	identity := testenv.Must(age.GenerateX25519Identity())
	rapid.Check(t, func(r *rapid.T) {
		path, h, history := newCasePath(t), host{}, map[int]host{}
		var options AcquisitionOptions
		if rapid.Bool().Draw(r, "encrypted") {
			options.Recipients = []string{identity.Recipient().String()}
		}
		names := rapid.SampledFrom([]string{"a", "b", "c/d"})
		piece := rapid.Custom(func(r *rapid.T) string {
			return noise(rapid.ByteMax(2).Draw(r, "seed"), rapid.SampledFrom([]int{0, 1, 700, content.BlockSize, 3*content.BlockSize + 5}).Draw(r, "size"))
		})
		for range rapid.IntRange(1, 6).Draw(r, "runs") {
			for range 3 {
				switch name := names.Draw(r, "name"); rapid.SampledFrom([]string{"append", "write", "database", "patch", "cut", "copy", "delete"}).Draw(r, "edit") {
				case "append":
					h[name] += piece.Draw(r, "tail")
				case "write":
					h[name] = piece.Draw(r, "content")
				case "database":
					h[name] = "SQLite format 3\x00" + noise(9, 5*content.BlockSize)
				case "patch":
					at := rapid.IntRange(0, len(h[name])).Draw(r, "at")
					h[name] = h[name][:at] + "!" + h[name][min(at+1, len(h[name])):]
				case "cut":
					h[name] = h[name][:rapid.IntRange(0, len(h[name])).Draw(r, "length")]
				case "copy":
					h[name] = h[names.Draw(r, "from")]
				case "delete":
					delete(h, name)
				}
			}
			if event := h.acquire(t, path, options); event != nil {
				history[event.Sequence] = maps.Clone(h)
			}
		}
		c, _ := openIntact(t, path, identity)
		for sequence, want := range history {
			got := host{}
			for _, f := range testenv.Must(c.View(sequence)).Files {
				if f.Change != Vanished {
					got[f.Path] = text(t, f)
				}
			}
			if !maps.Equal(got, want) {
				r.Fatalf("event %d reads back differently", sequence)
			}
		}
	})
}

func TestOnlyWhatChangedIsStored(t *testing.T) {
	identity := testenv.Must(age.GenerateX25519Identity())
	for name, options := range map[string]AcquisitionOptions{"plain": {}, "encrypted": {Recipients: []string{identity.Recipient().String()}}} {
		path := newCasePath(t)
		h := host{"log": noise(1, 2*cas.MaxMember+99), "db": "SQLite format 3\x00" + noise(2, cas.MaxMember+content.BlockSize)}
		h["twin"] = h["log"]
		h.acquire(t, path, options)
		size := sizeOnDisk(t, path)
		if size > 13<<20 {
			t.Errorf("%s: a large file's twin was stored again: %d bytes", name, size)
		}
		h["log"] += noise(3, 1000)
		h.acquire(t, path, AcquisitionOptions{})
		if grew := sizeOnDisk(t, path) - size; grew > 16_000 {
			t.Errorf("%s: 1 KB more in a transcript added %d bytes", name, grew)
		}
		h["db"] = h["db"][:100_000] + "changed" + h["db"][100_007:]
		if stored := h.acquire(t, path, AcquisitionOptions{}).Receipt.Counts.BytesStored; stored != content.BlockSize {
			t.Errorf("%s: one changed page stored %d bytes", name, stored)
		}
		if _, view := openIntact(t, path, identity); text(t, view.File("dev/db")) != h["db"] || text(t, view.File("dev/log")) != h["log"] {
			t.Errorf("%s: the files read back differently", name)
		}
	}
}

type failingFile struct{ readable string }

func (f failingFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := strings.NewReader(f.readable).ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		err = errors.New("input/output error")
	}
	return n, err
}

// truncatedFile is cut to 100 bytes as its start is read for the second time.
type truncatedFile struct {
	text   string
	passes int
}

func (f *truncatedFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset == 0 {
		f.passes++
	}
	if f.passes > 1 {
		f.text = f.text[:100]
	}
	return strings.NewReader(f.text).ReadAt(p, offset)
}

func TestAFileThatIsCutBetweenTwoPassesIsRewritten(t *testing.T) {
	path := newCasePath(t)
	before := "SQLite format 3\x00" + noise(1, 2*content.BlockSize) // a database that grew is read twice
	host{"cut": before}.acquire(t, path, AcquisitionOptions{})
	a := testenv.Must(BeginAcquisition(t.Context(), path, AcquisitionOptions{}))
	file := &truncatedFile{text: before + "more"}
	record := &File{Source: "dev", Path: "cut", Scope: ScopeUser, Type: Regular, Size: int64(len(file.text))}
	testenv.Check(t, a.Store(record, file, func() bool { return true }))
	testenv.Must(a.Commit(Receipt{}, nil, testSources, testRoots))
	testenv.Check(t, a.Close())
	if record.Change != Rewritten || record.Size != 100 {
		t.Errorf("it is recorded as %s, with %d bytes", record.Change, record.Size)
	}
	openIntact(t, path)
}

func TestFilesThatFailWhileRead(t *testing.T) {
	path := newCasePath(t)
	a := testenv.Must(BeginAcquisition(t.Context(), path, AcquisitionOptions{}))
	for name, file := range map[string]io.ReaderAt{"shrinks": strings.NewReader("abc"), "half": failingFile{"abcde"}, "none": failingFile{}} {
		testenv.Check(t, a.Store(&File{Source: "dev", Path: name, Type: Regular, Size: 10}, file, func() bool { return false }))
	}
	testenv.Check(t, a.Store(&File{Source: "dev", Path: "grows", Type: Regular, Size: 2}, strings.NewReader("abcdef"), func() bool { return true }))
	testenv.Must(a.Commit(Receipt{}, nil, testSources, testRoots))
	testenv.Check(t, a.Close())
	_, view := openIntact(t, path)
	for name, want := range map[string]string{"shrinks": "abc", "half": "abcde", "grows": "ab"} {
		if f := view.File("dev/" + name); !f.Unstable || text(t, f) != want {
			t.Errorf("%s is recorded as %+v", name, f)
		}
	}
	if f := view.File("dev/none"); f.Content != Unreadable || f.Error != "input/output error" || view.File("dev/half").Error == "" {
		t.Errorf("a failed read is recorded as %+v", f)
	}
}

// New files are hashed side by side, and everything else has to wait its turn behind them.
func TestNewFilesAreStoredAlikeOnAnyNumberOfCores(t *testing.T) {
	h, unique := host{"database": "SQLite format 3\x00" + noise(1, 200<<10), "large": noise(2, 5<<20), "empty": ""}, int64(16+200<<10+5<<20)
	for i := range 300 {
		data := noise(byte(i), 1+i*i%(60<<10)+i%100/99<<20)
		h[fmt.Sprintf("%03d", i)], h[fmt.Sprintf("%03d copy", i*7%300)], unique = data, data, unique+int64(len(data))
	}
	var first []Layer
	for _, cores := range []int{1, 8} {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		path := newCasePath(t)
		a := testenv.Must(BeginAcquisition(t.Context(), path, AcquisitionOptions{}))
		for i, name := range slices.Sorted(maps.Keys(h)) {
			testenv.Check(t, a.Store(&File{Source: "dev", Path: name, Type: Regular, Size: int64(len(h[name]))}, strings.NewReader(h[name]), func() bool { return false }))
			if i%400 == 399 {
				testenv.Check(t, a.Add(&File{Source: "dev", Path: name + " link", Type: Link, LinkTarget: name}))
			}
		}
		receipt := testenv.Must(a.Commit(Receipt{}, nil, testSources, testRoots)).Receipt
		testenv.Check(t, a.Close())
		if got := receipt.Counts; got.New != len(h)+1 || got.Read != len(h) || got.BytesStored != unique {
			t.Errorf("on %d cores the counts are %+v, for %d files with %d different bytes", cores, got, len(h), unique)
		}
		_, view := openIntact(t, path)
		for name, want := range h {
			if text(t, view.File("dev/"+name)) != want {
				t.Errorf("on %d cores %s has another content", cores, name)
			}
		}
		if first == nil {
			first = receipt.Layers
		} else if !reflect.DeepEqual(first, receipt.Layers) {
			t.Errorf("the layers are %v on one core, and %v on %d", first, receipt.Layers, cores)
		}
	}
}

func TestWhenAFileIsAssumedUnchanged(t *testing.T) {
	path, old := newCasePath(t), Time{time.Now().Add(-time.Hour).Truncate(time.Second).Add(1)}
	file := func(name string, changed Time) *File {
		return &File{Source: "dev", Path: name, Type: Regular, Size: 1, Inode: 7, Modified: old, Changed: changed}
	}
	a := testenv.Must(BeginAcquisition(t.Context(), path, AcquisitionOptions{}))
	during := Time{time.Now()}
	for _, f := range []*File{file("old", old), file("racy", during), file("no clock", Time{})} {
		testenv.Check(t, a.Store(f, strings.NewReader("x"), func() bool { return false }))
	}
	testenv.Must(a.Commit(Receipt{}, nil, testSources, testRoots))
	testenv.Check(t, a.Close())

	a = testenv.Must(BeginAcquisition(t.Context(), path, AcquisitionOptions{}))
	defer a.Close()
	edited := func(edit func(*File)) *File { f := file("old", old); edit(f); return f }
	for reason, f := range map[string]*File{
		"changed during the last run": file("racy", during), "no change time": file("no clock", Time{}),
		"size": edited(func(f *File) { f.Size++ }), "inode": edited(func(f *File) { f.Inode++ }),
		"modified": edited(func(f *File) { f.Modified.Time = f.Modified.Add(1) }), "changed": edited(func(f *File) { f.Changed.Time = f.Changed.Add(1) }),
	} {
		if a.Assume(f) {
			t.Errorf("assumed unchanged in spite of: %s", reason)
		}
	}
	if !a.Assume(file("old", old)) {
		t.Error("an untouched file is read again")
	}
	if a.dailyReadIsDue() {
		t.Error("the daily read is due at once")
	}
	if a.started = a.started.Add(24 * time.Hour); !a.dailyReadIsDue() {
		t.Error("the daily read is not due after a day")
	}
}

func TestVolumes(t *testing.T) {
	lowerVolumeSize(t, 2)
	path, h := newCasePath(t), host{"log": "", "still": "same", "goes": "x"}
	for i := range 5 {
		if h["log"] += "line\n"; i == 2 {
			delete(h, "goes")
		}
		h.acquire(t, path, AcquisitionOptions{})
	}
	c, view := openIntact(t, path)
	if len(c.Volumes) != 3 || c.Events[4].Sequence != 5 || c.Events[4].Receipt.CaseID != c.Events[0].Receipt.CaseID {
		t.Fatalf("5 events went into %d volumes", len(c.Volumes))
	}
	if got, want := changes(view), (map[string]Change{"log": Appended, "still": Unchanged, "goes": Vanished}); !maps.Equal(got, want) {
		t.Errorf("changes are %v, want %v", got, want)
	}
	if _, alone := openIntact(t, path+".3"); text(t, alone.File("dev/still")) != "same" {
		t.Error("a later volume is not self-contained")
	}
	archive := path + ".tar"
	if files := testenv.Must(c.Export(t.Context(), archive)); len(files) != 3 {
		t.Errorf("export wrote %v", files)
	}
	exported := testenv.Must(Open(archive))
	testenv.Must(exported.Check(t.Context(), nil))
	if exported.Head() != c.Head() || len(exported.Faults()) > 0 {
		t.Errorf("the export has the head %s and the faults %v", exported.Head(), exported.Faults())
	}
	testenv.Check(t, errors.Join(exported.Close(), os.Remove(archive+".2")))
	if broken, _ := openChecked(t, archive); !slices.ContainsFunc(broken.Faults(), func(f Fault) bool { return strings.Contains(f.Reason, "volume 2 is missing") }) {
		t.Errorf("without volume 2 the faults are %v", broken.Faults())
	}
}

func TestEncryption(t *testing.T) {
	path, identity, stranger := newCasePath(t), testenv.Must(age.GenerateX25519Identity()), testenv.Must(age.GenerateX25519Identity())
	h := host{"grows": "one\n", "goes": "x", "edited": "before", "still": "same"}
	h.acquire(t, path, AcquisitionOptions{Recipients: []string{identity.Recipient().String()}})
	for _, identities := range [][]age.Identity{nil, {stranger}} {
		c, checked := openChecked(t, path, identities...)
		if _, err := c.View(0); !errors.Is(err, ErrEncrypted) || len(c.Faults()) > 0 || !slices.Equal(checked.Sealed, []int{1}) {
			t.Errorf("without the key: %v, %v, %+v", err, c.Faults(), checked)
		}
	}
	if _, err := BeginAcquisition(t.Context(), path, AcquisitionOptions{Recipients: []string{stranger.Recipient().String()}}); err == nil {
		t.Error("the recipients changed within a volume")
	}

	// A host that has lost its state starts a volume, and the reader still works out what changed.
	testenv.Check(t, os.RemoveAll(HostStateFolder(path)))
	h["grows"], h["edited"] = "one\ntwo\n", "after, and longer"
	delete(h, "goes")
	if event := h.acquire(t, path, AcquisitionOptions{}); event.Receipt.Volume != 2 || len(event.Receipt.Recipients) != 1 {
		t.Errorf("after the loss the receipt is %+v", event.Receipt)
	}
	_, view := openIntact(t, path, identity)
	if got, want := changes(view), (map[string]Change{"grows": Appended, "goes": Vanished, "edited": Rewritten, "still": Unchanged}); !maps.Equal(got, want) {
		t.Errorf("changes are %v, want %v", got, want)
	}
}

func TestEventsOnACopyMakeABranch(t *testing.T) {
	path, h := newCasePath(t), host{"a": "1"}
	h.acquire(t, path, AcquisitionOptions{})
	record := func() *Event {
		w := testenv.Must(Append(t.Context(), path))
		defer w.Close()
		return testenv.Must(w.Record(t.Context(), Receipt{Kind: EventCustody, Custody: &Custody{Note: "n"}, Operator: Operator{Name: "Ana Ñ. Lyst"}}, nil,
			Attachment{"empty", strings.NewReader("")}, Attachment{"form.txt", strings.NewReader("signed")}))
	}
	if event := record(); event.Receipt.Branch != "" {
		t.Errorf("the original went onto the branch %q", event.Receipt.Branch)
	}
	testenv.Check(t, os.Remove(path+"/"+originMarker))
	if event := record(); event.Receipt.Branch != "ana-lyst" {
		t.Errorf("a copy went onto the branch %q", event.Receipt.Branch)
	}
	c, _ := openIntact(t, path)
	var form strings.Builder
	if testenv.Check(t, c.WriteAttachment(&form, c.Events[2], c.Events[2].Receipt.Attachments()[1])); form.String() != "signed" {
		t.Errorf("the attachment reads %q", form.String())
	}
	if _, err := BeginAcquisition(t.Context(), path, AcquisitionOptions{}); err == nil || !strings.Contains(err.Error(), "branch takes no acquisitions") {
		t.Errorf("acquiring on a branch gave %v", err)
	}
}
