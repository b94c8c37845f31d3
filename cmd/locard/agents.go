package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/acquire"
)

func newAgentsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "agents [ID]",
		Short: "Show what is collected and parsed for each agent",
		Long: `List the agents whose records are collected, whether their transcripts are
parsed, and what each parser was checked against. With an ID, show every place
that is collected, withheld or left out.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			agents := acquire.Agents()
			if len(args) == 1 {
				if agents = slices.DeleteFunc(agents, func(a acquire.Agent) bool { return !strings.EqualFold(a.ID, args[0]) }); len(agents) == 0 {
					return fmt.Errorf("no agent has the id %q; 'locard agents' lists them", args[0])
				}
			}
			switch {
			case asJSON:
				return printJSON(cmd, agents)
			case len(args) == 1:
				printAgent(cmd, agents[0])
			default:
				printAgents(cmd, agents)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the catalog as JSON")
	return cmd
}

func transcriptState(agent acquire.Agent) string {
	if agent.Parsed {
		return "parsed"
	}
	return "not parsed"
}

func printAgents(cmd *cobra.Command, agents []acquire.Agent) {
	const row = "%-15s %-28s %-12s %s"
	say(cmd, row, "ID", "AGENT", "TRANSCRIPTS", "CHECKED AGAINST")
	for _, agent := range agents {
		say(cmd, "%s", strings.TrimSpace(fmt.Sprintf(row, agent.ID, agent.Name, transcriptState(agent), agent.Checked)))
	}
	say(cmd, "")
	say(cmd, "For every agent, MCP configuration and instruction files are checked, and 'search' reads all that was collected.")
	say(cmd, "'locard agents ID' shows the places that are collected.")
}

func printAgent(cmd *cobra.Command, agent acquire.Agent) {
	say(cmd, "%s (%s): transcripts are %s", agent.Name, agent.ID, transcriptState(agent))
	if agent.Parsed {
		say(cmd, "Its parser was checked against %s.", agent.Checked)
	}
	for _, section := range []struct {
		title string
		items []string
	}{
		{"Collected from each home", agent.Stores}, {"Moved by", agent.Variables},
		{"Collected from the system", agent.System}, {"Collected from each project", agent.Project},
		{"Withheld as credentials", agent.Withheld}, {"Collected, with tokens among the evidence", agent.Mixed},
		{"Left out as caches", agent.Skipped},
	} {
		if len(section.items) > 0 {
			say(cmd, "%s:", section.title)
		}
		for _, item := range section.items {
			say(cmd, "  %s", item)
		}
	}
}
