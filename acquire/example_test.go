package acquire_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/locard-dfir/locard/acquire"
)

// A home folder is acquired twice. The second run finds no change, and adds no event.
func Example() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	err = os.CopyFS(folder, fstest.MapFS{
		"dev/.claude/settings.json":     {Data: []byte("{}")},
		"dev/.claude/.credentials.json": {Data: []byte("a token")},
		"dev/letter.txt":                {Data: []byte("no agent's business")},
	})
	if err != nil {
		log.Fatal(err)
	}
	options := acquire.Options{Sources: acquire.Sources{Homes: []string{filepath.Join(folder, "dev")}}}
	for range 2 {
		result, err := acquire.Run(context.Background(), filepath.Join(folder, "case"), options)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Counts.Files, "files; recorded:", result.Recorded, "withheld:", result.Withheld)
	}
	// Output:
	// 2 files; recorded: true withheld: [dev/.claude/.credentials.json]
	// 2 files; recorded: false withheld: [dev/.claude/.credentials.json]
}
