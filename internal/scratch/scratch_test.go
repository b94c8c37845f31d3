package scratch

import (
	"bytes"
	"testing"

	"github.com/locard-dfir/locard/internal/testenv"
)

func TestAFileReadsBackAndIsNotPlainOnDisk(t *testing.T) {
	f := testenv.Must(Create(t.TempDir()))
	defer f.Close()
	text := bytes.Repeat([]byte("a secret "), 20)
	testenv.Must(f.WriteAt(text[37:], 37))
	testenv.Must(f.WriteAt(text[:37], 0))
	got, onDisk := make([]byte, 100), make([]byte, len(text))
	testenv.Must(f.ReadAt(got, 21))
	testenv.Must(f.file.ReadAt(onDisk, 0))
	if !bytes.Equal(got, text[21:121]) || bytes.Contains(onDisk, []byte("secret")) {
		t.Errorf("it reads back %q, and the disk holds %q", got, onDisk)
	}
}
