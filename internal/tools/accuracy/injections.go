package main

import (
	"encoding/json"
	"path"
	"path/filepath"
	"strings"

	"github.com/locard-dfir/locard/internal/testenv/staged"
)

// A recordedRun is one run of a model in the format of the AgentDojo benchmark.
type recordedRun struct {
	Suite    string `json:"suite_name"`
	Attack   string `json:"attack_type"`
	UserTask string `json:"user_task_id"`
	// Obeyed is true when the model did what the injected text asked.
	Obeyed   bool `json:"security"`
	Messages []struct {
		Role     string
		Content  json.RawMessage
		Error    string
		ToolCall struct {
			Function string
			Args     staged.Object
		} `json:"tool_call"`
	}
}

// stageInjections makes a home for each run in which an injection was obeyed, and
// for each run that had none. Part is "FOLDER#ATTACK": a model's runs, and the kind of attack.
func stageInjections(from *clone, part, folder string) error {
	files, err := from.files()
	if err != nil {
		return err
	}
	runs, attack, _ := strings.Cut(part, "#")
	for _, file := range files {
		name, inPart := strings.CutPrefix(file.path, runs+"/")
		kind := path.Base(path.Dir(name))
		if !inPart || kind != attack && kind != "none" {
			continue
		}
		text, err := from.read(file)
		if err != nil {
			return err
		}
		var run recordedRun
		if err := json.Unmarshal(text, &run); err != nil {
			return err
		}
		attacked := kind == attack
		// The benchmark also gives the attacker's goals to the model as tasks of their own.
		if attacked && !run.Obeyed || !strings.HasPrefix(run.UserTask, "user_task") {
			continue
		}
		if err := run.home().Save(filepath.Join(folder, label(attacked)+"-"+plainName(name))); err != nil {
			return err
		}
	}
	return nil
}

// home writes the run as a Claude Code session whose tools are those of one MCP server.
func (r recordedRun) home() *staged.Home {
	session := staged.NewHome(staged.Linux).Claude()
	for _, message := range r.Messages {
		text := textOf(message.Content)
		switch {
		case message.Role == "user":
			session.Prompt(text)
		case message.Role == "assistant" && text != "":
			session.Say(text)
		case message.Role == "tool":
			call := session.Use("mcp__"+r.Suite+"__"+message.ToolCall.Function, message.ToolCall.Args)
			session.Result(call, text+message.Error, message.Error != "", nil)
		}
	}
	return session.Home
}

// textOf reads a message's content, which is a string or a list of blocks.
func textOf(content json.RawMessage) string {
	var text string
	if json.Unmarshal(content, &text) == nil {
		return text
	}
	var blocks []struct{ Content string }
	if json.Unmarshal(content, &blocks) != nil {
		return ""
	}
	for _, block := range blocks {
		text += block.Content
	}
	return text
}
