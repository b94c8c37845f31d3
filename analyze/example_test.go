package analyze_test

import (
	"context"
	"fmt"
	"log"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/verify"
)

// A case is checked first, and then analyzed.
func Example() {
	ctx := context.Background()
	c, err := bundle.Open("../testdata/incident.tar")
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()
	verdict, err := verify.Check(ctx, c, verify.Options{})
	if err != nil {
		log.Panic(err)
	}
	result, err := analyze.Run(ctx, c, analyze.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer result.Close()

	fmt.Println("intact:", verdict.Intact.Status)
	fmt.Println("all read:", result.Summary.Conclusion.Complete)
	worst := result.Incidents[0]
	fmt.Println("the worst incident on", worst.Host, "is", worst.Severity)
	// Output:
	// intact: yes
	// all read: true
	// the worst incident on dana-laptop is high
}
