package config

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// The limits on configuration that is not plain JSON. Its parsers recurse with no
// bound of their own, and a YAML alias can stand for any amount of text.
const (
	maxConverted = 16 << 20
	maxOpenings  = 50_000
)

var (
	errConverted = fmt.Errorf("%w of %d MiB for YAML, TOML or JSON with comments", model.ErrLimit, maxConverted>>20)
	errOpenings  = fmt.Errorf("%w of %d lists and tables in YAML, TOML or JSON with comments", model.ErrLimit, maxOpenings)
)

// decode parses text in the format that name's extension gives. For JSON it also
// returns the bytes that the value points into, which have text's offsets.
func decode(name, text string) (*record.Value, []byte, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil, nil
	}
	switch strings.ToLower(path.Ext(name)) {
	case ".toml":
		if strings.Count(text, ".") > maxOpenings { // each dot in a key opens a table
			return nil, nil, errOpenings
		}
		v, err := convert(toml.Unmarshal, text)
		return v, nil, err
	case ".yaml", ".yml":
		v, err := convert(yaml.Unmarshal, text)
		return v, nil, err
	}
	source := []byte(text)
	v, err := record.Parse(source)
	if err == nil || errors.Is(err, model.ErrLimit) {
		return v, source, err
	}
	if err := checkSize(text); err != nil {
		return nil, nil, err
	}
	// A comment on the last line needs its line ending.
	if source, err = hujson.Standardize(append(source, '\n')); err != nil {
		return nil, nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	v, err = record.Parse(source)
	return v, source, err
}

func checkSize(text string) error {
	switch {
	case len(text) > maxConverted:
		return errConverted
	case strings.Count(text, "[")+strings.Count(text, "{") > maxOpenings:
		return errOpenings
	}
	return nil
}

// convert turns TOML or YAML into JSON, so that each setting has one reader.
func convert(unmarshal func([]byte, any) error, text string) (*record.Value, error) {
	if err := checkSize(text); err != nil {
		return nil, err
	}
	var tree any
	if err := unmarshal([]byte(text), &tree); err != nil {
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := located.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return nil, err
	}
	room := 2 * maxConverted
	plain, err := plainTree(tree, 1, &room)
	if err != nil {
		return nil, err
	}
	return record.Of(plain)
}

// plainTree copies a tree with only what JSON can hold. It takes the size of each value from room, as often as an alias repeats it.
func plainTree(tree any, depth int, room *int) (any, error) {
	const leastSize = 2
	*room -= leastSize
	if *room < 0 {
		return nil, errConverted
	}
	if depth > record.MaxDepth {
		return nil, record.ErrDepth
	}
	switch tree := tree.(type) {
	case nil, bool, int, int64:
		return tree, nil
	case []any:
		list := make([]any, len(tree))
		for i, item := range tree {
			var err error
			if list[i], err = plainTree(item, depth+1, room); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		return plainMap(tree, depth, room)
	case map[any]any:
		return plainMap(tree, depth, room)
	}
	text := fmt.Sprint(tree)
	*room -= len(text)
	return text, nil
}

// plainMap leaves out a key such as YAML's 1 or true, which no client reads.
func plainMap[K comparable](tree map[K]any, depth int, room *int) (any, error) {
	members := map[string]any{}
	for key, member := range tree {
		name, isText := any(key).(string)
		if !isText {
			continue
		}
		*room -= len(name)
		var err error
		if members[name], err = plainTree(member, depth+1, room); err != nil {
			return nil, err
		}
	}
	return members, nil
}
