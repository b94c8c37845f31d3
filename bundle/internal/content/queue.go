package content

import (
	"bytes"
	"crypto/sha256"
	"io"
	"runtime"
	"slices"
	"sync"
)

// A parcel is closed at either bound: large enough to be worth a goroutine, and small enough to stay in a cache.
const (
	parcelBytes = 1 << 20
	parcelFiles = 256
)

// Queue hashes files that have no earlier content on other cores, while the next are read.
// It stores them in the order in which they came, and only during a call of its own.
type Queue struct {
	storer *Storer
	open   *parcel
	closed []*parcel // the oldest first
	idle   []*parcel
}

// A parcel is a run of whole files that one goroutine hashes.
type parcel struct {
	data   []byte
	files  []queued
	hashed sync.WaitGroup
}

type queued struct {
	job  *storeJob
	data []byte
	then func(Stored) error
}

// NewQueue returns a Queue for storer, which must be used directly only after Flush.
func NewQueue(storer *Storer) *Queue { return &Queue{storer: storer} }

// Add reads up to size bytes of file, which must fit one member of a pack. It returns
// the Size and ReadError now, and a later call gives the whole outcome to then.
func (q *Queue) Add(file io.ReaderAt, size int64, then func(Stored) error) (Stored, error) {
	if err := q.makeRoom(int(size)); err != nil {
		return Stored{}, err
	}
	job := &storeJob{Storer: q.storer, file: file, sum: sha256.New()}
	p := q.open
	data := job.fill(p.data[len(p.data):][:size])
	p.data = p.data[:len(p.data)+len(data)]
	p.files = append(p.files, queued{job, data, then})
	return job.Stored, nil
}

// Flush stores every file that waits.
func (q *Queue) Flush() error {
	q.closeParcel()
	return q.storeDownTo(0)
}

func (q *Queue) makeRoom(size int) error {
	if p := q.open; p != nil && len(p.files) < parcelFiles && len(p.data)+size <= parcelBytes {
		return nil
	}
	q.closeParcel()
	// Past four, the one goroutine that reads cannot keep the others busy.
	if err := q.storeDownTo(min(runtime.GOMAXPROCS(0), 4)); err != nil {
		return err
	}
	q.open = new(parcel)
	if len(q.idle) > 0 {
		q.open, q.idle = q.idle[0], q.idle[1:]
	}
	q.open.data = slices.Grow(q.open.data, max(size, parcelBytes))
	return nil
}

func (q *Queue) closeParcel() {
	if p := q.open; p != nil {
		q.open = nil
		q.closed = append(q.closed, p)
		p.hashed.Go(func() {
			for _, f := range p.files {
				f.job.sum.Write(f.data)
			}
		})
	}
}

func (q *Queue) storeDownTo(parcels int) error {
	for len(q.closed) > parcels {
		p := q.closed[0]
		q.closed = q.closed[1:]
		p.hashed.Wait()
		for _, f := range p.files {
			if err := f.store(); err != nil {
				return err
			}
		}
		p.data, p.files = p.data[:0], p.files[:0]
		q.idle = append(q.idle, p)
	}
	return nil
}

func (f queued) store() (err error) {
	j := f.job
	j.file = bytes.NewReader(f.data)
	if j.hasBlocks(j.Size) {
		j.restart()
		err = j.storeBlocks(int64(len(f.data)))
	} else if !j.isKnown() {
		err = j.store(f.data)
	}
	if err != nil {
		return err
	}
	return f.then(j.finish())
}
