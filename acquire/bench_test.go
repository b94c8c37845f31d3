package acquire_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/bundle"
)

// These exist to be profiled, on the home that LOCARD_BENCH_HOME names. The
// figures in docs/performance.md are of whole processes.
func benchOptions(b *testing.B) acquire.Options {
	home := os.Getenv("LOCARD_BENCH_HOME")
	if home == "" {
		b.Skip("set LOCARD_BENCH_HOME to a copy of a large home")
	}
	return acquire.Options{Sources: acquire.Sources{Homes: []string{home}}}
}

func benchAcquire(b *testing.B, path string) string {
	if _, err := acquire.Run(b.Context(), path, benchOptions(b)); err != nil {
		b.Fatal(err)
	}
	return path
}

func BenchmarkFirst(b *testing.B) {
	for b.Loop() {
		benchAcquire(b, filepath.Join(b.TempDir(), "case"))
	}
}

func BenchmarkUnchanged(b *testing.B) {
	path := benchAcquire(b, filepath.Join(b.TempDir(), "case"))
	for b.Loop() {
		benchAcquire(b, path)
	}
}

func BenchmarkCheck(b *testing.B) {
	path := benchAcquire(b, filepath.Join(b.TempDir(), "case"))
	for b.Loop() {
		c, err := bundle.Open(path)
		if err != nil {
			b.Fatal(err)
		}
		if _, err := c.Check(b.Context(), nil); err != nil || len(c.Faults()) > 0 || c.Close() != nil {
			b.Fatal(err, c.Faults())
		}
	}
}
