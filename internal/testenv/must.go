package testenv

import (
	"os"
	"testing"
)

// Must returns the value of a step that a test takes for granted, and panics if the step failed.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Symlink makes a link, and skips the test on a system that cannot. Wine says that it has, and has not.
func Symlink(t testing.TB, target, name string) {
	t.Helper()
	err := os.Symlink(target, name)
	if err == nil {
		_, err = os.Readlink(name)
	}
	if err != nil {
		t.Skipf("this system cannot make links: %v", err)
	}
}
