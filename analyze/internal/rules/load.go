package rules

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"go.yaml.in/yaml/v3"
)

// Load reads rule files. No rule may have one of the reserved names. An error
// starts with the file and the line.
func Load(files, reserved []string) (*Set, error) {
	set := &Set{}
	digest := sha256.New()
	for _, name := range files {
		content, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		digest.Write(fmt.Appendf(nil, "%q %q\n", name, content))
		l := &loader{set: set, file: name, reserved: reserved}
		if err := l.load(content); err != nil {
			return nil, err
		}
	}
	set.Digest = hex.EncodeToString(digest.Sum(nil))
	return set, nil
}

type loader struct {
	set      *Set
	file     string
	reserved []string
}

func (l *loader) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", l.file, line, fmt.Sprintf(format, args...))
}

func (l *loader) load(content []byte) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			if place, ok := strings.CutPrefix(err.Error(), "yaml: line "); ok {
				return fmt.Errorf("%s:%s", l.file, place)
			}
			return fmt.Errorf("%s: %w", l.file, err)
		}
		sections, err := l.fields(document.Content[0], "", "rules suppressions")
		if err != nil {
			return err
		}
		if err := errors.Join(l.each(sections["rules"], l.rule), l.each(sections["suppressions"], l.suppression)); err != nil {
			return err
		}
	}
}

func isNull(n *yaml.Node) bool { return n == nil || n.Tag == "!!null" }

// fields reads a mapping. Its required keys must have text.
func (l *loader) fields(n *yaml.Node, required, optional string) (map[string]*yaml.Node, error) {
	known := strings.Fields(required + " " + optional)
	if n.Kind != yaml.MappingNode && !isNull(n) {
		return nil, l.errorAt(n.Line, "expected the keys %s", strings.Join(known, ", "))
	}
	fields := map[string]*yaml.Node{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		if !slices.Contains(known, key.Value) {
			return nil, l.errorAt(key.Line, "unknown key %q: expected %s", key.Value, strings.Join(known, ", "))
		}
		if fields[key.Value] != nil {
			return nil, l.errorAt(key.Line, "%s is given twice", key.Value)
		}
		if fields[key.Value] = pair[1]; pair[1].Alias != nil {
			fields[key.Value] = pair[1].Alias
		}
	}
	for key := range strings.FieldsSeq(required) {
		if isNull(fields[key]) || strings.TrimSpace(fields[key].Value) == "" {
			return nil, l.errorAt(n.Line, "this entry needs a text for %q", key)
		}
	}
	return fields, nil
}

func (l *loader) each(list *yaml.Node, read func(*yaml.Node) error) error {
	if isNull(list) {
		return nil
	}
	if list.Kind != yaml.SequenceNode {
		return l.errorAt(list.Line, "expected a list")
	}
	for _, entry := range list.Content {
		if err := read(entry); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) rule(n *yaml.Node) error {
	f, err := l.fields(n, "name severity title when", "techniques")
	if err != nil {
		return err
	}
	r := Rule{Name: f["name"].Value, Title: f["title"].Value, Severity: strings.ToLower(f["severity"].Value), Techniques: []string{}}
	switch {
	case !regexp.MustCompile(`^[\pL\pN_.-]+$`).MatchString(r.Name):
		return l.errorAt(f["name"].Line, "the name %q may hold only letters, digits, _, . and -", r.Name)
	case slices.Contains(l.reserved, r.Name) || slices.ContainsFunc(l.set.Rules, func(other Rule) bool { return other.Name == r.Name }):
		return l.errorAt(f["name"].Line, "the name %q is taken", r.Name)
	case !slices.Contains([]string{"low", "medium", "high"}, r.Severity):
		return l.errorAt(f["severity"].Line, "%q is not a severity: use low, medium or high", r.Severity)
	}
	err = l.each(f["techniques"], func(id *yaml.Node) error {
		r.Techniques = append(r.Techniques, id.Value)
		return nil
	})
	if err != nil {
		return err
	}
	r.Condition, err = l.compile(f["when"], callSubject)
	l.set.Rules = append(l.set.Rules, r)
	return err
}

func (l *loader) suppression(n *yaml.Node) error {
	f, err := l.fields(n, "reason when", "")
	if err != nil {
		return err
	}
	condition, err := l.compile(f["when"], findingSubject)
	l.set.Suppressions = append(l.set.Suppressions, Suppression{strings.TrimSpace(f["reason"].Value), condition})
	return err
}

func (l *loader) compile(n *yaml.Node, of subject) (Condition, error) {
	env, err := of.env()
	if err != nil {
		return Condition{}, err
	}
	line := n.Line
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		line++ // the text starts under the | or >
	}
	tree, issues := env.Compile(n.Value)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return Condition{}, l.errorAt(line+max(first.Location.Line()-1, 0), "%s", strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if !tree.OutputType().IsExactType(cel.BoolType) {
		return Condition{}, l.errorAt(line, "the condition gives a %s, and must be true or false", tree.OutputType())
	}
	// Optimizing also compiles each literal regular expression, and so checks it.
	program, err := env.Program(tree, cel.EvalOptions(cel.OptOptimize), cel.CostLimit(maxCost))
	if err != nil {
		return Condition{}, l.errorAt(line, "%v", err)
	}
	return Condition{fmt.Sprintf("%s:%d", l.file, line), of.name, program}, nil
}
