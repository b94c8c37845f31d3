//go:build linux

package faults

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/notary"
	"github.com/locard-dfir/locard/internal/testenv/testregistry"
)

// killsEach is how often each of the five commands is killed. A run that ends before its signal does not count.
var killsEach = testenv.Scaled(3, 40)

// killRepeatedly prepares, starts a command and kills it at a seeded random
// moment of its work. It then checks what is left, runs the command again and checks that.
func (s *site) killRepeatedly(prepare func(), args []string, afterKill, afterRerun func()) {
	prepare()
	startUp, work := s.ok("version").took, s.ok(args...).took
	afterRerun()
	for kills, tries := 0, 0; kills < killsEach; tries++ {
		if tries > 20*killsEach+100 {
			s.Fatalf("only %d of %d runs were still going when killed", kills, tries)
		}
		prepare()
		startUp = min(startUp, work/2)
		got := s.run(syscall.SIGKILL, startUp+time.Duration(s.random.Float64()*float64(work-startUp)), args...)
		// The window follows the true length of a run, so that late moments are hit on any machine.
		switch got.code {
		case 0:
			work = got.took
		case -1:
			kills, work = kills+1, work+work/10
		default:
			s.Fatalf("locard %v exits %d: %s", args, got.code, got.stderr)
		}
		afterKill()
		s.ok(args...)
		afterRerun()
	}
}

func (s *site) exists(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

func TestKillAcquire(t *testing.T) {
	s, head, round := newSite(t), "", 0
	s.killRepeatedly(func() {
		if round++; round%5 == 0 { // the first acquisition is killed too
			testenv.Must(0, os.RemoveAll(s.path("case")))
			testenv.Must(0, os.RemoveAll(s.path("dev")))
			head = ""
		}
		s.work(1 << 20)
	}, acquireInto("case"), func() {
		if head != "" || s.exists("case/index.json") {
			s.verdict("case", head)
		}
	}, func() {
		head = s.tidy("case", head)
		s.holdsTheHome("case")
	})
}

func TestInterruptLeavesNothingBehind(t *testing.T) {
	s := newSite(t)
	s.work(1000)
	s.ok(acquireInto("case")...)
	head := s.tidy("case", "")
	s.work(40 << 20)
	for delay := 20 * time.Millisecond; ; delay += delay / 2 {
		got := s.run(syscall.SIGINT, delay, acquireInto("case")...)
		if now := s.tidy("case", head); got.code == 0 {
			break
		} else if now != head {
			t.Fatalf("a run that exits %d moved the head", got.code)
		}
	}
	s.holdsTheHome("case")
}

func TestKillExport(t *testing.T) {
	s, exported, head := newSite(t), "", ""
	s.work(8 << 20)
	s.killRepeatedly(func() {
		s.work(1000)
		s.ok(acquireInto("case")...)
		head = string(s.verdict("case", head).Head)
	}, []string{"export", "case", "case.tar"}, func() {
		s.verdict("case.tar", exported)
	}, func() {
		exported = s.tidy("case.tar", head)
	})
}

func TestKillPush(t *testing.T) {
	s, pushed, head := newSite(t), "", ""
	reference := testregistry.Start(t).Host + "/cases/laptop:main"
	pull := func(since string) string {
		s.ok("pull", reference, "copy", "--plain-http")
		return s.tidy("copy", since)
	}
	s.killRepeatedly(func() {
		s.work(100 << 10)
		s.ok(acquireInto("case")...)
		head = s.tidy("case", head)
	}, []string{"push", "case", reference, "--plain-http"}, func() {
		if now := pull(pushed); now != pushed && now != head {
			t.Fatalf("the registry has %s, which is neither head", now)
		}
	}, func() {
		pushed = pull(head)
	})
}

func TestKillPull(t *testing.T) {
	s, pulled, head, round := newSite(t), "", "", 0
	reference := testregistry.Start(t).Host + "/cases/laptop:main"
	s.killRepeatedly(func() {
		if round++; round%4 == 0 { // the first pull is killed too
			testenv.Must(0, os.RemoveAll(s.path("copy")))
			pulled = ""
		}
		s.work(100 << 10)
		s.ok(acquireInto("case")...)
		s.ok("push", "case", reference, "--plain-http")
		head = s.tidy("case", head)
	}, []string{"pull", reference, "copy", "--plain-http"}, func() {
		if pulled == "" && !s.exists("copy/index.json") {
			return
		}
		if now := string(s.verdict("copy", pulled).Head); now != pulled && now != head {
			t.Fatalf("the copy has %s, which is neither head", now)
		}
	}, func() {
		pulled = s.tidy("copy", head)
	})
}

func TestKillAnchor(t *testing.T) {
	s, head, proofs := newSite(t), "", 0
	calendar, authority := notary.NewCalendar(t), notary.NewAuthority(t)
	s.write("roots.pem", string(notary.PEM(authority.Root)))
	s.killRepeatedly(func() {
		s.work(1000)
		s.ok(acquireInto("case")...)
		head = s.tidy("case", head)
	}, []string{"anchor", "stamp", "case", "--calendar", calendar.URL, "--tsa", authority.URL}, func() {
		if v := s.verdict("case", head); string(v.Head) != head || len(v.Anchored.Unproven) < proofs {
			t.Fatalf("the head moved, or one of %d proofs was lost: %+v", proofs, v)
		}
	}, func() {
		s.tidy("case", head)
		v := s.verdict("case", head)
		if proofs = len(v.Anchored.Unproven); v.Anchored.Unproven[proofs-1].Event != v.Events {
			t.Fatalf("the head has no proof: %+v", v.Anchored)
		}
	})
	s.ok("verify-package", "case", "--tsa-roots", "roots.pem", "--require", "anchored")
}
