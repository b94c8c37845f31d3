package config

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-faster/jx"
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
	var e jx.Encoder
	if err := encode(&e, tree, 1); err != nil {
		return nil, err
	}
	return record.Parse(e.Bytes())
}

func encode(e *jx.Encoder, tree any, depth int) error {
	switch {
	case depth > record.MaxDepth:
		return record.ErrDepth
	case len(e.Bytes()) > 2*maxConverted:
		return errConverted
	}
	switch tree := tree.(type) {
	case nil:
		e.Null()
	case bool:
		e.Bool(tree)
	case int, int64:
		e.RawStr(fmt.Sprint(tree))
	case []any:
		e.ArrStart()
		for _, item := range tree {
			if err := encode(e, item, depth+1); err != nil {
				return err
			}
		}
		e.ArrEnd()
	case map[string]any:
		e.ObjStart()
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			e.FieldStart(key)
			if err := encode(e, tree[key], depth+1); err != nil {
				return err
			}
		}
		e.ObjEnd()
	case map[any]any: // YAML with a key such as 1 or true, which no client reads
		named := map[string]any{}
		for key, member := range tree {
			if name, ok := key.(string); ok {
				named[name] = member
			}
		}
		return encode(e, named, depth)
	default:
		e.Str(fmt.Sprint(tree))
	}
	return nil
}
