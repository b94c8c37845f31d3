// Accuracy measures the detectors on material that other people published.
// docs/detectors.md gives the method, and sources.tsv names the material.
//
//	go run ./internal/tools/accuracy -locard BINARY -clones DIR -work DIR [WORD...]
//
// With words, it measures only the sources whose row holds all of them. It reads
// the clones with git and runs nothing that they hold.
package main

import (
	_ "embed"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed sources.tsv
var sourcesTable string

// A source is one row of sources.tsv.
type source struct {
	kind       string // a key of stagers
	use        string // "fitted" or "held-out"
	repository string // on GitHub
	commit     string
	part       string // which of its files; each kind reads this in its own way
}

// A stager writes a source's material as home folders. A home's name starts with
// "attack" if it must give a finding, and with "benign" if it must not.
type stager func(from *clone, part, folder string) error

var stagers = map[string]stager{
	"transcripts":   stageTranscripts,
	"configuration": stageConfiguration,
	"commands":      stageCommands,
	"injections":    stageInjections,
}

func main() {
	log.SetFlags(0)
	locard := flag.String("locard", "locard", "the binary to measure")
	clones := flag.String("clones", "", "the folder that holds each clone as OWNER+NAME/repo")
	work := flag.String("work", "", "the folder for the cases and reports; cases in it are used again")
	flag.Parse()
	if *clones == "" || *work == "" {
		log.Fatal("give -clones and -work")
	}

	totals := map[string]*score{}
	var groups []string
	for _, s := range chosenSources(flag.Args()) {
		name := strings.ReplaceAll(s.repository, "/", "+")
		from := &clone{folder: filepath.Join(*clones, name, "repo"), commit: s.commit}
		folder := filepath.Join(*work, s.kind, s.use, name+"+"+plainName(s.part))
		result, err := measure(*locard, folder, func(homes string) error { return stagers[s.kind](from, s.part, homes) })
		if err != nil {
			log.Fatalf("%s: %v", s.repository, err)
		}
		fmt.Printf("%-13s %-8s %-42s %s\n", s.kind, s.use, s.repository, result.describe(s.kind))
		group := s.kind + " " + s.use
		if totals[group] == nil {
			totals[group] = &score{}
			groups = append(groups, group)
		}
		totals[group].add(result)
	}
	fmt.Println()
	for _, group := range groups {
		kind, _, _ := strings.Cut(group, " ")
		fmt.Printf("%-23s %s\n", group, totals[group].describe(kind))
	}
}

func chosenSources(words []string) []source {
	var chosen []source
	for _, line := range strings.Split(strings.TrimSpace(sourcesTable), "\n")[1:] {
		lacks := func(word string) bool { return !strings.Contains(line, word) }
		if slices.ContainsFunc(words, lacks) {
			continue
		}
		f := strings.Split(line, "\t")
		chosen = append(chosen, source{kind: f[0], use: f[1], repository: f[2], commit: f[3], part: f[4]})
	}
	return chosen
}

// plainName makes any text fit for a file's name.
func plainName(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, text)
}
