// Package testenv finds the outside data and programs that some tests need.
// A test skips when one is absent, unless LOCARD_TEST_STRICT is set: then it fails.
package testenv

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
)

// Strict reports whether a test that lacks something must fail rather than skip.
func Strict() bool { return os.Getenv("LOCARD_TEST_STRICT") != "" }

// Thorough reports whether the long runs are wanted, as they are under .ci/run. Otherwise a test
// takes a sample of its cases, so that all the tests end in about two minutes.
func Thorough() bool { return os.Getenv("LOCARD_TEST_THOROUGH") != "" }

// Scaled returns the size of a run: thorough if the long runs are wanted, and otherwise quick.
func Scaled(quick, thorough int) int {
	if Thorough() {
		return thorough
	}
	return quick
}

// ScaleProperties is called from the init of a test package that uses rapid. It seeds the properties,
// and has them try fewer cases unless the long runs are wanted. The command line can still set both.
func ScaleProperties() {
	Must(0, flag.Set("rapid.checks", strconv.Itoa(Scaled(12, 100))))
	Must(0, flag.Set("rapid.seed", "2026"))
}

// Lack ends a test that cannot run for want of what.
func Lack(t testing.TB, what string) {
	t.Helper()
	if Strict() {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Lack(t, "the program "+name)
	}
	return path
}

// Data returns a path in the outside data: the folder that LOCARD_TEST_DATA
// names, by default "shared" beside the checkout.
func Data(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("LOCARD_TEST_DATA")
	if folder == "" {
		folder = filepath.Join(Checkout(), "..", "shared")
	}
	path := filepath.Join(folder, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Lack(t, "the outside data "+name)
	}
	return path
}

// NeedLinux skips a test of something that only Linux offers.
func NeedLinux(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("this test needs Linux")
	}
}

// The working folder is taken at start-up, before a test can change it.
var startFolder, _ = os.Getwd()

// Checkout returns the root of the source tree.
func Checkout() string {
	for folder := startFolder; ; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil || folder == filepath.Dir(folder) {
			return folder
		}
	}
}
