package safetext

import "strings"

const (
	privateKey = "private_key"
	// maxKeySize holds an 8,192-bit RSA key with line numbers and escapes.
	maxKeySize = 10 << 10
	// minKeyLine is shorter than the first line of any key, and longer than a word.
	minKeyLine = 32
)

// findPrivateKey takes the body between the armour lines. Whatever a tool put
// between the lines (numbers, diff marks, JSON escapes) goes with it, and a key
// that was cut short ends at its last line.
func findPrivateKey(text string, start, end int) (Secret, bool) {
	opening := text[max(start-24, 0):start]
	at := strings.LastIndex(opening, "BEGIN ")
	if at < 0 || strings.Contains(opening[at:], "-") {
		return Secret{}, false
	}
	rest := strings.TrimPrefix(text[end:], " BLOCK")
	if !strings.HasPrefix(rest, "--") && !strings.HasPrefix(rest, " --") {
		return Secret{}, false
	}
	end = len(text) - len(strings.TrimLeft(rest, " -"))
	return keyLines(text, end)
}

func findPuttyKey(text string, _, end int) (Secret, bool) { return keyLines(text, end) }

// keyLines finds the run of long base64 lines that begins soon after from.
func keyLines(text string, from int) (Secret, bool) {
	const maxGap = 200 // cipher headers, or a file name before each line
	s := Secret{Type: privateKey, Shaped: true, Start: -1, End: from}
	for i := from; i < len(text) && i-s.End < maxGap && i-from < maxKeySize; {
		if strings.HasPrefix(text[i:], "--END ") || strings.HasPrefix(text[i:], "-- END ") {
			if s.Start >= 0 {
				s.End = lastLineEnd(text, s.End, i)
			}
			break
		}
		if text[i] == '\\' {
			i += 2
			continue
		}
		stop := base64Std.span(text, i)
		if stop-i >= minKeyLine && random(text[i:stop]) {
			if s.Start < 0 {
				s.Start = i
			}
			s.End = stop
		}
		i = max(stop, i+1)
	}
	return s, s.Start >= 0
}

// lastLineEnd extends a key over its short last line, up to the closing armour.
func lastLineEnd(text string, end, armour int) int {
	for {
		tail := strings.TrimRight(text[end:armour], "- \t\r\n\\")
		if strings.HasSuffix(tail, `\n`) || strings.HasSuffix(tail, `\r`) {
			tail = tail[:len(tail)-1]
		}
		if end+len(tail) == armour {
			return armour
		}
		armour = end + len(tail)
	}
}

// keyBody returns a key's full lines, which read the same however a tool printed them.
func keyBody(value string) string {
	value = strings.NewReplacer(`\n`, "\n", `\r`, "\n").Replace(value)
	var body strings.Builder
	for line := range strings.FieldsFuncSeq(value, func(r rune) bool { return r > 0x7f || !base64Std[r] }) {
		if len(line) >= minKeyLine {
			body.WriteString(strings.TrimLeft(line, "+"))
		}
	}
	return body.String()
}
