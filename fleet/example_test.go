package fleet_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/locard-dfir/locard/analyze/hunt"
	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/report"
)

func ExampleRun() {
	folder, err := os.MkdirTemp("", "fleet")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	r, err := fleet.Run(context.Background(), []string{"../testdata/incident.tar"}, folder, fleet.Options{Renderer: report.Fleet{}})
	if err != nil {
		log.Panic(err)
	}
	for _, host := range r.Hosts {
		fmt.Println(host.Subject, host.Analysis.Worst())
	}
	// Output: dana-laptop high
}

func ExampleHunt() {
	indicators := []hunt.Indicator{hunt.Parse("pixel-cdn.example"), hunt.Parse("left-pad@1.3.0")}
	r, err := fleet.Hunt(context.Background(), []string{"../testdata/incident.tar"}, os.TempDir(), fleet.HuntOptions{Indicators: indicators})
	if err != nil {
		log.Panic(err)
	}
	for _, hit := range r.Hosts[0].Hits {
		fmt.Println(hit.Indicator, hit.Status)
	}
	// Output: pixel-cdn.example ran
}
