package database

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
)

// The layout of a database and of its write-ahead log, from https://www.sqlite.org/fileformat.html.
const (
	fileHeaderSize  = 100
	logHeaderSize   = 32
	frameHeaderSize = 24

	schemaPage = 1

	interiorIndexPage = 0x02
	interiorTablePage = 0x05
	leafIndexPage     = 0x0a
	leafTablePage     = 0x0d
)

// inMain stands for the database's own file where the number of a frame of the log is expected.
const inMain = -1

// pages reads every stored image of a database's pages, whether or not SQLite would still use it.
type pages struct {
	main, log    io.ReaderAt
	size, usable int
	count        uint32

	frames   []frame
	framesOf map[uint32][]int // by page, in order
	current  int              // the last frame that belongs to the log as it is now
}

// A frame is one image of a page in the log.
type frame struct {
	page   uint32
	commit int // the frame that ends its transaction
}

// readPages returns nil for a database that has no header, or whose text is not UTF-8.
func readPages(main io.ReaderAt, mainSize int64, log io.ReaderAt, logSize int64) *pages {
	header := make([]byte, fileHeaderSize)
	if _, err := main.ReadAt(header, 0); err != nil || binary.BigEndian.Uint32(header[56:]) > 1 {
		return nil
	}
	p := &pages{main: main, log: log, size: int(binary.BigEndian.Uint16(header[16:])), framesOf: map[uint32][]int{}, current: inMain}
	if p.size == 1 {
		p.size = 1 << 16
	}
	p.usable = p.size - int(header[20])
	if p.usable < 480 {
		return nil
	}
	p.count = uint32(mainSize / int64(p.size))
	p.readFrames(logSize)
	return p
}

func (p *pages) readFrames(logSize int64) {
	header, entry := make([]byte, logHeaderSize), make([]byte, frameHeaderSize)
	if _, err := p.log.ReadAt(header, 0); err != nil || int(binary.BigEndian.Uint32(header[8:])) != p.size {
		return
	}
	uncommitted := 0
	for i := 0; p.frameStart(i)+int64(p.size) <= logSize; i++ {
		if _, err := p.log.ReadAt(entry, p.frameStart(i)-frameHeaderSize); err != nil {
			return
		}
		page := binary.BigEndian.Uint32(entry)
		p.frames = append(p.frames, frame{page: page, commit: i})
		p.framesOf[page] = append(p.framesOf[page], i)
		if binary.BigEndian.Uint32(entry[4:]) == 0 {
			continue
		}
		for ; uncommitted <= i; uncommitted++ {
			p.frames[uncommitted].commit = i
		}
		// A log is written again from its start, with a new salt. The frames after the new ones are older.
		if bytes.Equal(entry[8:16], header[16:24]) {
			p.current = i
		}
	}
}

func (p *pages) frameStart(i int) int64 {
	return logHeaderSize + int64(i)*int64(frameHeaderSize+p.size) + frameHeaderSize
}

// An image is one stored copy of a page.
type image struct {
	page  uint32
	frame int // or inMain
}

func (p *pages) start(of image) int64 {
	if of.frame == inMain {
		return (int64(of.page) - 1) * int64(p.size)
	}
	return p.frameStart(of.frame)
}

// read fills into, which has a page's usable size. It reports whether there is such an image.
func (p *pages) read(into []byte, of image) bool {
	file := p.log
	if of.frame == inMain {
		file = p.main
	}
	_, err := file.ReadAt(into, p.start(of))
	return err == nil && of.page > 0
}

// asOf returns the image that a page had when a frame's transaction ended.
func (p *pages) asOf(page uint32, frame int) image {
	if frame == inMain {
		return image{page, inMain}
	}
	after, _ := slices.BinarySearch(p.framesOf[page], p.frames[frame].commit+1)
	if after == 0 {
		return image{page, inMain}
	}
	return image{page, p.framesOf[page][after-1]}
}

// free returns the pages that are on the free list, in the database's own file or in its log.
func (p *pages) free() map[uint32]bool {
	free, data := map[uint32]bool{}, make([]byte, p.usable)
	for _, frame := range []int{inMain, p.current} {
		if !p.read(data, p.asOf(schemaPage, frame)) {
			continue
		}
		visited := map[uint32]bool{}
		for trunk := binary.BigEndian.Uint32(data[32:]); !visited[trunk] && p.read(data, p.asOf(trunk, frame)); trunk = binary.BigEndian.Uint32(data) {
			visited[trunk] = true
			free[trunk] = true
			for i := range min(int(binary.BigEndian.Uint32(data[4:])), p.usable/4-2) {
				if leaf := binary.BigEndian.Uint32(data[8+4*i:]); leaf <= p.count {
					free[leaf] = true
				}
			}
		}
	}
	return free
}

// A span is some bytes of a page.
type span struct{ start, end int }

// unused returns the parts of a table's page that hold no row: the gap before its cells, and the free blocks among them.
func unused(data []byte) (spans []span) {
	headerSize := 8
	if data[0] == interiorTablePage {
		headerSize = 12
	} else if data[0] != leafTablePage {
		return nil
	}
	number := func(at int) int { return int(binary.BigEndian.Uint16(data[at:])) }
	gap := span{headerSize + 2*number(3), number(5)}
	if gap.end == 0 || gap.end > len(data) {
		gap.end = len(data)
	}
	if gap.start < gap.end {
		spans = append(spans, gap)
	}
	for block, end := number(1), gap.end; block >= end && block+4 <= len(data); block = number(block) {
		end = min(block+max(number(block+2), 4), len(data))
		spans = append(spans, span{block, end})
	}
	return spans
}

// localSize returns how much of a row of this size is kept in its table's page. The rest is in a chain of other pages.
func (p *pages) localSize(payload int) int {
	most, least := p.usable-35, (p.usable-12)*32/255-23
	if payload <= most {
		return payload
	}
	if fitted := least + (payload-least)%(p.usable-4); fitted <= most {
		return fitted
	}
	return least
}
