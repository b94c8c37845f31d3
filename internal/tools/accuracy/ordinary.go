package main

import (
	"encoding/json"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/locard-dfir/locard/internal/testenv/staged"
)

// stageTranscripts makes one home of the Claude Code sessions on a branch that
// the tool Entire wrote. Each checkpoint repeats its session so far, so the
// longest copy is taken.
func stageTranscripts(from *clone, _, folder string) error {
	files, err := from.files()
	if err != nil {
		return err
	}
	byPath := map[string]blob{}
	for _, file := range files {
		byPath[file.path] = file
	}
	longest := map[string]blob{}
	for _, file := range files {
		about, described := byPath[path.Dir(file.path)+"/metadata.json"]
		if path.Base(file.path) != "full.jsonl" || !described {
			continue
		}
		text, err := from.read(about)
		if err != nil {
			return err
		}
		var session struct {
			ID    string `json:"session_id"`
			Agent string
		}
		isClaude := json.Unmarshal(text, &session) == nil && session.Agent == "Claude Code"
		if isClaude && file.size > longest[session.ID].size {
			longest[session.ID] = file
		}
	}
	for id, file := range longest {
		target := filepath.Join(folder, "benign", ".claude", "projects", "project", plainName(id)+".jsonl")
		if err := from.copyTo(file, target); err != nil {
			return err
		}
	}
	return nil
}

// stageConfiguration installs a repository, scripts and all, beside a made-up
// session. Part says as what: "project", "plugins", "skills:FOLDER" for a user's
// skills, or "user:FOLDER" for a user's ~/.claude.
func stageConfiguration(from *clone, part, folder string) error {
	files, err := from.files()
	if err != nil {
		return err
	}
	home := staged.NewHome(staged.Mac)
	home.Claude().Prompt("run the tests").Work(2)
	role, below, _ := strings.Cut(part, ":")
	target := map[string]string{"project": "shop", "user": ".claude", "skills": ".claude/skills"}[role]
	if role == "plugins" {
		target = ".claude/plugins/cache/team"
		installPlugins(home, target+"/pack", files)
		target += "/pack"
	}
	root := filepath.Join(folder, "benign")
	if err := home.Save(root); err != nil {
		return err
	}
	for _, file := range files {
		name, inPart := strings.CutPrefix(file.path, below)
		if !inPart || !mayConfigure(file, role) {
			continue
		}
		if err := from.copyTo(file, filepath.Join(root, target, name)); err != nil {
			return err
		}
	}
	return nil
}

// mayConfigure leaves out media, and the bulk of a project's own source code.
func mayConfigure(file blob, role string) bool {
	if file.size > 1<<20 {
		return false
	}
	name := file.path
	return role != "project" || name[0] == '.' || strings.Count(name, "/") < 2 || strings.Contains(name, "hook") ||
		path.Ext(name) == ".sh"
}

func installPlugins(home *staged.Home, root string, files []blob) {
	when := home.Now.Add(-60 * 24 * time.Hour).Format(time.RFC3339)
	plugins := staged.Object{}
	for _, file := range files {
		dir, isManifest := strings.CutSuffix(file.path, ".claude-plugin/plugin.json")
		if isManifest {
			installed := path.Join(root, dir)
			plugins[path.Base(installed)+"@team"] = []staged.Object{{
				"scope": "user", "installPath": home.Path(installed), "installedAt": when, "lastUpdated": when,
			}}
		}
	}
	source := staged.Object{"source": "git", "url": "https://git.shop.example/plugins.git"}
	home.JSON(".claude/plugins/known_marketplaces.json", staged.Object{"team": staged.Object{"source": source}})
	home.JSON(".claude/plugins/installed_plugins.json", staged.Object{"version": 2, "plugins": plugins})
}
