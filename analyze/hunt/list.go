package hunt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// remark is what an advisory writes after an indicator.
	remark = regexp.MustCompile(`\s+(?:[(\[].*|[-–—:#|]+\s.*|//.*)$|:\s.*$`)
	// blockedHost is a line of a hosts file.
	blockedHost    = regexp.MustCompile(`^(?:0\.0\.0\.0|127\.0\.0\.1|::1?)\s+(\S+)$`)
	checksumLine   = regexp.MustCompile(`^([[:xdigit:]]{64})\s`) // as sha256sum prints it
	spacedVersion  = regexp.MustCompile(`^(@?[\w.-]+(?:/[\w.-]+)?)\s+\(?(?:version\s+)?v?(\d+(?:\.\d+)+[\w.+-]*)\)?$`)
	versionRange   = regexp.MustCompile(`^@?[\w./-]+\s*(?:@\s*[<>^~*]|[<>]=?\s*v?\d|~=|@v?\d[\d.]*(?:[x*]|\s*(?:-|\|\||,)\s*v?\d+\.))`)
	uncheckableSum = regexp.MustCompile(`^(?:[[:xdigit:]]{32}|[[:xdigit:]]{40})$`)
)

// ParseAll is Parse for the lines of a list as people paste them: with a remark after the indicator,
// or a space before a version. It refuses a line that could only be matched as text by mistake, since
// that would clear every host.
func ParseAll(values []string) (indicators []Indicator, err error) {
	for _, value := range values {
		indicator := Parse(withoutRemark(value))
		words := strings.Fields(indicator.Value)
		switch {
		case versionRange.MatchString(value):
			return nil, fmt.Errorf("%q gives a range of versions: list each version, or pkg:TYPE/NAME for all of them", value)
		case len(words) > 1 && indicator.Type != "path" && slices.ContainsFunc(words, isMoreThanText),
			len(words) > 1 && isMoreThanText(words[0]) && Parse(words[0]).Type != "path":
			return nil, fmt.Errorf("%q holds an indicator among other words: put each on a line of its own, and start a remark with #", value)
		}
		indicators = append(indicators, indicator)
	}
	return indicators, nil
}

func isMoreThanText(word string) bool { return Parse(strings.Trim(word, ",;.()")).Type != "text" }

func withoutRemark(value string) string {
	for _, text := range []string{value, remark.ReplaceAllString(value, "")} {
		if digest := checksumLine.FindStringSubmatch(text); digest != nil {
			return digest[1]
		}
		if host := blockedHost.FindStringSubmatch(text); host != nil {
			return host[1]
		}
		// "IP 192.0.2.7" is no package.
		if parts := spacedVersion.FindStringSubmatch(text); parts != nil && Parse(parts[2]).Type != "address" {
			return parts[1] + "@" + parts[2]
		}
		if text != value && isMoreThanText(text) {
			return text
		}
	}
	return value
}

// IsOtherDigest reports whether the indicator looks like an MD5 or a SHA-1 digest, by which no file of a case can be found.
func (i *Indicator) IsOtherDigest() bool { return uncheckableSum.MatchString(i.key) }
