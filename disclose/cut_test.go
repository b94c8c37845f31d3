package disclose

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/locard-dfir/locard/internal/testenv"
)

var fakeToken = "ghp_" + strings.Repeat("a1B2c3", 6)

func TestMaskingChangesNothingButTheSecret(t *testing.T) {
	for text, want := range map[string]string{
		`{"a" : "x\nTOKEN\u00e9\/"}`:                          `{"a" : "x\n[REDACTED:github_token]\u00e9\/"}`,
		`{"password":"c0rrect\"horse9"}`:                      `{"password":"[REDACTED:password]`,
		`{"arguments":"{\"cmd\":\"echo \\\"\\nTOKEN\\\"\"}"}`: `{"arguments":"{\"cmd\":\"echo \\\"\\n[REDACTED:github_token]\\\"\"}"}`,
		"{\"a\":1}\ncut short TOKEN\n{\"b\":\"TOKEN\"}\n":     "{\"a\":1}\ncut short [REDACTED:github_token]\n{\"b\":\"[REDACTED:github_token]\"}\n",
	} {
		if got, _ := new(masker).mask([]byte(strings.ReplaceAll(text, "TOKEN", fakeToken))); !strings.HasPrefix(string(got), want) {
			t.Errorf("%s is masked as %s", text, got)
		}
	}
}

// A masked text lies over its original, and JSON stays JSON.
func FuzzMask(f *testing.F) {
	f.Add(`{"a":["--password","hunter2hunter2","\ud83d\ude00` + fakeToken + `\ud83d"],"b":"{\"token\":\"abc123abc123abc\\n\"}"}`)
	f.Add("password=abcd1234efgh\n[\"" + fakeToken + "\"]")
	f.Fuzz(func(t *testing.T, text string) {
		masked, _ := new(masker).mask([]byte(text))
		if !bytes.Equal(masked, []byte(text)) && !isMaskOf(masked, []byte(text)) {
			t.Errorf("%q does not lie over its original", masked)
		}
		if isRecord := strings.HasPrefix(text, "{") && jsontext.Value(text).IsValid(); isRecord && !jsontext.Value(masked).IsValid(jsontext.AllowDuplicateNames(true)) {
			t.Errorf("%q is no longer JSON", masked)
		}
	})
}

func TestAListOfProjectsKeepsOnlyTheChosen(t *testing.T) {
	text := []byte(`model = "x"
projects."/home/a/other".trust_level = "trusted"
[mcp_servers.s]
args = ["/srv/tool", "/srv/data"]
[projects."/home/a/other"]
trust_level = "trusted"
[projects.'C:\shop']
trust_level = "trusted"
[projects]
"/home/a/third" = { trust_level = "trusted" }
`)
	kept := string(testenv.Must(keepLines(text, withoutOtherProjects(text, func(folder string) bool { return folder == `C:\shop` }))))
	if strings.Contains(kept, "/home/a") || !strings.Contains(kept, "/srv/data") || strings.Count(kept, "trusted") != 1 {
		t.Errorf("it keeps\n%s", kept)
	}
}

// What is picked from a list of projects can always be cut from it, and is JSON.
func FuzzMembers(f *testing.F) {
	f.Add(`{"mcpServers":{},"projects":{"/a":{"allowedTools":[1],"x":2},"/a":3}}`)
	f.Fuzz(func(t *testing.T, text string) {
		paths := steeringMembers([]byte(text), func(string) bool { return true }, nil)
		kept, err := keepMembers([]byte(text), paths)
		if err == nil && !jsontext.Value(kept).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			t.Errorf("it keeps %q", kept)
		}
		if err != nil && jsontext.Value(text).IsValid() {
			t.Error(err)
		}
	})
}
