package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errNotText = errors.New("it holds NUL bytes; save it as UTF-8, or as UTF-16 with a byte-order mark")

// readText reads a file that a person wrote, without its byte-order mark and with LF line ends.
func readText(name string) ([]byte, error) {
	raw, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return decodeText(name, raw)
}

func decodeText(name string, raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s: %w", name, errNotText)
	}
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), nil
}

// readLines returns the lines of a list, trimmed and unquoted, without blank ones and # comments.
func readLines(name string) (lines []string, err error) {
	text, err := readText(name)
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")) // two lists may have been joined
		if entry := strings.Trim(line, `"`); entry != "" && line[0] != '#' {
			lines = append(lines, entry)
		}
	}
	return lines, err
}
