package anchor

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/notary"
)

var blockTime = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func replying(t *testing.T, body []byte) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
}

func TestStampUpgradeCheck(t *testing.T) {
	ctx, chain := t.Context(), notary.NewChain(t)
	early, late := notary.NewCalendar(t), notary.NewCalendar(t)
	both := []string{early.URL + "/", late.URL}
	pending, failures := Stamp(ctx, someDigest, both)
	if len(failures) > 0 || len(pending.Calendars()) != 2 {
		t.Fatalf("stamp: %v", failures)
	}
	if same, failures := pending.Upgrade(ctx, both); same != pending || len(failures) > 0 {
		t.Fatalf("upgrade before any block: %v", failures)
	}

	late.Confirm(chain, blockTime.Add(time.Hour))
	partial, _ := pending.Upgrade(ctx, both)
	early.Confirm(chain, blockTime)
	asked := late.Requests()
	complete, failures := partial.Upgrade(ctx, both)
	if len(failures) > 0 || len(pending.Heights()) != 0 || len(partial.Heights()) != 1 || len(complete.Heights()) != 2 {
		t.Fatalf("upgrade: %v", failures)
	}
	if late.Requests() != asked {
		t.Error("a calendar that had answered was asked again")
	}

	for _, headers := range []*Headers{
		testenv.Must(ReadHeaders("h", strings.NewReader(chain.HeadersFile()))), testenv.Must(Esplora(chain.Esplora)), testenv.Must(BitcoinRPC(chain.RPC)),
	} {
		got, err := complete.Check(ctx, headers)
		if err != nil || !got.Time.Equal(blockTime) || got.Caveat == "" || strings.Contains(got.Trusted, "password") {
			t.Errorf("%s: %+v, %v", headers, got, err)
		}
		_, err = testenv.Must(ParseProof(notary.ProofFile(someDigest, notary.InBlock(5)))).Check(ctx, headers)
		wantError(t, err, "does not have that block")
		lying := testenv.Must(ParseProof(notary.ProofFile(someDigest, notary.InBlock(complete.Heights()[0]))))
		if got, err := testenv.Must(lying.Merge(complete)).Check(ctx, headers); got == nil || !errors.Is(err, ErrFalse) {
			t.Errorf("%s, one false claim among true ones: %+v, %v", headers, got, err)
		}
	}
}

func TestCalendarsLearnNothing(t *testing.T) {
	calendar := notary.NewCalendar(t)
	Stamp(t.Context(), someDigest, []string{calendar.URL})
	Stamp(t.Context(), someDigest, []string{calendar.URL})
	if seen := calendar.Submitted(); bytes.Equal(seen[0], someDigest[:]) || bytes.Equal(seen[0], seen[1]) {
		t.Errorf("the calendar saw %x", seen)
	}
}

func TestBadCalendarCostsOnlyItsOwnAnswer(t *testing.T) {
	good := notary.NewCalendar(t)
	for reason, bad := range map[string]string{
		"answered 404":          serve(t, http.NotFound),
		"answered 307":          serve(t, http.RedirectHandler(good.URL+"/digest", http.StatusTemporaryRedirect).ServeHTTP),
		"not a proof":           replying(t, []byte("<html>")),
		"limit of 10000 bytes":  replying(t, make([]byte, 10_001)),
		"deeper than the limit": replying(t, append(bytes.Repeat([]byte{8}, 255), notary.InBlock(1)...)),
		"starts with https://":  "calendar.example",
	} {
		proof, failures := Stamp(t.Context(), someDigest, []string{bad, good.URL})
		if proof == nil || len(proof.Calendars()) != 1 {
			t.Errorf("%s: the good calendar's answer was lost", reason)
		}
		wantError(t, errors.Join(failures...), reason)
	}
}

func TestCalendarThatLostAStamp(t *testing.T) {
	calendar := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		_, _ = w.Write([]byte("Not found"))
	})
	_, failures := testenv.Must(ParseProof(notary.ProofFile(someDigest, notary.Pending(calendar)))).Upgrade(t.Context(), []string{calendar})
	wantError(t, errors.Join(failures...), "does not know this stamp")
}

func TestStalledCalendar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stalled := serve(t, func(http.ResponseWriter, *http.Request) { cancel(); <-t.Context().Done() })
	if proof, failures := Stamp(ctx, someDigest, []string{stalled}); proof != nil || !errors.Is(failures[0], context.Canceled) {
		t.Errorf("got %v, %v", proof, failures)
	}
}

func TestAllowList(t *testing.T) {
	calendar := notary.NewCalendar(t)
	_, failures := testenv.Must(ParseProof(notary.ProofFile(someDigest, notary.Pending(calendar.URL)))).Upgrade(t.Context(), nil)
	if _, ok := errors.AsType[*NotAllowedError](errors.Join(failures...)); !ok || calendar.Requests() != 0 {
		t.Errorf("got %v after %d requests", failures, calendar.Requests())
	}
	for address, want := range map[string]bool{
		"https://alice.btc.calendar.opentimestamps.org":         true,
		"https://finney.calendar.eternitywall.com":              true,
		"https://btc.calendar.catallaxy.com/":                   true,
		"https://own.example/ots":                               true,
		"https://own.example/ots/more":                          false,
		"http://alice.btc.calendar.opentimestamps.org":          false,
		"https://alice.calendar.opentimestamps.org.bad.example": false,
		"https://bad.example/a.calendar.opentimestamps.org":     false,
		"https://a.calendar.opentimestamps.org:8443":            false,
	} {
		if _, got := allowed(address, []string{"https://me:secret@own.example/ots/"}); got != want {
			t.Errorf("%s: allowed is %v", address, got)
		}
	}
}

func TestHeadersFileAsPeopleSaveIt(t *testing.T) {
	chain := notary.NewChain(t)
	proof := testenv.Must(ParseProof(notary.ProofFile(someDigest, notary.InBlock(chain.Mine(someDigest, blockTime)))))
	typed := "# from our node\r\n\r\n" + strings.NewReplacer(" ", "\t", "\n", " # checked\r\n").Replace(strings.ToUpper(chain.HeadersFile()))
	utf16 := testenv.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(typed))
	for _, file := range []string{typed, "\ufeff" + typed, utf16, typed + typed} {
		if _, err := proof.Check(t.Context(), testenv.Must(ReadHeaders("h", strings.NewReader(file)))); err != nil {
			t.Errorf("%q: %v", file, err)
		}
	}

	chain.Mine([32]byte{}, blockTime)
	words := strings.Fields(chain.HeadersFile())
	for reason, file := range map[string]string{
		"holds no block headers":          "# nothing\n",
		"line 2: expected":                "\n" + words[1],
		"160 hexadecimal digits":          "1 " + words[1][2:],
		"already given":                   "1 " + words[1] + "\n1 " + words[3],
		"block 2 does not follow block 1": "2 " + words[1] + "\n1 " + words[3],
	} {
		_, err := ReadHeaders("h", strings.NewReader(file))
		wantError(t, err, reason)
	}
}

func TestBadHeaderServerProvesNothing(t *testing.T) {
	chain := notary.NewChain(t)
	proof := testenv.Must(ParseProof(notary.ProofFile(someDigest, notary.InBlock(chain.Mine(someDigest, blockTime)))))
	inconsistent := serve(t, func(w http.ResponseWriter, r *http.Request) {
		answer := strings.Repeat("0", 64)
		if strings.HasSuffix(r.URL.Path, "/header") {
			answer = strings.Fields(chain.HeadersFile())[1]
		}
		_, _ = w.Write([]byte(answer))
	})
	for reason, headers := range map[string]*Headers{
		"another block":      testenv.Must(Esplora(inconsistent)),
		"not a block's hash": testenv.Must(Esplora(replying(t, []byte("<html>")))),
		"not JSON-RPC":       testenv.Must(BitcoinRPC(replying(t, []byte("<html>")))),
		"answered 401":       testenv.Must(BitcoinRPC(strings.Replace(chain.RPC, "node-password", "wrong", 1))),
	} {
		got, err := proof.Check(t.Context(), headers)
		if wantError(t, err, reason); got != nil || errors.Is(err, ErrFalse) {
			t.Errorf("%s: %+v, %v", reason, got, err)
		}
	}
}

func TestAServerThatSaysSlowDownIsAskedNoMore(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	headers := testenv.Must(Esplora(server.URL))
	for height := range uint64(5) {
		if _, err := headers.header(t.Context(), height); err == nil || !strings.Contains(err.Error(), "429") {
			t.Errorf("got the error %v", err)
		}
	}
	if requests.Load() != 1 {
		t.Errorf("the server was asked %d times", requests.Load())
	}
}
