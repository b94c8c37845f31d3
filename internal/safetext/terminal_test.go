package safetext

import "testing"

func TestLineAndBlock(t *testing.T) {
	for _, c := range []struct{ in, line, block string }{
		{"plain 日本語 \uFFFD", "plain 日本語 \uFFFD", "plain 日本語 \uFFFD"},
		{"a\x1b[2J\r\nb\t", `a\x1b[2J\r\nb\t`, "a\\x1b[2J\\r\nb\t"},
		{"\u009b1m\u202etxt\U000E0041", "<U+009B>1m<U+202E>txt<U+E0041>", "<U+009B>1m<U+202E>txt<U+E0041>"},
		{"\x9bend\xff", `\x9bend\xff`, `\x9bend\xff`},
	} {
		if got := Line(c.in); got != c.line {
			t.Errorf("Line(%q) = %q, want %q", c.in, got, c.line)
		}
		if got := Block(c.in); got != c.block {
			t.Errorf("Block(%q) = %q, want %q", c.in, got, c.block)
		}
	}
}
