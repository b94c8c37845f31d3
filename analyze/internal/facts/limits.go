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
	maxArguments = 4096     // of one command, and turns of one loop
	maxPath      = 4096     // bytes of the working folder
	maxOrigins   = 256      // of one value
	maxWork      = 64 << 20 // see below
)

// Work is counted in bytes of expanded text. Other steps count as the number of
// bytes that take about as long.
const (
	stepCost     = 32  // a token, a statement or a turn of a loop
	argumentCost = 256 // each argument may become a fact that every detector judges
	originCost   = 16  // an origin that flows into a command
	parseCost    = 8   // a byte of code
)

// What may be spent follows the size of the input, so that a few lines of loops,
// or many runs of one long script, cannot stall an analysis.
const (
	firstAllowance  = 2 << 20
	callAllowance   = 128 << 10
	scriptAllowance = 8 << 10
	byteAllowance   = 256
)

// Past these a value is only less exact.
const (
	maxText    = 1 << 20
	maxChanged = 32 << 10 // of a file's earlier text, when it is edited or added to
	maxEdits   = 64       // of one file, that are remembered
	maxRepeats = 256      // of one replacement in one value
)

// An Allowance is the work that calls have earned by their size and not yet spent.
// The calls of a session share one, and so may the commands that a host declares.
type Allowance struct{ left int }

// NewAllowance returns enough to begin with.
func NewAllowance() *Allowance { return &Allowance{firstAllowance} }

// Earn adds what size bytes of new input may cost.
func (a *Allowance) Earn(size int) { a.left += callAllowance + byteAllowance*size }

// A budget is the state of the call being reduced, and what it has cost.
type budget struct {
	aliases
	facts           *Facts
	allowance       *Allowance
	work            int
	nesting, layers int
	sinks           []*sink // the processes in >(command) that this call has started
	sourced         int     // files that the call read variables from, and whose text is not known
	unpacked        value   // a shared folder, and the origin of an archive that the call unpacked there
}

// spend reports whether one more step, over size bytes, may be taken.
func (b *budget) spend(size int) bool {
	b.work += stepCost + size
	return b.affordable()
}

func (b *budget) affordable() bool { return b.within(b.work <= min(b.allowance.left, maxWork)) }

// close takes what the call cost from the allowance, and returns its facts.
func (b *budget) close() *Facts {
	b.allowance.left = min(max(b.allowance.left-b.work, 0), maxWork)
	return b.facts
}

// enter and leave enclose one level of nesting. Leave only if enter succeeded.
func (b *budget) enter() bool {
	if !b.within(b.nesting < maxNesting) || !b.spend(0) {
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

// limited cuts a list of arguments, lines or matches to maxArguments.
func (b *budget) limited(items []value) []value {
	if b.within(len(items) <= maxArguments) {
		return items
	}
	return items[:maxArguments]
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
