// Package livedb copies an SQLite database that may be in use, together with its log, so that the copies
// agree. It takes no lock and writes nothing to the source: it reads again until nothing that matters moved.
//
// A copy is sound in either of two cases.
//
//   - The write-ahead log kept its header from before the database was read until after the log was. SQLite
//     changes the header whenever it starts the log afresh, so every page that reached the database
//     meanwhile is in the copy of the log too, and overrides whatever was read.
//   - The database read the same before and after its log was copied, the log kept its header
//     while it was copied, and no rollback journal showed a transaction under way.
package livedb

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/locard-dfir/locard/acquire/internal/hostfs"
)

// The endings of the files that SQLite keeps beside a database.
const (
	logSuffix     = "-wal"
	journalSuffix = "-journal"
	indexSuffix   = "-shm"
)

// Companions are those endings.
var Companions = []string{logSuffix, journalSuffix, indexSuffix}

// A database that never holds still is given up on after this long, and its last copy is marked unstable.
var patience = 20 * time.Second

const (
	fewestTries   = 4
	logHeaderSize = 32
)

var (
	databaseMagic = []byte("SQLite format 3\x00")
	journalMagic  = []byte{0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7}
)

// ErrNotCopied means that the file is no database, or that it or its log cannot be read.
// Reading it in the ordinary way says which.
var ErrNotCopied = errors.New("the database was not copied")

// Copy copies the database that has this name in dir. The result is a folder that holds the database and
// those of its companions that existed. Large copies wait in a temporary file in scratchFolder.
func Copy(ctx context.Context, dir hostfs.Dir, name, scratchFolder string) (_ hostfs.Dir, err error) {
	s := &snapshot{Dir: dir, name: name, files: map[string]*mirror{}}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if !bytes.Equal(s.head("", len(databaseMagic)), databaseMagic) {
		return nil, ErrNotCopied
	}
	s.files[name] = &mirror{scratchFolder: scratchFolder}
	for _, suffix := range Companions {
		s.files[name+suffix] = &mirror{scratchFolder: scratchFolder}
	}
	if _, err := s.refresh(ctx, indexSuffix); err != nil { // SQLite rebuilds this file, so any copy will do
		return nil, err
	}
	return s, s.settle(ctx)
}

// snapshot is the copy. It takes from the live folder only what does not change.
type snapshot struct {
	hostfs.Dir
	name       string
	files      map[string]*mirror
	isUnstable bool
}

func (s *snapshot) settle(ctx context.Context) error {
	deadline := time.Now().Add(patience)
	logsWereSteady := false
	for try := 1; ; try++ {
		headerAtStart := s.head(logSuffix, logHeaderSize)
		changed, err := s.refresh(ctx, "")
		if err != nil {
			return err
		}
		if logsWereSteady && !changed {
			return nil
		}
		headerBeforeLog := s.head(logSuffix, logHeaderSize)
		for _, suffix := range []string{logSuffix, journalSuffix} {
			if _, err := s.refresh(ctx, suffix); err != nil {
				return err
			}
		}
		header := s.files[s.name+logSuffix].head(logHeaderSize)
		inTransaction := bytes.Equal(s.files[s.name+journalSuffix].head(len(journalMagic)), journalMagic)
		logsWereSteady = !inTransaction && bytes.Equal(header, headerBeforeLog) && bytes.Equal(header, s.head(logSuffix, logHeaderSize))
		if logsWereSteady && len(header) == logHeaderSize && bytes.Equal(header, headerAtStart) {
			return nil
		}
		if try >= fewestTries && time.Now().After(deadline) {
			s.isUnstable = true
			return nil
		}
		if inTransaction && !changed { // the writer is between two steps
			time.Sleep(10 * time.Millisecond)
		}
	}
}

// head returns the first bytes of a live file, or none if there is no such file.
func (s *snapshot) head(suffix string, size int) []byte {
	file, _, err := s.openLive(suffix)
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, size)
	n, _ := file.ReadAt(data, 0) // a failure shows when the file is copied
	return data[:n]
}

func (s *snapshot) openLive(suffix string) (hostfs.File, fs.FileInfo, error) {
	if info, err := s.Dir.Stat(s.name + suffix); err != nil {
		return nil, nil, err
	} else if !info.Mode().IsRegular() {
		return nil, nil, ErrNotCopied
	}
	file, err := s.Dir.Open(s.name + suffix)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil, errors.Join(ErrNotCopied, file.Close())
	}
	return file, info, nil
}

// refresh brings the copy of one file up to date, and reports whether that changed it.
func (s *snapshot) refresh(ctx context.Context, suffix string) (changed bool, err error) {
	m := s.files[s.name+suffix]
	file, info, err := s.openLive(suffix)
	switch {
	case suffix == indexSuffix && err != nil, suffix != "" && errors.Is(err, fs.ErrNotExist):
		m.info = nil
		return false, nil
	case err != nil:
		return false, ErrNotCopied
	}
	defer file.Close()
	// The metadata is older than the content, so a later run never takes a changed file for unchanged.
	details := s.Dir.Details(s.name+suffix, info)
	if details.Born.IsZero() {
		details.Born = hostfs.Born(file)
	}
	changed, err = m.update(ctx, file, info.Size())
	m.info, m.details = &copiedInfo{info, m.size}, details
	if errors.Is(err, ErrNotCopied) && suffix == indexSuffix { // Windows locks a part of it
		m.info, err = nil, nil
	}
	return changed, err
}

// copiedInfo is a live file's metadata, with the size of its copy.
type copiedInfo struct {
	fs.FileInfo
	size int64
}

func (i *copiedInfo) Size() int64 { return i.size }

func (s *snapshot) Stat(name string) (fs.FileInfo, error) {
	if m := s.files[name]; m != nil && m.info != nil {
		return m.info, nil
	}
	return nil, fs.ErrNotExist
}

func (s *snapshot) Details(name string, _ fs.FileInfo) hostfs.Details {
	details := s.files[name].details
	details.Unstable = s.isUnstable
	return details
}

func (s *snapshot) Open(name string) (hostfs.File, error) {
	info, err := s.Stat(name)
	if err != nil {
		return nil, err
	}
	return hostfs.FileOf(io.NewSectionReader(s.files[name], 0, info.Size()), info), nil
}

// Close drops the copies, and leaves the live folder open.
func (s *snapshot) Close() {
	for _, m := range s.files {
		m.close()
	}
}
