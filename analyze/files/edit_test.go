package files

import (
	"strings"
	"testing"

	udiff "github.com/aymanbagabas/go-udiff"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

func TestPatchesWithoutLineNumbers(t *testing.T) {
	const text = "func a\nx\nfunc b\nx\n"
	for patch, want := range map[string]string{
		"@@\n-x\n+y\n":                       "func a\ny\nfunc b\nx\n",
		"@@ func b\n-x\n+y\n":                "func a\nx\nfunc b\ny\n",
		"@@\n-x\n+y\n*** End of File\n":      "func a\nx\nfunc b\ny\n",
		"@@\n+z\n":                           text + "z\n",
		" func a\n-x\n@@\n func b\n+w\n x\n": "func a\nfunc b\nw\nx\n",
		"@@\n- x\n+y\n":                      "", // only nearly there
		"@@ func c\n-x\n+y\n":                "",
	} {
		if got, err := applyEdit(text, model.Action{Patch: patch}); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q (%v), want %q", patch, got, err, want)
		}
	}
}

// FuzzEdits holds that a diff of two texts turns one into the other, that each line has an author, and that no text is a crash.
func FuzzEdits(f *testing.F) {
	f.Add("a\nb\nc", "a\nx\nc\n", "@@ -1,2 +1,2 @@\n a\n-b\n+c\n")
	f.Add("1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n", "cat > f <<'E'\na\nE\n")
	f.Fuzz(func(t *testing.T, before, after, hostile string) {
		_, _ = applyEdit(before, model.Action{Patch: hostile}) // it may refuse
		numberedLines(hostile)
		v := view{blames: true}
		for author, text := range []string{before, after, hostile} {
			if v.show(text, author, false); len(v.authors) != countLines(text) {
				t.Fatalf("%q has %d authors", text, len(v.authors))
			}
		}
		if before == "" || before == after || strings.Contains(before+after, "\r") {
			return
		}
		diff := withoutNames(udiff.Unified("", "", before, after))
		if got, err := applyEdit(before, model.Action{Patch: diff}); got != after {
			t.Fatalf("%q gives %q (%v), want %q", diff, got, err, after)
		}
	})
}
