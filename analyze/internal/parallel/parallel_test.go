package parallel

import (
	"context"
	"strings"
	"testing"
)

func TestAPanicIsAnError(t *testing.T) {
	items := make([]int, 10_000)
	workerOf := func(work func(int) (int, error)) func(context.Context) func(int) (int, error) {
		return func(context.Context) func(int) (int, error) { return work }
	}
	for _, err := range []error{
		InOrder(t.Context(), items, workerOf(func(int) (int, error) { panic("boom") }), func(int) error { return nil }),
		InOrder(t.Context(), items, workerOf(func(int) (int, error) { return 0, nil }), func(int) error { panic("boom") }),
	} {
		if err == nil || !strings.Contains(err.Error(), "boom") {
			t.Errorf("got %v, want the panic", err)
		}
	}
}
