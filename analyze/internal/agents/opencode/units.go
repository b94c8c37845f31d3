package opencode

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// guardsQuestion asks for the plugins that run before each call. The answer has
// each one's name, a line feed and its source, with a NUL between them.
const guardsQuestion = "guards"

// Units makes a unit of each store's databases with its logs, and one of the JSON files that older releases kept.
func Units(files []*model.File) []transcript.Unit {
	storeOf := func(f *model.File) string { return strings.TrimSuffix(f.Name, f.Rel) }
	isCurrent := func(f *model.File) bool { return isDatabase(f) || isLog(f) }
	units := slices.Concat(
		transcript.Grouped(files, isCurrent, storeOf, readDatabases),
		transcript.Grouped(files, isStorage, storeOf, readStorage),
	)
	for i := range units {
		unit := &units[i]
		// A log comes last, since it may come and go while the database stays.
		slices.SortStableFunc(unit.Files, func(a, b *model.File) int { return logsLast(a) - logsLast(b) })
		guards := sync.OnceValue(func() string { return guardsOf(files, unit.Files[0].Source) })
		unit.Answer = func(string) string { return guards() }
		unit.Replaced = true
	}
	return units
}

func isDatabase(f *model.File) bool {
	name := strings.TrimSuffix(f.Rel, database.LogSuffix)
	return (strings.HasPrefix(name, "opencode") || strings.HasPrefix(name, "kilo")) && path.Ext(name) == ".db"
}

func isLog(f *model.File) bool { return path.Dir(f.Rel) == "log" && path.Ext(f.Rel) == ".log" }

func logsLast(f *model.File) int {
	if isLog(f) {
		return 1
	}
	return 0
}

func isStorage(f *model.File) bool {
	return transcript.Is(f, "storage/{session,message,part}/*/*.json")
}

func guardsOf(files []*model.File, source string) string {
	var guards []string
	for _, f := range files {
		if f.Source != source || !transcript.Is(f, pluginFiles) {
			continue
		}
		text, _ := f.Text() // the reading of settings reports a file that cannot be read
		if strings.Contains(text, "execute.before") {
			guards = append(guards, f.Name+"\n"+strings.ReplaceAll(text, "\x00", ""))
		}
	}
	return strings.Join(guards, "\x00")
}
