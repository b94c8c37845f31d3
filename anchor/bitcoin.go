package anchor

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"sync"
	"time"
)

const (
	headerSize = 80
	// Miners choose a block's time, and the network accepts one about this far off.
	blockTimeMargin = 2 * time.Hour
	// The compact form of a target that every block of Bitcoin's main network has
	// beaten since mid-2011, before the first timestamp. An ordinary computer meets easier ones.
	mainNetworkEasiest = 0x1b00ffff
)

// header is a Bitcoin block header.
type header [headerSize]byte

func (h *header) previous() []byte   { return h[4:36] }
func (h *header) merkleRoot() []byte { return h[36:68] }
func (h *header) time() time.Time {
	return time.Unix(int64(binary.LittleEndian.Uint32(h[68:])), 0).UTC()
}
func (h *header) target() *big.Int { return expandTarget(binary.LittleEndian.Uint32(h[72:])) }

// claimsMainNetwork reports whether the header states work that only the main network could have done.
func (h *header) claimsMainNetwork() bool {
	return h.target().Sign() > 0 && h.target().Cmp(expandTarget(mainNetworkEasiest)) <= 0
}

// id returns the block's hash as block explorers show it.
func (h *header) id() string {
	once := sha256.Sum256(h[:])
	twice := sha256.Sum256(once[:])
	return displayHash(twice[:])
}

func displayHash(hash []byte) string {
	reversed := slices.Clone(hash)
	slices.Reverse(reversed)
	return hex.EncodeToString(reversed)
}

// expandTarget reads the floating-point form: a length in bytes, then three leading bytes.
func expandTarget(compact uint32) *big.Int {
	target := big.NewInt(int64(compact & 0x7fffff))
	return target.Rsh(target.Lsh(target, 8*uint(compact>>24)), 24)
}

// parseHeader reads a header in hexadecimal. Checking its proof of work catches
// a real header that was mistyped, or whose time was edited. Lesser work shows
// nothing whether it was done or not, and every use of such a header says so.
func parseHeader(text string) (*header, error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != headerSize {
		return nil, fmt.Errorf("a block header is %d hexadecimal digits", 2*headerSize)
	}
	h := header(raw)
	if hash, _ := new(big.Int).SetString(h.id(), 16); h.claimsMainNetwork() && hash.Cmp(h.target()) > 0 {
		return nil, errors.New("the header lacks the proof of work that it states, so it is damaged or is no Bitcoin block")
	}
	return &h, nil
}

// Headers is a source of Bitcoin block headers. A header shows that work was
// done on it, but only the source can say that it is the block at that height in
// the accepted chain; so a check trusts the source, and names it. Each height
// is asked for once. It is safe on many goroutines.
type Headers struct {
	name  string
	fetch func(ctx context.Context, height uint64) (*header, error)

	mu    sync.Mutex
	known map[uint64]*header // nil where the source lacks the block
	down  error              // set by the first failure: a dead server costs one deadline, and a busy one is left alone
}

var errNoSuchBlock = errors.New("it does not have that block")

// String names the source, without any credentials.
func (s *Headers) String() string { return s.name }

func (s *Headers) header(ctx context.Context, height uint64) (*header, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, asked := s.known[height]
	if !asked && s.fetch != nil {
		if s.down != nil {
			return nil, s.down
		}
		var err error
		h, err = s.fetch(ctx, height)
		if err != nil && !errors.Is(err, errNoSuchBlock) {
			status, answered := errors.AsType[statusError](err)
			if ctx.Err() == nil && (!answered || status.refusesAll()) {
				s.down = err
			}
			return nil, err
		}
		s.known[height] = h
	}
	if h == nil {
		return nil, errNoSuchBlock
	}
	return h, nil
}

// attest checks that message is the Merkle root of the block at height.
func (s *Headers) attest(ctx context.Context, height uint64, message []byte) (*Attestation, error) {
	h, err := s.header(ctx, height)
	if err != nil {
		return nil, fmt.Errorf("no header for Bitcoin block %d from %s: %w", height, s.name, err)
	}
	if !bytes.Equal(message, h.merkleRoot()) {
		return nil, fmt.Errorf("%w: it does not lead to the Merkle root of Bitcoin block %d, as given by %s", ErrFalse, height, s.name)
	}
	attested := &Attestation{
		Time:    h.time(),
		Margin:  blockTimeMargin,
		Witness: fmt.Sprintf("Bitcoin block %d (%s)", height, h.id()),
		Trusted: s.name,
	}
	if !h.claimsMainNetwork() {
		attested.Caveat = fmt.Sprintf("block %d holds less work than any on Bitcoin's main network since 2011: it is from a test chain, or made up",
			height)
	}
	return attested, nil
}
