package anchor

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/anchor/internal/ots"
)

const (
	calendarMediaType = "application/vnd.opentimestamps.v1"
	maxCalendarReply  = 10_000
	nonceSize         = 16
)

// The calendars that the reference client upgrades from without being told to.
var allowedCalendar = regexp.MustCompile(
	`^https://([A-Za-z0-9-]+\.)+calendar\.(opentimestamps\.org|eternitywall\.com|catallaxy\.com)/?$`)

// DefaultCalendars returns the public calendars that the reference client submits to.
func DefaultCalendars() []string {
	return []string{
		"https://a.pool.opentimestamps.org",
		"https://b.pool.opentimestamps.org",
		"https://a.pool.eternitywall.com",
		"https://ots.btc.catallaxy.com",
	}
}

// Stamp submits a digest to all the calendars at once. They see it only hashed
// with a nonce, so they learn nothing of it. The proof holds every answer, and
// is nil if there was none. There is one error for each calendar that gave none.
func Stamp(ctx context.Context, digest [sha256.Size]byte, calendars []string) (*Proof, []error) {
	nonce := make([]byte, nonceSize)
	rand.Read(nonce)
	blinded := sha256.Sum256(slices.Concat(digest[:], nonce))

	answers := make([]*ots.Tree, len(calendars))
	failures := make([]error, len(calendars))
	var group sync.WaitGroup
	for i, calendar := range calendars {
		group.Go(func() { answers[i], failures[i] = askCalendar(ctx, calendar, "digest", blinded[:], blinded[:]) })
	}
	group.Wait()

	var proof *Proof
	for i, answer := range answers {
		if answer == nil {
			continue
		}
		tree := &ots.Tree{}
		// Of two branches with one operation, the reference client would keep only the last.
		*tree.Then(ots.Append, nonce).Then(ots.SHA256, nil) = *ots.Merge(answer)
		if proof != nil {
			tree = ots.Merge(proof.file.Tree, tree)
		}
		subject := Proof{&ots.File{Hash: ots.SHA256, Digest: digest[:]}}
		if joined, err := subject.withTree(tree); err != nil {
			failures[i] = fmt.Errorf("a calendar's answer: %w", err)
		} else {
			proof = joined
		}
	}
	return proof, slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

// Upgrade asks the calendars that a proof is waiting on for the path to a
// Bitcoin block. A proof is not trusted to choose whom to contact: only the
// public calendars and those in alsoAllowed are asked.
//
// It returns a proof that holds all of p, and is p itself if nothing was new.
// There is one error for each calendar that was not asked or that failed; a
// calendar that has no answer yet is not an error, but one that has lost the stamp is.
func (p *Proof) Upgrade(ctx context.Context, alsoAllowed []string) (*Proof, []error) {
	// Merge copies, so that the answers can be hung in the tree.
	tree := ots.Merge(p.file.Tree)
	waiting := slices.DeleteFunc(tree.Leaves(p.file.Digest), func(leaf ots.Leaf) bool {
		_, pending := leaf.Calendar()
		return !pending || reachesBlock(leaf.Parent, leaf.Message)
	})

	answers := make([]*ots.Tree, len(waiting))
	failures := make([]error, len(waiting))
	var group sync.WaitGroup
	for i, leaf := range waiting {
		calendar, _ := leaf.Calendar()
		address, ok := allowed(calendar, alsoAllowed)
		if !ok {
			failures[i] = &NotAllowedError{calendar}
			continue
		}
		group.Go(func() {
			path := "timestamp/" + hex.EncodeToString(leaf.Message)
			answers[i], failures[i] = askCalendar(ctx, address, path, nil, leaf.Message)
			if isForgotten(failures[i]) {
				failures[i] = fmt.Errorf("calendar %s does not know this stamp: unless the stamp is only moments old, make another",
					calendar)
			}
		})
	}
	group.Wait()
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil || isNotFound(err) })

	known := len(tree.Leaves(p.file.Digest))
	for i, answer := range answers {
		if answer != nil {
			waiting[i].Parent.Branches = append(waiting[i].Parent.Branches, answer.Branches...)
		}
	}
	upgraded, err := p.withTree(ots.Merge(tree))
	if err != nil {
		return p, append(failures, fmt.Errorf("the calendars' answers: %w", err))
	}
	if len(upgraded.leaves()) == known {
		return p, failures
	}
	return upgraded, failures
}

// isForgotten tells the reference server's two 404s apart. The other says why a stamp is still pending.
func isForgotten(err error) bool {
	status, ok := errors.AsType[statusError](err)
	return ok && status.code == http.StatusNotFound && string(status.body) == "Not found"
}

// NotAllowedError names a calendar that [Proof.Upgrade] did not contact.
type NotAllowedError struct {
	Calendar string
}

func (e *NotAllowedError) Error() string {
	return fmt.Sprintf("calendar %s was not contacted: it is not on the allow-list", e.Calendar)
}

// allowed returns the address at which to ask a calendar: the caller's own
// spelling, which may hold credentials, if the caller named it.
func allowed(calendar string, named []string) (string, bool) {
	for _, address := range named {
		server, err := url.Parse(address)
		if err == nil && strings.EqualFold(strings.TrimRight(serverName(server), "/"), strings.TrimRight(calendar, "/")) {
			return address, true
		}
	}
	return calendar, allowedCalendar.MatchString(calendar)
}

func reachesBlock(tree *ots.Tree, message []byte) bool {
	return slices.ContainsFunc(tree.Leaves(message), func(leaf ots.Leaf) bool {
		_, ok := leaf.Height()
		return ok
	})
}

// askCalendar returns a calendar's tree over message.
func askCalendar(ctx context.Context, calendar, path string, body, message []byte) (*ots.Tree, error) {
	server, err := ParseServer(calendar)
	if err != nil {
		return nil, fmt.Errorf("calendar: %w", err)
	}
	reply, err := request{url: server.JoinPath(path), accept: calendarMediaType, body: body, replyLimit: maxCalendarReply}.send(ctx)
	if err != nil {
		return nil, fmt.Errorf("calendar %s: %w", serverName(server), err)
	}
	tree, err := ots.ParseTree(reply, message)
	if err != nil {
		return nil, fmt.Errorf("calendar %s: its reply is not a proof: %w", serverName(server), err)
	}
	return tree, nil
}
