package report_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/report"
	"github.com/locard-dfir/locard/verify"
)

// This writes what `locard analyze` does, but for the manifest.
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
	result, err := analyze.Run(ctx, c, analyze.Options{KeepCase: true})
	if err != nil {
		log.Panic(err)
	}
	defer result.Close()

	folder, err := os.MkdirTemp("", "reports")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	outputs, err := (&report.Report{Result: result, Verdict: verdict}).Write(ctx, folder)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("open", outputs[len(outputs)-1].Name)
	// Output: open report.html
}
