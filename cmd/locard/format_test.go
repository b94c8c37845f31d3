package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/locard-dfir/locard/internal/testenv"
)

// TestWithStandardTools checks cases with OpenSSH, age and the recipe of docs/format.md,
// which is run as it is printed, with no program on PATH but those that it names.
func TestWithStandardTools(t *testing.T) {
	testenv.NeedLinux(t)
	testenv.Program(t, "age-keygen")
	tools := t.TempDir()
	for _, name := range []string{"jq", "sha256sum", "ssh-keygen", "zstd", "tar"} {
		if err := os.Symlink(testenv.Program(t, name), filepath.Join(tools, name)); err != nil {
			t.Fatal(err)
		}
	}
	recipe := "PATH=" + tools + "\n" + shellBlocks(t, "format.md")
	testscript.Run(t, withScripts(scriptParams("testdata/tools"), map[string]string{"recipe.sh": recipe}))
}
