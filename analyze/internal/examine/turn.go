package examine

import (
	"context"
	"sync"
)

// A partDigest is that of the rows from which one session of a database is read.
type partDigest = [32]byte

// A turn is the place of one reading among those of its unit, the newest first.
//
// Most sessions of a database are the same in each of its stored versions. Each
// belongs to the first turn that has it, and the others pass over it.
type turn struct {
	number          int
	first, previous *turn
	owners          *owners
	done            chan struct{}
}

type owners struct {
	mu     sync.Mutex
	ofPart map[partDigest]int
}

func firstTurn() *turn {
	t := &turn{owners: new(owners), done: make(chan struct{})}
	t.first = t
	return t
}

func (t *turn) next() *turn {
	return &turn{number: t.number + 1, first: t.first, previous: t, owners: t.owners, done: make(chan struct{})}
}

// claim reports whether no turn before this one has the part, as far as is known
// yet. The answer is final once the previous turn is done.
func (t *turn) claim(part partDigest) bool {
	t.owners.mu.Lock()
	defer t.owners.mu.Unlock()
	if owner, known := t.owners.ofPart[part]; known && owner < t.number {
		return false
	}
	if t.owners.ofPart == nil {
		t.owners.ofPart = map[partDigest]int{}
	}
	t.owners.ofPart[part] = t.number
	return true
}

// awaitPrevious returns once every turn before this one has claimed all its parts.
// Tasks start in their order, so none waits for one that no worker has.
func (t *turn) awaitPrevious(ctx context.Context) error {
	if t.previous == nil {
		return nil
	}
	return t.previous.await(ctx)
}

// awaitFirst keeps an earlier version from racing the current one, which owns most parts.
func (t *turn) awaitFirst(ctx context.Context) error {
	if t == t.first {
		return nil
	}
	return t.first.await(ctx)
}

func (t *turn) await(ctx context.Context) error {
	select {
	case <-t.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
