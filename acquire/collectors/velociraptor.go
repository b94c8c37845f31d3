package collectors

import (
	_ "embed"
	"strings"
	"text/template"

	"github.com/locard-dfir/locard/internal/catalog"
)

//go:embed velociraptor.tmpl
var velociraptorTemplate string

// Velociraptor returns a client artifact for Linux, macOS and Windows, as YAML.
func Velociraptor() string {
	known := catalog.Load()
	var text strings.Builder
	err := template.Must(template.New("").Parse(velociraptorTemplate)).Execute(&text, map[string]any{
		"Home":        patternsOf(inHomes()),
		"System":      patternsOf(inSystem()),
		"Project":     anyOf(patternsOf(inProjects())),
		"SkipAlways":  anyOf(known.Everywhere.Skip),
		"Skip":        belowStores(func(a *catalog.Agent) []string { return a.Skip }),
		"Credentials": belowStores(func(a *catalog.Agent) []string { return a.Credentials }),
	})
	if err != nil {
		panic(err) // the template is part of the program
	}
	return text.String()
}

// belowStores returns, for each agent that has any, an expression for these patterns below one of its stores.
func belowStores(field func(*catalog.Agent) []string) (expressions []string) {
	for _, agent := range catalog.Load().Agents {
		var folders []string
		for _, store := range append(append([]string{}, agent.Stores...), agent.Siblings...) {
			if folder, _, _ := strings.Cut(store, "//"); folder != "" {
				folders = append(folders, folder)
			}
		}
		if len(folders) > 0 && len(field(agent)) > 0 {
			expressions = append(expressions, anyOf(folders)+"/"+anyOf(field(agent)))
		}
	}
	return expressions
}
