package leads

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyKeysAreListedProjects(t *testing.T) {
	config := `notify = ["sh", "/srv/no.sh"]
[projects."/srv/one"]
[projects . 'C:\two' ]
[projects]
"/srv/three" = { trust_level = "trusted" }
[permissions.x.filesystem]
"/etc/ssl" = "read"`
	if got, want := Projects([]byte(config)), []string{"/srv/one", `C:\two`, "/srv/three"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachSpellingOfAFolderInAHeaderIsFound(t *testing.T) {
	header := `{"cwd": "/srv/one"}` + "\n" + `{"text":"<cwd>C:\\work\\two</cwd>"}` + "\n" + `{"text":"Current working directory: /srv/three\nShell: zsh"}`
	var got []string
	InHeader(strings.NewReader(header), false, func(folder string) { got = append(got, folder) })
	if want := []string{"/srv/one", `C:\work\two`, "/srv/three"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
