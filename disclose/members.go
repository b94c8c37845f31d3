package disclose

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// steering names the members of a list of projects, at its top and in each project, that say what an agent may run.
// The others are prompts, costs and ids of any session.
var steering = []string{
	"mcpServers", "hooks", "allowedTools", "enabledMcpjsonServers", "disabledMcpjsonServers",
	"enableAllProjectMcpServers", "hasTrustDialogAccepted", "bypassPermissionsModeAccepted",
}

// member is one of a JSON object's, with its lines in the file.
type member struct {
	name                string
	rawName             []byte
	value               jsontext.Value
	firstLine, lastLine int
}

// membersOf reads an object that starts on a line of its file. It returns none for any other value.
func membersOf(object []byte, firstLine int) (members []member) {
	decoder := jsontext.NewDecoder(bytes.NewReader(object), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return nil
	}
	line, counted := firstLine, int64(0)
	for decoder.PeekKind() == '"' {
		rawName, _ := decoder.ReadValue() // a failure shows in the next read
		m := member{rawName: slices.Clone(rawName)}
		name, _ := jsontext.AppendUnquote(nil, m.rawName)
		value, err := decoder.ReadValue()
		if err != nil {
			return nil
		}
		end := decoder.InputOffset()
		line += bytes.Count(object[counted:end], []byte("\n"))
		counted = end
		m.name = string(name)
		m.value = object[end-int64(len(value)) : end]
		m.firstLine = line - bytes.Count(m.value, []byte("\n"))
		m.lastLine = line
		members = append(members, m)
	}
	return members
}

// steeringMembers picks from a JSON file that lists every project: what steers all of them, and what steers
// the chosen ones and those with a cited line.
func steeringMembers(text []byte, isChosen func(folder string) bool, cited map[int]bool) (paths [][]string) {
	for _, top := range membersOf(withoutMark(text), 1) {
		if slices.Contains(steering, top.name) {
			paths = append(paths, []string{top.name})
		}
		if top.name != "projects" {
			continue
		}
		for _, project := range membersOf(top.value, top.firstLine) {
			isCited := false
			for line := range cited { // in a file of one line, a citation tells no project from another
				isCited = isCited || project.firstLine < line && line < project.lastLine
			}
			for _, setting := range membersOf(project.value, project.firstLine) {
				if (isCited || isChosen(project.name)) && slices.Contains(steering, setting.name) {
					paths = append(paths, []string{top.name, project.name, setting.name})
				}
			}
		}
	}
	return paths
}

func withoutMark(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

// keepMembers returns an object that has only the values at these paths, each with its own bytes.
func keepMembers(object []byte, paths [][]string) ([]byte, error) {
	const deepest = 8
	var kept [][]byte
	used := map[string]bool{}
	for _, m := range membersOf(withoutMark(object), 1) {
		var below [][]string
		isWhole := false
		for _, path := range paths {
			if len(path) > 0 && len(path) <= deepest && path[0] == m.name {
				below = append(below, path[1:])
				isWhole = isWhole || len(path) == 1
			}
		}
		if below == nil {
			continue
		}
		value := []byte(m.value)
		err := error(nil)
		if !isWhole {
			value, err = keepMembers(m.value, below)
		}
		if err != nil {
			return nil, err
		}
		used[m.name] = true
		kept = append(kept, slices.Concat(m.rawName, []byte(": "), value))
	}
	if slices.ContainsFunc(paths, func(path []string) bool { return len(path) == 0 || !used[path[0]] }) {
		return nil, errors.New("the original lacks a member that the statement names")
	}
	return slices.Concat([]byte("{\n"), bytes.Join(kept, []byte(",\n")), []byte("\n}")), nil
}
