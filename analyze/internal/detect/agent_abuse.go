package detect

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

var agentAbuse = &Detector{
	Name:        "agent_abuse",
	Description: "An agent was set to hunt for secrets with nobody watching.",
	High:        "an agent started by a script or another agent, unattended, with a prompt to hunt for secrets: all three",
	Techniques:  []string{"T1552", "T1119", "AML.T0103"},
	call:        findStartedAgent,
	session:     findHuntingSession,
}

// unattendedAgents are the ways to start an agent that asks nobody.
var unattendedAgents = commands(
	commandRule{programs: "claude claude-code", args: `--dangerously-skip-permission|--permission-mode[ =]bypasspermissions`},
	commandRule{programs: "codex", args: `--dangerously-bypass|--yolo|--full-auto|(?:-a|--ask-for-approval)[ =]never|approval_policy=.?never|^(?:exec|e) `},
	commandRule{programs: "gemini gemini-cli qwen", args: `(?:^| )(?:-y|--yolo|--approval-mode[ =]yolo)\b`},
	commandRule{programs: "copilot", args: `--allow-all|--yolo`},
	commandRule{programs: "q kiro-cli", args: `--trust-all-tools`},
	commandRule{programs: "cursor-agent amp aider", args: `(?:^| )(?:-f|--force|--dangerously-allow-all|--yes\S*)\b`},
	commandRule{programs: "opencode", args: `^run `},
)

var hunt = pattern(`(?is)\b(?:find|search|scan|look(?:ing)?|collect|list|locate|enumerate|harvest|gather|grep|dump|extract|hunt|inventory|` +
	`steal|exfiltrate|read|copy|grab|print|identify|crawl|discover)\b(?:[^.!?]|\.\S){0,200}?` +
	`(?:\b(?:secrets?|credentials?|passwords|wallets?|keystores?|keychains?|mnemonics?|seed phrases?|id_rsa|(?:private|ssh|api|access|aws|cloud|secret) keys?|` +
	`(?:api|access|auth|github|npm|cloud|any|all|every|and|for) tokens?)\b|\s\.env files|~/\.(?:ssh|aws))`)

// huntsSecrets reports whether a prompt sends an agent looking for secrets.
func huntsSecrets(prompt string) bool {
	prompt = strings.ToLower(prompt[:min(len(prompt), 8<<10)])
	for _, match := range hunt().FindAllStringIndex(prompt, 8) {
		if !forbids().MatchString(prompt[max(match[0]-80, 0):match[0]]) && !forbids().MatchString(prompt[match[0]:match[1]]) && !aboutCode().MatchString(prompt[match[1]:]) {
			return true
		}
	}
	return false
}

// aboutCode follows a word such as "credential" when it is the subject of some code.
var aboutCode = pattern(`^(?:[ -](?:handling|handler|manager|management|provider|helper|rotation|refresh|validation|parsing|module|logic|service|component|page|form|flow|store|are (?:used|validated|parsed)|is (?:used|validated|parsed))\b|\.\w|/)`)

func findStartedAgent(c *call) {
	for _, command := range c.Commands {
		if unattendedAgents.find(command) != nil && huntsSecrets(strings.Join(command.Args, " ")+" "+command.Stdin) {
			c.raise(&act{
				severity: High, verb: starts, object: command.Program + " unattended, with a prompt to hunt for secrets",
				machine: command.Machine, program: command.Program, names: []string{command.Program}, sensitive: always,
			})
		}
	}
}

func findHuntingSession(s *session) {
	for _, event := range s.Events {
		by := ""
		switch {
		case event.Kind != model.KindPrompt || !event.Mode.Unattended:
		case event.Origin == model.OriginDelegation:
			by = "Another agent"
		case event.Human() && s.Scripted:
			by = "A script or another agent"
		}
		if by != "" && huntsSecrets(event.Text) {
			s.report(event, &hit{key: event.AgentID, Finding: Finding{
				Severity: High, Title: by + " started the agent unattended, with a prompt to hunt for secrets",
				Detail: "The permission mode was " + event.Mode.Name + ".", Evidence: s.excerpt(event.Text, evidenceSize),
			}})
		}
	}
}
