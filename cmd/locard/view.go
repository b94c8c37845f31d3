package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
)

// viewFlags choose a view of a case for the commands that read evidence and state no verdict.
type viewFlags struct {
	identityFlags
	at           int
	allowDamaged bool
}

func (f *viewFlags) register(cmd *cobra.Command) {
	f.registerChecked(cmd)
	cmd.Flags().IntVar(&f.at, "at", 0, "use the case as it was at event `N`")
}

// registerChecked is for a command that reads all of a case, and so checks every file first.
func (f *viewFlags) registerChecked(cmd *cobra.Command) {
	f.identityFlags.register(cmd)
	cmd.Flags().BoolVar(&f.allowDamaged, "allow-damaged", false, "work on the good part of a damaged case")
}

// with opens a case, checks its chain, signatures and inventories, and calls use.
func (f *viewFlags) with(cmd *cobra.Command, path string, use func(*bundle.Case, *bundle.View) error) error {
	c, err := f.open(cmd, path)
	if err != nil {
		return err
	}
	defer c.Close()
	return f.admit(cmd, c, path, use)
}

func (f *viewFlags) admit(cmd *cobra.Command, c *bundle.Case, path string, use func(*bundle.Case, *bundle.View) error) error {
	view, err := c.View(f.at)
	if faults := c.Faults(); len(faults) > 0 && !f.allowDamaged {
		return fmt.Errorf("%s is %w: %w\n'locard verify-package' names all that is affected; --allow-damaged works on the rest",
			path, bundle.ErrDamaged, faults[0])
	} else if len(faults) > 0 {
		tell(cmd, "warning: %s is damaged, and this may be incomplete: %v", path, faults[0])
	}
	if errors.Is(err, bundle.ErrEncrypted) {
		return fmt.Errorf("%s: %w; name its key with --identity", path, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	warnIfPartial(cmd, path, c.FirstEvent())
	return use(c, view)
}

// warnIfPartial says that a copy lacks its oldest volumes.
func warnIfPartial(cmd *cobra.Command, name string, firstEvent int) {
	if firstEvent > 1 {
		tell(cmd, "warning: %s starts at event %d: its earlier volumes were dropped or cut off", name, firstEvent)
	}
}
