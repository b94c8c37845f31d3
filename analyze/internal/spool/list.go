package spool

import (
	"errors"
	"unsafe"
)

// heldItems is how many a List keeps in memory. A small case so needs no file.
const heldItems = 32 << 10

// A List is added to, and then read once. Its zero value is empty.
// Items are stored as their bytes, so T must hold no pointer.
type List[T any] struct {
	held   []T
	file   *File
	stored int
}

// Add appends items.
func (l *List[T]) Add(items ...T) (err error) {
	if l.held = append(l.held, items...); len(l.held) < heldItems {
		return nil
	}
	if l.file == nil {
		if l.file, err = Create(); err != nil {
			return err
		}
	}
	_, err = l.file.Write(bytesOf(l.held))
	l.held, l.stored = l.held[:0], l.stored+len(l.held)
	return err
}

// Len returns the number of items.
func (l *List[T]) Len() int { return l.stored + len(l.held) }

// Drain gives use every item in order, some at a time in a slice that is reused, and closes the list.
func (l *List[T]) Drain(use func([]T)) error {
	some := make([]T, min(l.stored, heldItems))
	for done := 0; done < l.stored; done += len(some) {
		some = some[:min(len(some), l.stored-done)]
		if _, err := l.file.ReadAt(bytesOf(some), int64(done)*int64(unsafe.Sizeof(some[0]))); err != nil {
			return errors.Join(err, l.Close())
		}
		use(some)
	}
	use(l.held)
	return l.Close()
}

// Close empties the list.
func (l *List[T]) Close() error {
	file := l.file
	*l = List[T]{}
	return file.Close()
}

func bytesOf[T any](items []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&items[0])), uintptr(len(items))*unsafe.Sizeof(items[0]))
}
