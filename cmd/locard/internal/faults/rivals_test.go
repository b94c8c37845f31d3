//go:build linux

package faults

import (
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/testregistry"
)

func TestWritersAndAReaderAtOnce(t *testing.T) {
	s := newSite(t)
	s.work(1 << 20)
	const writers, runs = 3, 6
	var all sync.WaitGroup
	var started atomic.Bool
	run := func(args ...string) {
		if got := s.try(args...); got.code != 0 {
			t.Errorf("locard %v exits %d: %s%s", args, got.code, got.stdout, got.stderr)
		}
	}
	for writer := range writers {
		all.Go(func() {
			for i := range runs {
				if i > 0 && writer == 0 {
					run("custody", "add", "case", "--key", "key", "--note", "seen")
				} else if i%3 == 2 {
					run(append(acquireInto("case"), "--new-volume")...)
				} else {
					run(append(acquireInto("case"), "--read-all")...)
				}
				started.Store(true)
			}
		})
	}
	all.Go(func() {
		for checks := 0; checks < 2*runs && !t.Failed(); {
			if got := s.try("verify-package", "case"); started.Load() || got.code != 2 {
				checks++
				run("verify-package", "case")
			}
		}
	})
	all.Wait()
	if v := s.verdict("case", s.tidy("case", "")); v.Events != writers*runs {
		t.Errorf("%d runs left %d events", writers*runs, v.Events)
	}
}

func TestTranscriptsChangeDuringTheRead(t *testing.T) {
	s := newSite(t)
	line := s.prompts(1)
	for n := range 3 {
		s.write(transcript(n), strings.Repeat(line, 12_000))
	}
	var done atomic.Bool
	var agent sync.WaitGroup
	agent.Go(func() {
		growing := testenv.Must(os.OpenFile(s.path(transcript(0)), os.O_APPEND|os.O_WRONLY, 0))
		defer growing.Close()
		for i := 0; !done.Load(); i++ {
			testenv.Must(growing.WriteString(line[i%len(line):][:1]))
			testenv.Must(0, os.Truncate(s.path(transcript(1)), int64(i%7)<<20))
			testenv.Must(0, os.Rename(s.path(transcript(2+i%2)), s.path(transcript(3-i%2))))
		}
	})
	stopAgent := func() {
		done.Store(true)
		agent.Wait()
	}
	defer stopAgent() // a failure removes the home, and the agent's panic would hide the cause
	head, unstable := "", 0
	for run := 0; run < 8 || unstable == 0 && run < 100; run++ {
		unstable += strings.Count(s.ok(acquireInto("case")...).stderr, "changed while being read")
		head = s.tidy("case", head)
	}
	stopAgent()
	s.ok(acquireInto("case")...)
	s.holdsTheHome("case")
	if listing := s.ok("ls", "case", transcript(0), "--versions").stdout; unstable == 0 || strings.Contains(listing, "rewritten") {
		t.Errorf("%d runs saw a change; a transcript that only grew has the versions\n%s", unstable, listing)
	}
}

func TestAFailingRegistry(t *testing.T) {
	for name, fault := range map[string]testregistry.Fault{
		"drops": testregistry.Drop, "stalls": testregistry.Stall, "429": testregistry.Throttle,
		"500": testregistry.Fail, "wrong bytes": testregistry.WrongBytes, "endless": testregistry.Endless,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, proxy := newSite(t), testregistry.Start(t).Proxy(t)
			reference, flags := proxy.Host+"/cases/laptop:main", []string{"--plain-http", "--retries", "1", "--timeout", "500ms"}
			push, pull := append([]string{"push", "case", reference}, flags...), append([]string{"pull", reference, "copy"}, flags...)
			pulled, failures := "", 0
			for round := range 4 {
				s.work(50 << 10)
				s.ok(acquireInto("case")...)
				head := s.tidy("case", "")
				for _, args := range [][]string{push, pull} {
					// The registry turns bad after some request, and stays so.
					good := rand.New(rand.NewPCG(1, uint64(round))).IntN(4 * (round + 1))
					proxy.Inject(func(*http.Request) testregistry.Fault {
						if good--; good >= 0 {
							return testregistry.None
						}
						return fault
					})
					if s.try(args...).code != 0 {
						failures++
					}
					if proxy.Inject(nil); pulled != "" {
						s.verdict("copy", pulled)
					}
					s.ok(args[:len(args)-4]...)
				}
				pulled = s.tidy("copy", head)
			}
			if s.holdsTheHome("copy"); failures == 0 {
				t.Error("the fault never made a command fail")
			}
		})
	}
}
