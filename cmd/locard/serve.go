package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/report"
	"github.com/locard-dfir/locard/report/serve"
)

type serveOptions struct {
	lookFlags
	record recordFlags
	port   int
}

func newServeCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve CASE",
		Short: "Work through a case of any size in your browser",
		Long: `Check and analyze a case, and show the page of report.html over all of it: every
record whole, and a search that agrees with 'locard search'. With --key, the page
also records your verdicts, as 'locard mark' does.

It listens on loopback only, and prints an address that works once, for one
browser. Secrets are masked as in the reports. Ctrl-C stops it.`,
		Example: "  locard serve case --out-dir reports\n  locard serve case --out-dir reports --key ~/.ssh/locard --signers allowed_signers",
		Args:    operands(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	o.register(cmd, "")
	o.record.register(cmd)
	cmd.Flags().IntVar(&o.port, "port", 0, "listen on port `N` of 127.0.0.1 (default: a free one)")
	return cmd
}

func (o *serveOptions) run(cmd *cobra.Command, casePath string) error {
	options := serve.Options{Port: o.port, Open: func() (*serve.Case, error) { return o.openCase(cmd, casePath) }}
	if cmd.Flags().Changed("key") {
		o.record.wanted = true
		recorder, err := o.record.prepare(cmd, casePath)
		if err != nil {
			return fmt.Errorf("--key: %w", err)
		}
		options.Mark = func(open *serve.Case, id, verdict, note string) error {
			return recorder.mark(cmd, open.Report.Result, id, verdict, note)
		}
	}
	server, err := serve.Listen(cmd.Context(), options)
	if err != nil {
		return err
	}
	tell(cmd, "Open this address in your browser. It works once. Ctrl-C stops the server.")
	say(cmd, "%s", server.URL())
	return server.Serve(cmd.Context())
}

func (o *serveOptions) openCase(cmd *cobra.Command, casePath string) (*serve.Case, error) {
	l, err := o.openLook(cmd, casePath)
	if err != nil {
		return nil, err
	}
	served, err := reportOn(l)
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	return &serve.Case{Bundle: l.c, Report: served, Close: func() error { return errors.Join(served.Result.Close(), l.close()) }}, nil
}

func reportOn(l *look) (*report.Report, error) {
	if err := l.check(); err != nil {
		return nil, err
	}
	options, done := l.analyzing()
	defer done()
	result, err := analyze.Run(l.cmd.Context(), l.c, options)
	if err != nil {
		return nil, err
	}
	return &report.Report{Result: result, Verdict: l.verdict}, nil
}
