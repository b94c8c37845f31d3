package main

import (
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// nameMasking hides the secrets in the names that a command lists. An agent that is told to
// save a token may well put it in a file's name.
type nameMasking struct{ off bool }

func (m *nameMasking) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&m.off, "no-redact", false, "do not mask secrets in names")
}

func (m nameMasking) text(text string) string {
	if m.off {
		return text
	}
	return safetext.Mask(text)
}

// file returns a copy of a record to print. f may be nil.
func (m nameMasking) file(f *bundle.File) *bundle.File {
	if f == nil {
		return nil
	}
	shown := *f
	for _, field := range []*string{&shown.Path, &shown.Root, &shown.As, &shown.LinkTarget, &shown.LeadsTo, &shown.Error} {
		*field = m.text(*field)
	}
	return &shown
}

func (m nameMasking) roots(roots []bundle.Root) []bundle.Root {
	shown := make([]bundle.Root, len(roots))
	for i, root := range roots {
		root.Path, root.HostPath, root.Detail = m.text(root.Path), m.text(root.HostPath), m.text(root.Detail)
		shown[i] = root
	}
	return shown
}
