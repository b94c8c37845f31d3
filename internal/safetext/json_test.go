package safetext

import (
	"strings"
	"testing"
)

func TestJSONIsExactAndVisible(t *testing.T) {
	for in, want := range map[string]string{
		`<a href="x">\ 日本語`:            `"<a href=\"x\">\\ 日本語"`,
		"a\x1b[2J\r\n\t\x7f":           `"a\u001b[2J\r\n\t\u007f"`,
		"\u009b1m\u202etxt\U000E0041":  `"\u009b1m\u202etxt\udb40\udc41"`,
		"bad \xff, and \uFFFD as well": `"bad \ufffd, and \ufffd as well"`,
	} {
		if got := string(AppendJSONString(nil, in)); got != want {
			t.Errorf("AppendJSONString(%q) = %s, want %s", in, got, want)
		}
		var out strings.Builder
		if err := WriteJSON(&out, []string{in}, " "); err != nil || out.String() != "[\n "+want+"\n]\n" {
			t.Errorf("WriteJSON(%q) = %s, %v; want %s", in, out.String(), err, want)
		}
	}
}
