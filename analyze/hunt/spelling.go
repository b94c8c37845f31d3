package hunt

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// Python's index takes "-", "_" and "." in a name for one another, and Rust's the first two.
var (
	separator     = regexp.MustCompile(`[-_.]`)
	oneSeparator  = strings.NewReplacer("_", "-", ".", "-")
	lenientIndex  = regexp.MustCompile(`^pkg:/*(?:pypi|cargo)/`)
	namesItsIndex = regexp.MustCompile(`^(?:pkg:|npm:|@)`)
)

// hasOneSpelling reports whether a package, as a list gives it, is of an index where another separator makes another package.
func hasOneSpelling(text string) bool {
	return namesItsIndex.MatchString(text) && !lenientIndex.MatchString(text)
}

// anySpelling matches a name in each spelling that means the same package.
func (i *Indicator) anySpelling(name string) string {
	if i.oneSpelling {
		return regexp.QuoteMeta(name)
	}
	words := separator.Split(name, -1)
	for n, word := range words {
		words[n] = regexp.QuoteMeta(word)
	}
	return strings.Join(words, separator.String())
}

// startsWithName reports whether an argument starts with the package's name, in any of its spellings.
func (i *Indicator) startsWithName(arg string) bool {
	if i.oneSpelling {
		return strings.HasPrefix(arg, i.key)
	}
	return strings.HasPrefix(oneSeparator.Replace(arg), oneSeparator.Replace(i.key))
}

// anyAddressIn matches each address of an IPv4 range.
func anyAddressIn(network netip.Prefix) string {
	var octets []string
	for n, first := range network.Addr().As4() {
		freeBits := min(8, max(0, 8*(n+1)-network.Bits()))
		if freeBits == 8 {
			octets = append(octets, `\d{1,3}`)
			continue
		}
		var values []string
		for step := range 1 << freeBits {
			values = append(values, strconv.Itoa(int(first)+step))
		}
		octets = append(octets, `(?:`+strings.Join(values, "|")+`)`)
	}
	return strings.Join(octets, `\.`)
}
