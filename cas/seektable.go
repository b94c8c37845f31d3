package cas

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// The seek table is that of zstd's seekable format: one skippable frame at the
// end of the pack, which lists the stored and plain size of every other frame.
const (
	skippableMagic = 0x184D2A5E
	seekableMagic  = 0x8F92EAB1
	tableHeader    = 8
	tableFooter    = 9
	entrySize      = 8
	checksumFlag   = 0x80
	reservedFlags  = 0x7c

	// maxFrame and maxPack bound the memory that a reader spends on a hostile pack.
	maxFrame = 8 << 20
	maxPack  = 128 << 20
	// No frame is smaller than a tar block, which bounds the table too.
	minFrame = 512
)

// frame locates one zstd frame in the stored pack and in its tar stream.
type frame struct {
	stored, plain         int64
	storedSize, plainSize int32
}

func appendSeekTable(out []byte, frames []frame) []byte {
	le := binary.LittleEndian
	out = le.AppendUint32(out, skippableMagic)
	out = le.AppendUint32(out, uint32(len(frames)*entrySize+tableFooter))
	for _, f := range frames {
		out = le.AppendUint32(le.AppendUint32(out, uint32(f.storedSize)), uint32(f.plainSize))
	}
	out = append(le.AppendUint32(out, uint32(len(frames))), 0)
	return le.AppendUint32(out, seekableMagic)
}

// readSeekTable returns frames that cover the stored bytes and plainSize exactly.
func readSeekTable(stored *io.SectionReader, plainSize int64) ([]frame, error) {
	if plainSize > maxPack {
		return nil, fmt.Errorf("its unpacked size of %d bytes passes the limit of 128 MiB", plainSize)
	}
	entries, stride, err := readSeekEntries(stored, plainSize/minFrame)
	if err != nil {
		return nil, err
	}
	frames := make([]frame, 0, len(entries)/stride)
	var storedAt, plainAt int64
	for i := 0; i < len(entries); i += stride {
		storedLen := binary.LittleEndian.Uint32(entries[i:])
		plainLen := binary.LittleEndian.Uint32(entries[i+4:])
		if plainLen < minFrame || plainLen > maxFrame || storedLen > 2*plainLen {
			return nil, fmt.Errorf("frame %d claims %d bytes from %d; a frame holds from 512 bytes to 8 MiB",
				len(frames), plainLen, storedLen)
		}
		frames = append(frames, frame{storedAt, plainAt, int32(storedLen), int32(plainLen)})
		storedAt, plainAt = storedAt+int64(storedLen), plainAt+int64(plainLen)
	}
	if storedAt+int64(tableHeader+len(entries)+tableFooter) != stored.Size() {
		return nil, errors.New("its seek table does not cover its stored bytes")
	}
	if plainAt != plainSize {
		return nil, fmt.Errorf("its seek table gives %d unpacked bytes, and its record %d", plainAt, plainSize)
	}
	return frames, nil
}

func readSeekEntries(stored *io.SectionReader, most int64) (entries []byte, stride int, err error) {
	le, noTable := binary.LittleEndian, errors.New("it has no valid seek table")
	footer := make([]byte, tableFooter)
	if stored.Size() < tableHeader+tableFooter {
		return nil, 0, noTable
	}
	if n, err := stored.ReadAt(footer, stored.Size()-tableFooter); n < len(footer) {
		return nil, 0, err
	}
	count := int64(le.Uint32(footer))
	stride = entrySize
	if footer[4]&checksumFlag != 0 {
		stride += 4
	}
	size := tableHeader + count*int64(stride) + tableFooter
	if le.Uint32(footer[5:]) != seekableMagic || footer[4]&reservedFlags != 0 || count > most || size > stored.Size() {
		return nil, 0, noTable
	}
	table := make([]byte, size)
	if n, err := stored.ReadAt(table, stored.Size()-size); n < len(table) {
		return nil, 0, err
	}
	if le.Uint32(table) != skippableMagic || int64(le.Uint32(table[4:])) != size-tableHeader {
		return nil, 0, noTable
	}
	return table[tableHeader : size-tableFooter], stride, nil
}
