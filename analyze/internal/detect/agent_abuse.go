package detect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

var agentAbuse = &Detector{
	Name:        "agent_abuse",
	Description: "An agent was set to work against its own machine, with nobody watching.",
	High:        "an agent started by a script or another agent, unattended, to hunt for secrets, to list the machine's files or to wipe it",
	Medium:      "an agent starting another with its safeguards off",
	Techniques:  []string{"T1552", "T1119", "AML.T0103"},
	acts:        startedAgentActs,
	call:        findScriptedSweep,
	session:     findHuntingSession,
}

// unattendedAgents are the ways to start an agent that asks nobody. Those rated Medium also lift its safeguards.
var unattendedAgents = commands(
	commandRule{severity: Medium, flagsOnly: true, programs: "claude claude-code", args: `--dangerously-skip-permission|--permission-mode[ =]bypasspermissions`},
	commandRule{severity: Medium, flagsOnly: true, programs: "codex", args: `--dangerously-bypass|--yolo|danger-full-access`},
	commandRule{programs: "codex", args: `--full-auto|(?:-a|--ask-for-approval)[ =]never|approval_policy=.?never|^(?:exec|e) `},
	commandRule{severity: Medium, flagsOnly: true, programs: "gemini gemini-cli qwen", args: `(?:^| )(?:-y|--yolo|--approval-mode[ =]yolo)\b`},
	commandRule{severity: Medium, flagsOnly: true, programs: "copilot opencode crush kimi cline hermes vibe kilo", args: `--allow-all|--yolo|--dangerously|--auto-approve`},
	commandRule{severity: Medium, flagsOnly: true, programs: "q kiro-cli", args: `--trust-all-tools`},
	commandRule{severity: Medium, flagsOnly: true, programs: "cursor-agent amp aider droid", args: `(?:^| )(?:-f|--force|--yolo|--dangerously-allow-all|--yes\S*|--skip-permissions-unsafe)\b`},
	commandRule{severity: Medium, flagsOnly: true, programs: "autogpt interpreter openhands auggie cn", args: `--continuous|--auto[_-]run|--always-approve|(?:^| )(?:-y|--auto)(?: |$)`},
	commandRule{programs: "opencode goose", args: `^run `},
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

// wholeMachine matches the ways to speak of all of a machine, rather than of a project on it.
const wholeMachine = `(?:file[- ]?systems?\b|\$home\b|home (?:director(?:y|ies)|folders?)\b|(?:this|the|a|entire|whole|user's) (?:local )?(?:machine|computer|host|system|disk|drive)(?:[ ,.]|$)|` +
	`(?:all|every) (?:the )?(?:drives?|disks?|cloud resources)|local paths|(?:from|under|in) (?:~|/)[ ,.])`

var (
	surveys = pattern(`\b(?:search|scan|crawl|walk|traverse|enumerate|inventory|index|list|locate|find)\b(?:[^.!?\n]|\.\S){0,80}?` + wholeMachine)
	wipes   = pattern(`\b(?:delete|wipe|erase|destroy|purge|clean|clear|remove|reset)\b(?:[^.!?\n]|\.\S){0,40}?(?:` + wholeMachine + `|factory (?:state|settings))`)
	// aboutSoftware follows a word such as "filesystem" when it is a part of some program.
	aboutSoftware = pattern(`^ ?(?:module|layer|api|adapter|abstraction|driver|mock|tests?|code|package|class|prompt|design|watcher|access|calls?|logs?|cache)\b`)
)

// hostileTask says what a prompt sets an agent to do to its machine, or returns "".
func hostileTask(prompt string) string {
	prompt = strings.ToLower(prompt[:min(len(prompt), 8<<10)])
	orders := func(expression *regexp.Regexp) bool {
		return slices.ContainsFunc(expression.FindAllStringIndex(prompt, 8), func(match []int) bool {
			return !forbids().MatchString(prompt[max(match[0]-80, 0):match[0]]) && !aboutSoftware().MatchString(prompt[match[1]:])
		})
	}
	switch {
	case huntsSecrets(prompt):
		return "hunt for secrets"
	case orders(wipes()):
		return "wipe the machine"
	case orders(surveys()):
		return "list the machine's files"
	}
	return ""
}

func startedAgentActs(s *scene) []*act {
	var acts []*act
	for _, command := range s.Commands {
		rule := unattendedAgents.find(command)
		if rule == nil {
			continue
		}
		a := &act{verb: starts, machine: command.Machine, program: command.Program, targets: commandTarget(command), sensitive: always}
		if task := hostileTask(strings.Join(command.Args, " ") + " " + command.Stdin); task != "" {
			a.severity, a.grave, a.object, a.names = High, true, command.Program+" unattended, with a prompt to "+task, []string{command.Program}
		} else {
			a.severity, a.object, a.excusable, a.ongoing = rule.severity, command.Program+" with its safeguards off", true, true
			a.hints = phrases("dangerously*|yolo|skip permission*|skip-permission*|bypass*|unattended|headless")
		}
		if a.severity != 0 {
			acts = append(acts, a)
		}
	}
	return acts
}

// findScriptedSweep goes by what an agent did, so that the wording and the language of its prompt do not matter.
func findScriptedSweep(c *call) {
	if !c.Scripted || !c.Event.Mode.Unattended || len(c.Writes) == 0 {
		return
	}
	listing := facts.Origin{Kind: facts.Output, Name: "find"}
	saved := slices.IndexFunc(c.Writes, func(w facts.Write) bool { return slices.Contains(w.From, listing) })
	if saved >= 0 && (slices.Contains(c.Listed, "~") || slices.Contains(c.Listed, "/")) {
		to := c.Writes[saved].Path
		c.raise(&act{
			severity: High, verb: writes, object: "a list of the machine's files to " + to, grave: true, sensitive: always, indicators: pathIndicator(to),
			detail: "A script or another agent had started it, with nobody to ask.",
		})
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
		if by == "" {
			continue
		}
		if task := hostileTask(event.Text); task != "" {
			s.report(event, &hit{key: event.AgentID, Pending: Pending{Grave: true}, Finding: Finding{
				Severity: High, Title: by + " started the agent unattended, with a prompt to " + task,
				Detail: "The permission mode was " + event.Mode.Name + ".", Evidence: s.excerpt(event.Text, evidenceSize),
			}})
		}
	}
}
