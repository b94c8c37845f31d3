package anchor_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/locard-dfir/locard/anchor"
)

// A digest is stamped, and its proof is kept. The proof is pending until the calendar has put it into a
// Bitcoin block, a few hours later; Proof.Upgrade then completes it.
func Example() {
	calendar := startCalendar() // anchor.DefaultCalendars returns the public ones
	defer calendar.Close()

	digest := sha256.Sum256([]byte("evidence"))
	proof, failures := anchor.Stamp(context.Background(), digest, []string{calendar.URL})
	if proof == nil {
		log.Fatal(failures)
	}
	kept, err := anchor.ParseProof(proof.Bytes()) // the bytes of a standard .ots file
	if err != nil {
		log.Fatal(err)
	}
	over, _ := kept.Digest()
	_, err = kept.Check(context.Background(), nil)
	fmt.Println("over the digest:", over == digest, "pending:", errors.Is(err, anchor.ErrPending))
	// Output: over the digest: true pending: true
}

// startCalendar answers each digest with a promise that names the calendar itself.
func startCalendar() *httptest.Server {
	const pending = "\x00\x83\xdf\xe3\x0d\x2e\xf9\x0c\x8e"
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		own := "http://" + r.Host
		fmt.Fprintf(w, "%s%c%c%s", pending, len(own)+1, len(own), own)
	}))
}
