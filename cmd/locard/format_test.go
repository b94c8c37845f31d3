package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/locard-dfir/locard/internal/testenv"
)

// The recipe is run exactly as docs/format.md prints it, with no program on PATH but those that it names.
func TestFormatRecipe(t *testing.T) {
	testenv.NeedLinux(t)
	page, err := os.ReadFile(filepath.Join(testenv.Checkout(), "docs", "format.md"))
	if err != nil {
		t.Fatal(err)
	}
	recipe := regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(page)[1]
	tools := t.TempDir()
	for _, name := range []string{"jq", "sha256sum", "ssh-keygen", "zstd", "tar"} {
		if err := os.Symlink(testenv.Program(t, name), filepath.Join(tools, name)); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Program(t, "age-keygen")
	params := scriptParams("testdata/tools")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		if err := os.WriteFile(filepath.Join(env.WorkDir, "recipe.sh"), bytes.Join([][]byte{[]byte("PATH=" + tools), recipe}, []byte("\n")), 0o600); err != nil {
			return err
		}
		return setup(env)
	}
	testscript.Run(t, params)
}
