package config

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/internal/instructions"
)

// instructionNames are the files, in lower case, that some agent loads by name.
var instructionNames = strings.Fields(`claude.md claude.local.md agents.md agents.override.md agent.md gemini.md qwen.md
	copilot-instructions.md crush.md warp.md amazonq.md conventions.md soul.md tools.md hermes.md .hermes.md append_system.md
	guidelines.md instructions.md knowledge.md .cursorrules .windsurfrules .clinerules .roorules .goosehints .rules .augment-guidelines`)

// instructionFolders say what the text files under a folder are.
var instructionFolders = map[string]model.InstructionKind{
	"skills": model.InstructionSkill, ".skills": model.InstructionSkill,
	"agents": model.InstructionSubagent, "agent": model.InstructionSubagent, "droids": model.InstructionSubagent,
	"commands": model.InstructionCommand, "command": model.InstructionCommand, "prompts": model.InstructionCommand,
	"workflows": model.InstructionCommand, "automations": model.InstructionCommand,
	"rules": model.InstructionRule, "steering": model.InstructionRule, "instructions": model.InstructionRule,
	".clinerules": model.InstructionRule, "output-styles": model.InstructionRule,
	"memory": model.InstructionMemory, "memories": model.InstructionMemory, "agent-memory": model.InstructionMemory,
}

// instructionKind says what the file at rel, in lower case, is to a model, or returns "".
func instructionKind(rel string) model.InstructionKind {
	folder, name := path.Split(rel)
	var kind model.InstructionKind
	for part := range strings.SplitSeq(folder, "/") {
		kind = cmp.Or(kind, instructionFolders[part])
	}
	switch extension := path.Ext(name); {
	case name == "skill.md":
		return model.InstructionSkill
	case kind != "" && (extension == ".md" || extension == ".mdc"),
		extension == ".toml" && (kind == model.InstructionCommand || kind == model.InstructionSubagent):
		return kind
	case name == "memory.md":
		return model.InstructionMemory
	case slices.Contains(instructionNames, name):
		return model.InstructionFile
	}
	return ""
}

// Instructions reads a file if its path shows it to hold instructions.
func Instructions(d *Doc) {
	kind := instructionKind(d.rel)
	if kind == "" {
		return
	}
	folder, name := path.Split(d.File.Path)
	if strings.EqualFold(name, "SKILL.md") {
		name = path.Base(folder)
	} else if kind == model.InstructionSkill {
		name = path.Base(folder) + "/" + name
	} else if kind != model.InstructionFile {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	d.page(kind, name, true)
	if kind == model.InstructionSkill || kind == model.InstructionSubagent || kind == model.InstructionCommand {
		d.frontMatter(name)
	}
}

// page adds the file as instructions, and notes those that it imports.
func (d *Doc) page(kind model.InstructionKind, name string, isProse bool) {
	d.Instruction(kind, name, d.File)
	d.Instructions[len(d.Instructions)-1].IsCode = !isProse
	if isProse {
		d.PlainText()
	}
	for _, target := range instructions.Imports(d.Text(), isProse) {
		if target[0] != '/' && !strings.HasPrefix(target, "~/") {
			folder, _ := path.Split(d.File.HostPath())
			target = folder + target
		}
		if f := d.Files.Find(d.File.Source, target); f != nil {
			d.imports = append(d.imports, imported{f, d.Declared})
		}
	}
}

// An imported file applies wherever the page that imports it does.
type imported struct {
	file *model.File
	by   model.Declared
}

// ReadImports reads the files that are instructions only because a page imports them. Call it after every rule.
func (c *Collector) ReadImports() {
	listed := map[*model.File]bool{}
	for _, known := range c.Instructions {
		listed[known.File] = true
	}
	for i := 0; i < len(c.imports); i++ {
		next := c.imports[i]
		if listed[next.file] {
			continue
		}
		listed[next.file] = true
		c.read(next.file, "", nil, func(d *Doc) {
			own := d.Declared
			d.Declared = next.by
			d.Declared.Cite = own.Cite
			d.Declared.Sight = own.Sight
			d.Declared.Modified = own.Modified
			d.page(model.InstructionFile, path.Base(d.File.Path), instructions.IsPage(d.File.Path))
		})
	}
}

// Instruction adds text that is given to the model.
func (d *Doc) Instruction(kind model.InstructionKind, name string, text *model.File) {
	instruction := &model.Instruction{Declared: d.Declared, Kind: kind, Name: name, File: text}
	instruction.Cite = text.Cite()
	d.seen[fmt.Sprint(instruction.Cite)] = &instruction.Declared
	d.Instructions = append(d.Instructions, instruction)
}

// frontMatter reads the hooks and servers that a skill or a subagent declares.
func (d *Doc) frontMatter(owner string) {
	header := instructions.FrontMatter(d.Text())
	if !strings.Contains(header, "hooks") && !strings.Contains(header, "mcpServers") {
		return
	}
	v, err := convert(yaml.Unmarshal, header)
	if err != nil && !errors.Is(err, model.ErrLimit) {
		if part, failed := convert(yaml.Unmarshal, withoutProse(header)); failed == nil {
			v, err = part, nil
		}
	}
	if err != nil {
		d.Fail(model.GapMalformed, fmt.Errorf("front matter: %w", err))
		return
	}
	d.Hooks(v.Get("hooks"), owner)
	if servers := v.Get("mcpServers"); servers.IsArray() {
		for entry := range servers.All() {
			d.Servers(entry)
		}
	} else {
		d.Servers(servers)
	}
}

// withoutProse blanks every entry but hooks and servers. Clients accept a
// description that is not valid YAML, and that must not hide a hook.
func withoutProse(header string) string {
	var kept strings.Builder
	keep := false
	for line := range strings.Lines(header) {
		if !strings.ContainsRune(" \t\r\n-#", rune(line[0])) {
			key := strings.TrimLeft(line, `"'`)
			keep = strings.HasPrefix(key, "hooks") || strings.HasPrefix(key, "mcpServers")
		}
		if !keep {
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}
