package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/acquire/schedule"
)

func newScheduleCommand() *cobra.Command {
	return commandGroup("schedule", "Acquire every hour, with the system's own scheduler",
		newSchedulePrintCommand(), newScheduleInstallCommand(), newScheduleRemoveCommand(), newScheduleStatusCommand(), newScheduleRunCommand())
}

// schedulerFlags choose one schedule of one scheduler.
type schedulerFlags struct {
	kind, name string
	system     bool
	asJSON     bool
}

func (f *schedulerFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kind, "scheduler", "", "use this `KIND`: systemd, cron, launchd or windows (default: this machine's)")
	cmd.Flags().StringVar(&f.name, "name", "default", "`NAME` of the schedule, where a machine has several")
	cmd.Flags().BoolVar(&f.system, "system", false, "run as the administrator, whoever is logged in")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print the result as JSON")
}

func (f *schedulerFlags) scheduler() (schedule.Scheduler, error) {
	if f.kind == "" {
		f.kind = schedule.Native()
	}
	home, err := os.UserHomeDir()
	if err != nil && !f.system {
		return nil, err
	}
	config, _ := os.UserConfigDir() // it fails only where the home does
	return schedule.New(f.kind, schedule.Account{System: f.system, Home: home, Config: config})
}

func (f *schedulerFlags) report(cmd *cobra.Command, installed bool, text string) error {
	if f.asJSON {
		return printJSON(cmd, map[string]any{"name": f.name, "scheduler": f.kind, "installed": installed})
	}
	say(cmd, "%s", text)
	return nil
}

// historyFolder is where the runs of this user's schedules are recorded.
func historyFolder() (string, error) {
	config, err := os.UserConfigDir()
	return filepath.Join(config, "locard", "schedules"), err
}

func newSchedulePrintCommand() *cobra.Command {
	var flags definitionFlags
	cmd := &cobra.Command{
		Use:   "print CASE",
		Short: "Print the definition of an hourly acquisition, and change nothing",
		Args:  operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			scheduler, job, err := flags.job(cmd, args[0])
			if err != nil {
				return err
			}
			files, err := scheduler.Define(job)
			if err != nil {
				return err
			}
			if flags.asJSON {
				return printJSON(cmd, map[string]any{"scheduler": flags.kind, "files": files})
			}
			for _, file := range files {
				if len(files) > 1 {
					say(cmd, "# %s", file.Name)
				}
				fmt.Fprint(cmd.OutOrStdout(), file.Content)
			}
			return nil
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&flags.program, "program", "",
		"write it for another machine, where Locard is at this `PATH`; paths are kept as written")
	return cmd
}

func newScheduleInstallCommand() *cobra.Command {
	var flags definitionFlags
	cmd := &cobra.Command{
		Use:     "install CASE",
		Short:   "Start acquiring into a case every hour",
		Example: "  locard schedule install ~/case --key ~/.ssh/locard --anchor --push registry.example.org/cases/laptop-17:main",
		Args:    operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			scheduler, job, err := flags.job(cmd, args[0])
			if err != nil {
				return err
			}
			if err := flags.checkUnattended(cmd, args[0]); err != nil {
				return err
			}
			if err := scheduler.Install(cmd.Context(), job); err != nil {
				return fmt.Errorf("%w\nnothing was installed; --scheduler and --system choose another place", err)
			}
			return flags.report(cmd, true, fmt.Sprintf("Installed the schedule %q with %s: it runs at minute %d of every hour. 'locard schedule status' shows how it goes.",
				flags.name, flags.kind, job.Minute))
		},
	}
	flags.register(cmd)
	return cmd
}

func newScheduleRemoveCommand() *cobra.Command {
	var flags schedulerFlags
	cmd := &cobra.Command{
		Use:   "remove",
		Short: "Stop a schedule, and keep its case",
		Args:  operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			scheduler, err := flags.scheduler()
			if err != nil {
				return err
			}
			if installed, err := scheduler.Installed(cmd.Context(), flags.name); err != nil {
				return err
			} else if !installed {
				return fmt.Errorf("%s has no schedule %q; give the --name, --scheduler and --system that it was installed with",
					flags.kind, flags.name)
			}
			if err := scheduler.Remove(cmd.Context(), flags.name); err != nil {
				return err
			}
			return flags.report(cmd, false, fmt.Sprintf("Removed the schedule %q. Its case is kept.", flags.name))
		},
	}
	flags.register(cmd)
	return cmd
}

// scheduleStatus is the --json result of schedule status.
type scheduleStatus struct {
	Name      string `json:"name"`
	Scheduler string `json:"scheduler"`
	Installed bool   `json:"installed"`
	Failing   bool   `json:"failing"`
	// Incomplete says that the latest run succeeded, and could not read everything.
	Incomplete bool `json:"incomplete"`
	schedule.History
}

func newScheduleStatusCommand() *cobra.Command {
	var flags schedulerFlags
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show whether a schedule is installed, its last success and its last error",
		Args:  operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			scheduler, err := flags.scheduler()
			if err != nil {
				return err
			}
			folder, err := historyFolder()
			if err != nil {
				return err
			}
			history, err := schedule.ReadHistory(folder, flags.name)
			if err != nil {
				return err
			}
			installed, err := scheduler.Installed(cmd.Context(), flags.name)
			if err != nil {
				tell(cmd, "warning: the scheduler could not be asked: %v", err)
			}
			status := scheduleStatus{Name: flags.name, Scheduler: flags.kind, Installed: installed, Failing: history.Failing(), History: history}
			status.Incomplete = !status.Failing && history.LastSuccess != nil && history.LastSuccess.Incomplete
			if flags.asJSON {
				return printJSON(cmd, status)
			}
			printScheduleStatus(cmd, status)
			return nil
		},
	}
	flags.register(cmd)
	return cmd
}

func printScheduleStatus(cmd *cobra.Command, s scheduleStatus) {
	state := "not installed with " + s.Scheduler
	if s.Installed {
		state = "installed with " + s.Scheduler
	}
	if s.Failing {
		state += "; the latest run FAILED"
	} else if s.Incomplete {
		state += "; the latest run was INCOMPLETE"
	}
	say(cmd, "schedule      %s, %s", s.Name, state)
	if !s.RunningSince.IsZero() {
		say(cmd, "running since %s", s.RunningSince.Format(time.RFC3339))
	}
	describe := func(outcome *schedule.Outcome) string {
		if outcome == nil {
			return "none"
		}
		return outcome.Time.Format(time.RFC3339) + "  " + outcome.Message
	}
	say(cmd, "last success  %s", describe(s.LastSuccess))
	say(cmd, "last error    %s", describe(s.LastError))
}
