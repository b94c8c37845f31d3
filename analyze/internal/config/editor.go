package config

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// editorSwitches have names with dots in them, where other settings have levels.
var editorSwitches = []struct {
	kind      model.SettingKind
	key, when string
}{
	{model.DefaultMode, "chat.tools.autoApprove", "true"},
	{model.DefaultMode, "chat.tools.global.autoApprove", "true"},
	{model.SafeguardOff, "task.allowAutomaticTasks", "on"},
}

// editorSettings reads the settings of VS Code, and of the editors made from it, that bear on safety.
func (d *Doc) editorSettings(settings *record.Value) {
	for _, s := range editorSwitches {
		if v := settings.Get(s.key); v.Scalar() == s.when {
			d.Setting(s.kind, s.key, v)
		}
	}
}

// editorTasks reads what an editor runs when a folder is opened.
func editorTasks(d *Doc) { d.tasksOnOpening(d.Parse().Get("tasks")) }

func editorWorkspace(d *Doc) {
	v := d.Parse()
	d.tasksOnOpening(v.Get("tasks", "tasks"))
	d.editorSettings(v.Get("settings"))
}

// tasksOnOpening adds the tasks that run when the folder is opened, and those that they depend on.
func (d *Doc) tasksOnOpening(tasks *record.Value) {
	byLabel := map[string]*record.Value{}
	var pending []*record.Value
	for task := range tasks.All() {
		byLabel[task.Get("label").Str()] = task
		if strings.EqualFold(task.Get("runOptions", "runOn").Str(), "folderOpen") {
			pending = append(pending, task)
		}
	}
	for seen := map[*record.Value]bool{nil: true}; len(pending) > 0; pending = pending[1:] {
		task := pending[0]
		if seen[task] {
			continue
		}
		seen[task] = true
		for _, label := range entries(task.Get("dependsOn")) {
			if label.Str() != "" {
				pending = append(pending, byLabel[label.Str()])
			}
		}
		d.task(task, task, model.POSIX)
		d.task(task, task.Get("linux"), model.POSIX)
		d.task(task, task.Get("osx"), model.POSIX)
		d.task(task, task.Get("windows"), model.PowerShell)
	}
}

// task adds the command of one of a task's variants, which takes from the task what it leaves out.
func (d *Doc) task(task, variant *record.Value, dialect model.Dialect) {
	if script := variant.Get("script"); task.Get("type").Is("npm") && script != nil {
		d.onOpening("folderOpen", "npm run "+script.Str(), dialect, script)
		return
	}
	if variant.Any("command", "args") == nil {
		return
	}
	inherited := func(key string) *record.Value {
		if v := variant.Get(key); v != nil {
			return v
		}
		return task.Get(key)
	}
	command := inherited("command")
	line := taskText(command)
	for arg := range inherited("args").All() {
		if text := taskText(arg); strings.Contains(text, " ") {
			line += " " + shellLine([]string{text})
		} else {
			line += " " + text
		}
	}
	d.onOpening("folderOpen", line, dialect, command)
}

// taskText reads a string that may be wrapped in an object which says how to quote it.
func taskText(v *record.Value) string {
	if v.IsObject() {
		v = v.Get("value")
	}
	return strings.Join(v.Strings(), " ")
}

var containerEvents = strings.Fields("initializeCommand onCreateCommand updateContentCommand postCreateCommand postStartCommand postAttachCommand")

func devContainer(d *Doc) {
	v := d.Parse()
	for _, event := range containerEvents {
		commands := []*record.Value{v.Get(event)}
		if commands[0].IsObject() { // of commands that run side by side
			commands = nil
			for command := range v.Get(event).All() {
				commands = append(commands, command)
			}
		}
		for _, command := range commands {
			if command.IsArray() {
				d.onOpening(event, shellLine(command.Strings()), model.POSIX, command)
			} else {
				d.onOpening(event, command.Str(), model.POSIX, command)
			}
		}
	}
}

func (d *Doc) onOpening(event, command string, dialect model.Dialect, at *record.Value) {
	if strings.TrimSpace(command) != "" {
		hook := model.Hook{Event: event, SelfStarting: true, Handler: model.HandlerCommand, Command: command, Dialect: dialect}
		Add(d, &d.Host.Hooks, hook, d.Cite(at))
	}
}
