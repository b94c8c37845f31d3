package verify_test

import (
	"context"
	"fmt"
	"log"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/verify"
)

// A case that fails is a verdict, and no error. Unmet gives the conditions that the caller set and the case missed.
func Example() {
	c, err := bundle.Open("../testdata/incident.tar")
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	options := verify.Options{Require: []verify.CheckName{verify.CheckIntact, verify.CheckAnchored}}
	verdict, err := verify.Check(context.Background(), c, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("intact:", verdict.Intact.Status)
	fmt.Println("passed:", verdict.Passed())
	for _, condition := range verdict.Unmet() {
		fmt.Println(condition)
	}
	// Output:
	// intact: yes
	// passed: false
	// the case is not shown to be anchored: the case has no timestamp proof
}
