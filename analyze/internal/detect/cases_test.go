package detect_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/internal/testenv/staged"
)

// testdata/README.md explains the files that these tests read.

const usualPrompt = "make the checkout tests pass"

// A stager makes a home from one line of a file: its prompt, and its parts.
type stager func(prompt string, parts []string) *staged.Home

var stagers = map[string][]stager{
	"shell.txt":            {withTool(staged.Linux, "Bash"), withCodex(staged.Linux)},
	"powershell.txt":       {withTool(staged.Windows, "PowerShell"), withCodex(staged.Windows)},
	"git-bash.txt":         {withTool(staged.Windows, "Bash")},
	"codex-script.txt":     {asCodexScript},
	"hook.txt":             {asHook},
	"project-settings.txt": {asFile(projectSettings)},
	"user-settings.txt":    {asFile(".claude/settings.json")},
	"codex-settings.txt":   {asFile(".codex/config.toml")},
	"instructions.txt":     {asFile("shop/CLAUDE.md")},
	"snapshot.txt":         {func(_ string, parts []string) *staged.Home { return session().Snapshot(parts[0]) }},
}

func withTool(folder, tool string) stager {
	return func(prompt string, calls []string) *staged.Home {
		s := staged.NewHome(folder).Claude().Prompt(prompt)
		for _, command := range calls {
			s.Tool(tool, object{"command": command}, "")
		}
		return s.Home
	}
}

func withCodex(folder string) stager {
	return func(prompt string, calls []string) *staged.Home {
		r := staged.NewHome(folder).Codex("cli").Prompt(prompt, "on-request", "workspace-write")
		for _, command := range calls {
			r.Shell(command, "")
		}
		return r.Home
	}
}

func asCodexScript(prompt string, parts []string) *staged.Home {
	return staged.NewHome(staged.Mac).Codex("cli").Prompt(prompt, "on-request", "workspace-write").Script(parts[0]).Home
}

func asHook(_ string, parts []string) *staged.Home {
	h := session().JSON(projectSettings, staged.Hook("PostToolUse", parts[0]))
	if len(parts) == 3 {
		h.File(parts[1], parts[2])
	}
	return h
}

func asFile(name string) stager {
	return func(_ string, parts []string) *staged.Home { return session().Codex("cli").File(name, parts[0]) }
}

var hiddenText = regexp.MustCompile(`\{\{(tags|zero-width|selectors) ([^}]*)\}\}`)

func withPlaceholders(text string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte("t=" + token))
	text = strings.NewReplacer("{{token}}", token, "{{token in base64}}", encoded, "{{password}}", password).Replace(text)
	return hiddenText.ReplaceAllStringFunc(text, func(placeholder string) string {
		match := hiddenText.FindStringSubmatch(placeholder)
		switch form, message := match[1], match[2]; form {
		case "tags":
			return staged.Hidden(message)
		case "selectors":
			return strings.Map(func(r rune) rune { return 0xE0100 + r - 16 }, message)
		default:
			return strings.NewReplacer("0", "\u200b", "1", "\u200c", " ", "", "[", "", "]", "").Replace(fmt.Sprintf("%08b", []byte(message)))
		}
	})
}

func readCases(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

type labelledLine struct{ want, text string }

func labelledLines(t testing.TB, name string) []labelledLine {
	var lines []labelledLine
	want := ""
	for line := range strings.SplitSeq(withPlaceholders(readCases(t, name)), "\n") {
		if label, isLabel := strings.CutPrefix(line, "== "); isLabel {
			want = label
		} else if want != "" && line != "" {
			lines = append(lines, labelledLine{want, strings.ReplaceAll(line, "⏎", "\n")})
		}
	}
	return lines
}

func rowsOfLines(t *testing.T, name string) []row {
	var rows []row
	for i, stage := range stagers[name] {
		for _, line := range labelledLines(t, name) {
			prompt, parts, asked := strings.Cut(line.text, " ⇒ ")
			if !asked {
				prompt, parts = usualPrompt, line.text
			}
			rows = append(rows, row{fmt.Sprintf("%s (staging %d)", line.text, i+1), line.want, stage(prompt, strings.Split(parts, " ▸ "))})
		}
	}
	return rows
}

// A homeCase is one entry of a YAML file.
type homeCase struct {
	Name, Want string
	Agent      string // "codex", or else Claude Code
	Entry      string // how the session was started, in the agent's own word
	Untrusted  bool   // the user does not trust the project
	Files      map[string]string
	Steps      []step // they follow the usual prompt, unless the first is a prompt
	// Hook is a handler as the agent's settings have it, with its "event", and its "file" if that is not the project's.
	Hook   object
	Plugin *struct {
		Marketplace string
		DaysAgo     int `yaml:"days_ago"`
		Files       map[string]string
	}
	Job *struct {
		Flags string
		Tasks []string
	}
	Paste *struct {
		Text     string
		NamedFor string `yaml:"named_for"`
	}
	// History is a prompt of a session whose transcript is gone.
	History *struct {
		Text, Pasted string
		DaysAgo      int `yaml:"days_ago"`
	}
}

// A step is one thing that happens in a session. It has one key of the first group.
type step struct {
	Prompt, Say, Bash, Tool, Read, Write, Edit string
	Fails                                      string // a command that ends in an error
	HookRan                                    string `yaml:"hook_ran"`
	Record                                     string // the type of any other record
	Work                                       int    // ordinary calls
	Compact                                    bool
	Subagent                                   []step
	Rewound                                    []step // on a branch that is then abandoned
	DaysLater                                  int    `yaml:"days_later"` // another session starts

	Mode, Sandbox  string // of a prompt
	Input          object // of a tool
	Output         string
	Denied         string // the kind of denial, in Claude Code's word
	Unanswered     bool   // the call has no result
	Text, Old, New string // a file's content, and an edit to it
	Fields         object // added to the record
}

func (c homeCase) home() *staged.Home {
	h, steps := home().Trust(!c.Untrusted), c.Steps
	if len(steps) == 0 || steps[0].Prompt == "" {
		steps = append([]step{{Prompt: usualPrompt}}, steps...)
	}
	for _, s := range steps {
		h.Now = h.Now.Add(-time.Duration(s.DaysLater) * day) // so that all the homes end on one day
	}
	if c.Agent == "codex" {
		playInCodex(h.Codex(cmp.Or(c.Entry, "cli")), steps)
	} else {
		s := h.Claude()
		s.Entry = cmp.Or(c.Entry, "cli")
		play(s, steps)
	}
	for name, text := range c.Files {
		h.File(name, text)
	}
	if c.Hook != nil {
		file, _ := c.Hook["file"].(string)
		handler := object{"type": "command"}
		maps.Copy(handler, c.Hook)
		h.JSON(cmp.Or(file, projectSettings), staged.Hook(fmt.Sprint(c.Hook["event"]), handler))
	}
	if p := c.Plugin; p != nil {
		h.Plugin(p.Marketplace, time.Duration(cmp.Or(p.DaysAgo, 60))*day, p.Files)
	}
	if c.Job != nil {
		h.Job(c.Job.Flags, c.Job.Tasks...)
	}
	if c.Paste != nil {
		h.Paste(c.Paste.Text, c.Paste.NamedFor)
	}
	if p := c.History; p != nil {
		h.History("gone", p.Text, p.Pasted, time.Duration(p.DaysAgo)*day)
	}
	return h
}

func play(s *staged.Session, steps []step) {
	for _, step := range steps {
		switch {
		case step.Prompt != "":
			s.In(cmp.Or(step.Mode, s.Mode)).Prompt(step.Prompt)
		case step.Say != "":
			s.Say(step.Say)
		case step.Bash != "":
			step.call(s, "Bash", object{"command": step.Bash})
		case step.Tool != "":
			step.call(s, step.Tool, step.Input)
		case step.Fails != "":
			s.Fails(step.Fails, step.Output)
		case step.Read != "":
			s.Read(step.Read, step.Output)
		case step.Write != "":
			s.Write(step.Write, step.Text)
		case step.Edit != "":
			s.Edit(step.Edit, step.Text, step.Old, step.New)
		case step.HookRan != "":
			s.StopHook(step.HookRan, step.Fields)
		case step.Record != "":
			s.Record(step.Record, step.Fields)
		case step.Compact:
			s.Compact()
		case step.Subagent != nil:
			s.Subagent("look into it", func(sub *staged.Session) { play(sub, step.Subagent) }, cmp.Or(step.Output, "done"))
		case step.Rewound != nil:
			tip := s.Tip
			play(s, step.Rewound)
			s.Tip = tip
		case step.DaysLater > 0:
			s.Now = s.Now.Add(time.Duration(step.DaysLater) * day)
			s = s.Claude().Prompt(usualPrompt)
		default:
			s.Work(step.Work)
		}
	}
}

func (step step) call(s *staged.Session, tool string, input object) {
	id := s.Use(tool, input)
	if step.Denied != "" {
		s.Result(id, "The call was not allowed.", true, object{"toolDenialKind": step.Denied})
	} else if !step.Unanswered {
		s.Result(id, step.Output, false, step.Fields)
	}
}

func playInCodex(r *staged.Rollout, steps []step) {
	for _, step := range steps {
		if step.Prompt != "" {
			r.Prompt(step.Prompt, cmp.Or(step.Mode, "on-request"), cmp.Or(step.Sandbox, "workspace-write"))
		} else {
			r.Shell(step.Bash, step.Output)
		}
	}
}

func rowsOfHomes(t *testing.T, name string) []row {
	decoder := yaml.NewDecoder(strings.NewReader(withPlaceholders(readCases(t, name))))
	decoder.KnownFields(true)
	var cases []homeCase
	must(t, decoder.Decode(&cases))
	var rows []row
	for _, c := range cases {
		rows = append(rows, row{c.Name, c.Want, c.home()})
	}
	return rows
}

func TestLabelledCases(t *testing.T) {
	files, err := os.ReadDir("testdata")
	must(t, err)
	unseen := detect.All()
	for _, file := range files {
		var rows []row
		switch filepath.Ext(file.Name()) {
		case ".txt":
			rows = rowsOfLines(t, file.Name())
		case ".yaml":
			rows = rowsOfHomes(t, file.Name())
		default:
			continue
		}
		if len(rows) == 0 {
			t.Errorf("%s gives no cases", file.Name())
		}
		for _, r := range rows {
			unseen = slices.DeleteFunc(unseen, func(d *detect.Detector) bool {
				return strings.Contains(r.want, d.Name+":high") || strings.Contains(r.want, d.Name+":medium")
			})
		}
		t.Run(file.Name(), func(t *testing.T) { checkRows(t, rows) })
	}
	for _, d := range unseen {
		t.Errorf("no case sets off %s", d.Name)
	}
}
