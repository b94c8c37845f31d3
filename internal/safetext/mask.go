package safetext

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/locard-dfir/locard/internal/safetext/literal"
)

// A Secret is a credential found in a text.
type Secret struct {
	Type       string // such as "github_token" or "password"
	Value      string // without colour codes; it may be a slice of the text, so clone it to keep it
	Start, End int
	// Shaped means that the value has a known family's form. Any other secret
	// is known only by where it stands, as after "password=".
	Shaped bool
}

// Fingerprint names a secret without revealing it, alike on every machine. A
// weak password can be guessed from it, so publish it for shaped secrets only.
func (s Secret) Fingerprint() string {
	value := s.Value
	if s.Type == privateKey {
		value = keyBody(value)
	}
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:8])
}

// A finder examines the place where its cue, text[start:end], was seen.
type finder func(text string, start, end int) (Secret, bool)

type cue struct {
	word string
	find finder
}

var cues = sync.OnceValues(func() (*literal.Set, []cue) {
	all := slices.Concat(shapeCues(), contextCues())
	words := make([]string, len(all))
	for i, c := range all {
		words[i] = c.word
	}
	return literal.NewSet(words...), all
})

// Secrets returns the secrets in text, in order and without overlap. Documented
// sample values, variables and masks are not secrets.
func Secrets(text string) []Secret {
	plain, removals := withoutColours(text)
	found := secretsInPlain(plain)
	for i, s := range found {
		found[i].Start = originalOffset(s.Start, removals)
		found[i].End = originalOffset(s.End-1, removals) + 1
	}
	return found
}

func secretsInPlain(text string) []Secret {
	set, all := cues()
	var found []Secret
	shapedUntil := 0
	for start, i := range set.All(text) {
		if start < shapedUntil {
			continue
		}
		s, ok := all[i].find(text, start, start+len(all[i].word))
		if !ok || s.End <= s.Start {
			continue
		}
		if s.Shaped {
			shapedUntil = s.End
		}
		if s.Value = text[s.Start:s.End]; !placeholder(s) {
			found = append(found, s)
		}
	}
	return disjoint(text, found)
}

// disjoint joins secrets that overlap. A known shape gives the better name.
func disjoint(text string, found []Secret) []Secret {
	slices.SortStableFunc(found, func(a, b Secret) int { return cmp.Compare(a.Start, b.Start) })
	kept := found[:0]
	for _, s := range found {
		if len(kept) == 0 || s.Start >= kept[len(kept)-1].End {
			kept = append(kept, s)
			continue
		}
		last := &kept[len(kept)-1]
		if s.Shaped && !last.Shaped {
			last.Type, last.Shaped = s.Type, true
		}
		last.End = max(last.End, s.End)
		last.Value = text[last.Start:last.End]
	}
	return kept
}

// Mask replaces each secret in s, and nothing around it, with [REDACTED:type].
func Mask(s string) string { return replace(s, Secrets(s), 0, len(s)) }

// Excerpt returns about the first size bytes of s, masked, with "…" where it
// was cut. A secret that crosses the cut is masked too. The cost follows size,
// not the length of s.
func Excerpt(s string, size int) string { return (*Masker)(nil).Excerpt(s, size) }

// ExcerptAt is like Excerpt, starting at the byte offset from.
func ExcerptAt(s string, from, size int) string { return (*Masker)(nil).ExcerptAt(s, from, size) }

// Truncate cuts s as Excerpt does, and masks nothing.
func Truncate(s string, size int) string {
	to := runeStart(s, size)
	return s[:to] + ellipsis(to < len(s))
}

func ellipsis(cut bool) string {
	if cut {
		return "…"
	}
	return ""
}

func runeStart(s string, i int) int {
	i = min(max(i, 0), len(s))
	for back := 0; back < utf8.UTFMax-1 && i > 0 && i < len(s) && !utf8.RuneStart(s[i]); back++ {
		i--
	}
	return i
}

// replace returns s[from:to] with every secret that reaches into it masked.
func replace(s string, secrets []Secret, from, to int) string {
	var out strings.Builder
	for _, secret := range secrets {
		if secret.End <= from || secret.Start >= to {
			continue
		}
		out.WriteString(s[from:max(from, secret.Start)])
		out.WriteString("[REDACTED:" + secret.Type + "]")
		from = min(secret.End, to)
	}
	if out.Len() == 0 {
		return s[from:to]
	}
	return out.String() + s[from:to]
}
