package cas

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

type memoryPack struct {
	bytes.Buffer
	plainSize int64
}

func (m *memoryPack) Finish(plainSize int64) error { m.plainSize = plainSize; return nil }
func (m *memoryPack) Discard()                     {}

func (m *memoryPack) open() (*Pack, error) {
	return OpenPack(io.NewSectionReader(bytes.NewReader(m.Bytes()), 0, int64(m.Len())), m.plainSize, new(FrameCache))
}

type member struct {
	pack   int
	offset int64
	data   []byte
}

func writePacks(t testing.TB, sizes ...int) (packs []*memoryPack, members []member) {
	t.Helper()
	packer := NewPacker(t.Context(), func() (PackSink, error) {
		packs = append(packs, new(memoryPack))
		return packs[len(packs)-1], nil
	})
	random := rand.NewChaCha8([32]byte{})
	for _, size := range sizes {
		data := make([]byte, size)
		_, _ = random.Read(data[:min(size, 3000)])
		pack, offset, err := packer.Add(data)
		if err != nil {
			t.Fatal(err)
		}
		members = append(members, member{pack, offset, data})
	}
	if err := packer.Close(); err != nil {
		t.Fatal(err)
	}
	return packs, members
}

func TestMembersReadBackAcrossFramesAndPacks(t *testing.T) {
	sizes := []int{1, 511, 512, 513}
	for range 18 {
		sizes = append(sizes, MaxMember, 70_001)
	}
	packs, members := writePacks(t, sizes...)
	if len(packs) != 2 {
		t.Fatalf("72 MiB went into %d packs, want 2", len(packs))
	}
	for i, m := range members {
		pack, err := packs[m.pack].open()
		if err != nil {
			t.Fatal(err)
		}
		got := make([]byte, len(m.data))
		if _, err := pack.ReadAt(got, m.offset); err != nil || !bytes.Equal(got, m.data) {
			t.Fatalf("member %d reads back differently: %v", i, err)
		}
	}
}

func TestPackIsAnOrdinaryTarZst(t *testing.T) {
	packs, members := writePacks(t, 100, MaxMember, 7)
	stream, err := zstd.NewReader(&packs[0].Buffer)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	archive := tar.NewReader(stream)
	for _, m := range members {
		header, err := archive.Next()
		if err != nil {
			t.Fatal(err)
		}
		if data, _ := io.ReadAll(archive); header.Name != strconv.FormatInt(m.offset, 10) || !bytes.Equal(data, m.data) {
			t.Errorf("tar finds the member %q where that at %d is due", header.Name, m.offset)
		}
	}
	if _, err := archive.Next(); err != io.EOF {
		t.Errorf("after the last member: %v", err)
	}
}

func TestScannerRequiresTheRecordedMembers(t *testing.T) {
	packs, members := writePacks(t, 100, 200)
	for name, c := range map[string]struct {
		members []member
		want    string
	}{
		"all":          {members, ""},
		"one left out": {members[:1], "no record names"},
		"out of order": {[]member{members[1], members[0]}, "is recorded"},
		"wrong size":   {[]member{{0, 512, make([]byte, 99)}}, "is recorded"},
		"one too many": {append(members[:2:2], member{0, 2560, nil}), "EOF"},
	} {
		pack, err := packs[0].open()
		if err != nil {
			t.Fatal(err)
		}
		scanner := NewScanner(t.Context(), []*Pack{pack})
		err = scanner.Begin(pack)
		for _, m := range c.members {
			if err == nil {
				err = scanner.Member(io.Discard, m.offset, int64(len(m.data)))
			}
		}
		if err == nil {
			err = scanner.End()
		}
		if scanner.Close(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestFalseSeekTablesAreRefused(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	bomb := encoder.EncodeAll(make([]byte, 64<<20), nil)
	for name, c := range map[string]struct {
		stored []byte
		size   int64
		want   string
	}{
		"no table":      {bomb, 1024, "no valid seek table"},
		"huge pack":     {bomb, 1 << 40, "limit of 128 MiB"},
		"huge frame":    {appendSeekTable(bomb[:len(bomb):len(bomb)], []frame{{storedSize: int32(len(bomb)), plainSize: 64 << 20}}), 64 << 20, "8 MiB"},
		"bomb":          {appendSeekTable(bomb[:len(bomb):len(bomb)], []frame{{storedSize: int32(len(bomb)), plainSize: 1 << 20}}), 1 << 20, "frame at byte 0"},
		"hidden bytes":  {appendSeekTable(make([]byte, 50), []frame{{storedSize: 40, plainSize: 1024}}), 1024, "does not cover"},
		"another size":  {appendSeekTable(make([]byte, 40), []frame{{storedSize: 40, plainSize: 1024}}), 2048, "its record 2048"},
		"endless table": {binary.LittleEndian.AppendUint32(append(make([]byte, 99), 0xff, 0xff, 0xff, 0xff, 0), seekableMagic), 1024, "no valid seek table"},
	} {
		pack, err := (&memoryPack{*bytes.NewBuffer(c.stored), c.size}).open()
		if err == nil {
			_, err = pack.ReadAt(make([]byte, 1), 0)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

type fullDisk struct{ memoryPack }

var errFull = errors.New("no space left")

func (*fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestPackerReportsItsSinksFailure(t *testing.T) {
	packer := NewPacker(context.Background(), func() (PackSink, error) { return new(fullDisk), nil })
	var err error
	for i := 0; err == nil && i < 100; i++ {
		_, _, err = packer.Add(make([]byte, MaxMember))
	}
	if closed := packer.Close(); !errors.Is(err, errFull) || !errors.Is(closed, errFull) {
		t.Errorf("Add gave %v and Close %v, want %v", err, closed, errFull)
	}
}

func FuzzPack(f *testing.F) {
	packs, _ := writePacks(f, 100, 900)
	f.Add(packs[0].Bytes(), packs[0].plainSize)
	f.Fuzz(func(t *testing.T, stored []byte, size int64) {
		pack, err := (&memoryPack{*bytes.NewBuffer(stored), size}).open()
		if err != nil {
			return
		}
		if n, err := io.Copy(io.Discard, io.NewSectionReader(pack, 0, 1<<62)); err == nil && n != size {
			t.Errorf("a pack of %d bytes gave %d", size, n)
		}
	})
}
