package leads

import (
	"slices"
	"strings"
	"testing"
)

func TestEachSpellingOfAFolderInAHeaderIsFound(t *testing.T) {
	header := `{"cwd": "/srv/one"}` + "\n" + `{"text":"<cwd>C:\\work\\two</cwd>"}` + "\n" + `{"text":"Current working directory: /srv/three\nShell: zsh"}`
	var got []string
	InHeader(strings.NewReader(header), false, func(folder string) { got = append(got, folder) })
	if want := []string{"/srv/one", `C:\work\two`, "/srv/three"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
