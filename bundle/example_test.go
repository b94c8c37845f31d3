package bundle_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/locard-dfir/locard/bundle"
)

// A case is opened and checked, and a file is read from it by a citation.
func Example() {
	c, err := bundle.Open("../testdata/incident.tar")
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Check(context.Background(), nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println("faults:", len(c.Faults()))

	view, err := c.View(0)
	if err != nil {
		log.Fatal(err)
	}
	citation, file, err := view.ParseCitation("shop/CLAUDE.md:1")
	if err != nil {
		log.Fatal(err)
	}
	content, err := c.Content(file)
	if err != nil {
		log.Fatal(err)
	}
	text, err := io.ReadAll(content)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(citation, "is", strings.Split(string(text), "\n")[citation.Line-1])
	// Output:
	// faults: 0
	// dana/shop/CLAUDE.md:1 is # Shop
}
