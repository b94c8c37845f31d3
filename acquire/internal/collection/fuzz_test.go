package collection

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"

	"github.com/locard-dfir/locard/internal/testenv"
)

// readAll requires that each name stays in its folder, and that a file gives its stated size or an error.
func readAll(t *testing.T, folder *node) {
	for name, child := range folder.children {
		if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
			t.Errorf("a folder holds the name %q", name)
		}
		readAll(t, child)
		if file, err := folder.Open(name); err == nil && child.size < 1<<20 {
			if data, err := io.ReadAll(io.NewSectionReader(file, 0, child.size)); err == nil && int64(len(data)) != child.size {
				t.Errorf("%q gives %d of its %d bytes and no error", name, len(data), child.size)
			}
		}
	}
}

func FuzzArchive(f *testing.F) {
	files := fstest.MapFS{"a/b": {Data: []byte("content")}, "a/link": {Mode: fs.ModeSymlink, Data: []byte("b")}}
	var tarred, zipped bytes.Buffer
	tarWriter, zipWriter := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	testenv.Check(f, tarWriter.AddFS(files))
	testenv.Check(f, tarWriter.Close())
	delete(files, "a/link")
	testenv.Check(f, zipWriter.AddFS(files))
	testenv.Check(f, zipWriter.Close())
	f.Add(tarred.Bytes())
	f.Add(zipped.Bytes())
	f.Add(zstd.EncodeTo(nil, tarred.Bytes()))
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		name := filepath.Join(folder, "archive")
		testenv.Check(t, os.WriteFile(name, data, 0o600))
		if archive, err := OpenArchive(t.Context(), name, folder); err == nil {
			defer archive.Close()
			readAll(t, archive.Top.(*node))
		}
	})
}

// Whatever a collector's metadata says, the collected file stays as it is.
func FuzzMetadata(f *testing.F) {
	f.Add("SourceFile,SourceFileSha1,Reason,ModifiedOnUtc\nC:\\x,1,,2020-01-01 00:00:00\nC:\\y\\z,1,Deduped\n")
	f.Add(`{"Hostname":"h","OSPath":"/x","Mtime":"2020-01-01T00:00:00Z"}`)
	f.Add("INF Hostname: h\n0|/x -> y|1|lrwx|0|0|4|1|2|3|4\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, names := range [][]string{
			{"C/x", "CopyLog.csv", "SkipLog.csv", "ConsoleLog.txt"},
			{"uploads/auto/x", "client_info.json", "results/a.json"},
			{"[root]/x", "uac.log", "bodyfile/bodyfile.txt"},
		} {
			files := newTree("top", 1<<30)
			for _, name := range names {
				open := func() (io.ReaderAt, io.Closer, error) { return strings.NewReader(text), io.NopCloser(nil), nil }
				testenv.Check(t, files.add(name, &node{size: int64(len(text)), content: open}))
			}
			collection := testenv.Must(Recognize(files.top))
			if _, err := files.top.Open(names[0]); err != nil || len(collection.Host) > 253 || strings.Contains(collection.Host, "\n") {
				t.Errorf("%s gives the host %q, and its file %v", collection.Collector, collection.Host, err)
			}
			readAll(t, files.top)
		}
	})
}
