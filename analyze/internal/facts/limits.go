package facts

import (
	"errors"
	"runtime"
	"strings"
)

// The limits on what one call may cost. Past one, Facts.OverLimit is set.
const (
	maxNesting   = 1000     // of brackets, substitutions and function calls
	maxLayers    = 16       // of eval, bash -c, base64 and scripts that run scripts
	maxScript    = 8 << 20  // bytes of one script
	maxArguments = 4096     // of one command
	maxSteps     = 100_000  // commands, loop turns and calls
	maxWork      = 64 << 20 // bytes of expanded text
)

// argumentCost is what one argument counts toward maxWork, since each may become a fact.
const argumentCost = 256

// Past these a value is only less exact.
const (
	maxText    = 1 << 20
	maxChanged = 32 << 10 // of a file's earlier text, when it is edited or added to
	maxEdits   = 64       // of one file, that are remembered
	maxOrigins = 256
	maxFields  = 256
)

// A budget is the state of the call being reduced, and what it has cost.
type budget struct {
	facts           *Facts
	steps, work     int
	nesting, layers int
	unpacked        value // a shared folder, and the origin of an archive that the call unpacked there
}

// spend reports whether one more step, over size bytes, may be taken.
func (b *budget) spend(size int) bool {
	b.steps++
	b.work += size
	return b.within(b.steps <= maxSteps && b.work <= maxWork)
}

// enter and leave enclose one level of nesting. Leave only if enter succeeded.
func (b *budget) enter() bool {
	if !b.within(b.nesting < maxNesting && b.steps <= maxSteps && b.work <= maxWork) {
		return false
	}
	b.nesting++
	return true
}

func (b *budget) leave() { b.nesting-- }

func (b *budget) within(ok bool) bool {
	b.facts.OverLimit = b.facts.OverLimit || !ok
	return ok
}

var errTooDeep = errors.New("nested too deeply")

// A shallowReader stops the shell parser, which recurses without a limit of its
// own, before it can exhaust the stack. The parser reads a kilobyte at a time.
type shallowReader struct{ strings.Reader }

func (r *shallowReader) Read(p []byte) (int, error) {
	const framesPerLevel = 32 // generous, counting this package's own frames
	var frame [1]uintptr
	if r.Len() > 0 && r.Size()-int64(r.Len()) > maxNesting && runtime.Callers(maxNesting*framesPerLevel, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}
