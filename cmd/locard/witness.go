package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/anchor"
	"github.com/locard-dfir/locard/anchor/stamps"
)

// witnessFlags name whom to ask for a timestamp.
type witnessFlags struct{ stamps.Witnesses }

func (f *witnessFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.Calendars, "calendar", nil,
		"ask the OpenTimestamps calendar at this `URL`, not the public ones (repeatable)")
	cmd.Flags().StringArrayVar(&f.Authorities, "tsa", nil,
		"ask the RFC 3161 timestamp authority at this `URL`, not the public calendars (repeatable)")
}

func (f *witnessFlags) check() error {
	return errors.Join(checkServers("--calendar", f.Calendars), checkServers("--tsa", f.Authorities))
}

// anchorFlags are for a command that can stamp what it acquires. Naming a witness is asking for that.
type anchorFlags struct {
	witnesses witnessFlags
	anchor    bool
}

func (f *anchorFlags) register(cmd *cobra.Command) {
	defer underHeading(cmd, stampFlags)()
	f.witnesses.register(cmd)
	cmd.Flags().BoolVar(&f.anchor, "anchor", false, "then timestamp the head; a witness that is down never costs the acquisition")
}

func (f *anchorFlags) check() error { return f.witnesses.check() }

func (f *anchorFlags) wantsAnchor() bool {
	return f.anchor || len(f.witnesses.Calendars)+len(f.witnesses.Authorities) > 0
}

// stampIfAble only warns of a failure, and returns nil if no stamp was made.
func (f *anchorFlags) stampIfAble(cmd *cobra.Command, casePath string) *stamps.Stamped {
	if !f.wantsAnchor() {
		return nil
	}
	stamped, err := f.witnesses.StampOnce(cmd.Context(), casePath)
	switch {
	case err != nil:
		warnOfWitnesses(cmd, strings.Split(err.Error(), "\n"))
		tell(cmd, "warning: the acquisition is kept, but is not anchored; run 'locard anchor stamp' later")
		return nil
	case stamped != nil:
		warnOfWitnesses(cmd, stamped.Failures)
	}
	return stamped
}

func checkServers(flag string, addresses []string) error {
	for _, address := range addresses {
		if _, err := anchor.ParseServer(address); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	return nil
}
