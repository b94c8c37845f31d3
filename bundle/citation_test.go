package bundle

import (
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/internal/safetext"
)

func citedView(t testing.TB) (view *View, token string) {
	token = "ghp_" + strings.Repeat("a1B2c3", 6)
	path := newCasePath(t)
	h := host{"log": "old\n", "odd:2": "colon", "odd": "plain", "at@beef": "at", "db": "rows", token + "/x": "named for a token"}
	h.acquire(t, path, AcquisitionOptions{})
	h["log"] = "new\n"
	h.acquire(t, path, AcquisitionOptions{})
	_, view = openIntact(t, path)
	return view, token
}

func TestCitations(t *testing.T) {
	view, token := citedView(t)
	old := digest.FromString("old\n")
	short := old.Encoded()[:12]
	for typed, want := range map[string]struct{ citation, content string }{
		"dev/log":                          {"dev/log", "new\n"},
		"log:7":                            {"dev/log:7", "new\n"},
		"dev/log:1@" + short:               {"dev/log:1@" + short, "old\n"},
		"log@" + strings.ToUpper(short):    {"dev/log@" + short, "old\n"},
		"dev/log:1@" + old.String():        {"dev/log:1@" + old.Encoded(), "old\n"},
		old.String() + ":1":                {"dev/log:1", "old\n"},
		"dev/odd:2":                        {"dev/odd:2", "colon"},
		"dev/odd:3":                        {"dev/odd:3", "plain"},
		"dev/at@beef":                      {"dev/at@beef", "at"},
		"dev/db:a:b:-4":                    {"dev/db:a:b:-4", "rows"},
		safetext.Mask("dev/"+token) + "/x": {"dev/" + token + "/x", "named for a token"},
	} {
		citation, f, err := view.ParseCitation(typed)
		if err != nil {
			t.Errorf("%s: %v", typed, err)
		} else if got := text(t, f); citation.String() != want.citation || got != want.content {
			t.Errorf("%s is read as %s, which holds %q", typed, citation, got)
		}
	}
	if citation, _, _ := view.ParseCitation("dev/db:a:b:-4"); citation.Table != "a:b" || citation.Row != "-4" {
		t.Errorf("a row is read as %+v", citation)
	}
	for typed, want := range map[string]string{"dev/log:1@ffff": "no version", "dev/gone:1": "no file", "dev/log:0": "no file", "": "no file"} {
		if _, _, err := view.ParseCitation(typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives the error %v, want %q", typed, err, want)
		}
	}
}

// A citation that was read names the same version when it is printed and read again.
func FuzzCitation(f *testing.F) {
	view, _ := citedView(f)
	for _, seed := range []string{"log:1@0123", "dev/db:t:1", "odd:2:3", "at@beef@beef", "dev/[REDACTED:x]/x:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		citation, file, err := view.ParseCitation(typed)
		if err != nil {
			return
		}
		if citation.Name != file.Name() || citation.Line < 0 || !strings.HasPrefix(file.Digest.Encoded(), citation.Version) && !strings.HasPrefix(typed, "sha256:") {
			t.Errorf("%q is read as %+v, and gives %s", typed, citation, file.Name())
		}
	})
}
