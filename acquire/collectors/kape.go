package collectors

import (
	"fmt"
	"path"
	"strings"
)

const kapeHead = `# Made from Locard's catalog by 'locard collector kape'. Do not edit.
Description: Transcripts, settings, hooks and instruction files of AI coding agents
Author: The Locard project
Version: 1.0
Id: 7c1f6f0e-3b52-4a8d-9e47-5d0c2a91b6e3
RecreateDirectories: true
Targets:
`

const kapeFoot = `
# Documentation
# Give the output, as a folder or a zip file, to 'locard acquire CASE --root OUTPUT'.
# A target cannot leave files out, so the output holds the agents' live credentials. Locard withholds them from the case.
# Projects are searched for up to three folders below each home.
`

const (
	kapeHome     = "C:/Users/%user%"
	projectDepth = 3
	// Some stores hold the disks of virtual machines. KAPE logs each file that it skips for its size.
	largestFile = 4 << 30
)

// KAPE returns a target for Windows, in the form of a .tkape file.
func KAPE() string {
	target := new(kapeTarget)
	target.WriteString(kapeHead)
	for _, p := range inHomes() {
		target.add(kapeHome, p)
	}
	for _, p := range inSystem() {
		target.add("C:", p)
	}
	var fileNames []string
	for _, p := range inProjects() {
		if !strings.Contains(p.pattern, "/") {
			fileNames = append(fileNames, p.pattern)
		}
	}
	for depth := range projectDepth + 1 {
		project := kapeHome + strings.Repeat("/*", depth)
		target.entry("Files in a project", project, "regex:^"+anyOf(fileNames)+"$")
		for _, p := range inProjects() {
			if depth > 0 {
				target.addBelow(project, p)
			}
		}
	}
	target.WriteString(kapeFoot)
	return target.String()
}

type kapeTarget struct{ strings.Builder }

// add collects a place as a file and as a folder, where its name does not say which it is.
func (t *kapeTarget) add(top string, p place) {
	if first, _, _ := strings.Cut(p.pattern, "/"); first == "Library" || first == "etc" {
		return // no Windows has these
	}
	if !p.isStore && !strings.Contains(p.pattern, "/") {
		t.entry(p.agent.Name, top, p.pattern)
	}
	t.addBelow(top, p)
}

// addBelow is add without the files that lie directly in top.
func (t *kapeTarget) addBelow(top string, p place) {
	folder, name := path.Split(p.pattern)
	if !p.isStore && folder != "" {
		t.entry(p.agent.Name, path.Join(top, folder), name)
	}
	hasEnding := strings.Contains(name[1:], ".") && !strings.HasSuffix(name, ".d")
	if p.isStore || !hasEnding {
		t.entry(p.agent.Name, path.Join(top, p.pattern), "")
	}
}

// entry takes the files of a folder that match a mask or, with none, all that lies below it.
func (t *kapeTarget) entry(name, folder, mask string) {
	quoted := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	fmt.Fprintf(t, "    -\n        Name: %s\n        Category: Apps\n", quoted(name))
	fmt.Fprintf(t, "        Path: %s\n", quoted(strings.ReplaceAll(folder+"/", "/", `\`)))
	if mask == "" {
		fmt.Fprintf(t, "        Recursive: true\n        MaxSize: %d\n", int64(largestFile))
	} else {
		fmt.Fprintf(t, "        FileMask: %s\n", quoted(mask))
	}
}
