package analyze

import (
	"strings"
	"testing"

	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

func TestAPanicOnAWorkerIsAnError(t *testing.T) {
	a := &analysis{units: make([]transcript.Unit, 10_000)}
	for _, err := range []error{
		inOrder(t.Context(), a, func(*transcript.Reader, transcript.Unit) int { panic("boom") }, func(int) error { return nil }),
		inOrder(t.Context(), a, func(*transcript.Reader, transcript.Unit) int { return 0 }, func(int) error { panic("boom") }),
	} {
		if err == nil || !strings.Contains(err.Error(), "boom") {
			t.Errorf("got %v, want the panic", err)
		}
	}
}
