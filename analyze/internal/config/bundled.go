package config

import (
	"path"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/internal/instructions"
)

// BundleScripts gives each skill the scripts in its folder, apart from those of a skill within it. Call it after every rule.
func (c *Collector) BundleScripts(files []*model.File) {
	skills := map[string]*model.Instruction{} // the newest version of each, by its folder
	for _, in := range c.Instructions {
		if folder := path.Dir(in.File.Name); strings.EqualFold(path.Base(in.File.Name), "SKILL.md") && skills[folder] == nil {
			skills[folder] = in
		}
	}
	for _, f := range files {
		if !instructions.IsScript(f.Name) {
			continue
		}
		for folder := f.Name; folder != "." && folder != "/"; {
			folder = path.Dir(folder)
			if skills[folder] != nil {
				skills[folder].Scripts = append(skills[folder].Scripts, f)
				break
			}
		}
	}
}
