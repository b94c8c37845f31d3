package fleet_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/internal/testenv/staged"
	"github.com/locard-dfir/locard/report"
)

func (f *fixture) shards(count int, options fleet.Options, sources ...string) (folders []string) {
	for i := range count {
		options.Shard = fleet.Shard{Index: i, Count: count}
		folders = append(folders, fmt.Sprintf("shard-%d-of-%d", i, count))
		f.run(folders[i], options, sources...)
	}
	return folders
}

func TestMergedShardsAreOneRun(t *testing.T) {
	f := newFixture(t)
	incident, _ := staged.Incident()
	f.acquire("a", incident)
	f.acquire("b", incident)
	f.hosts("c", "d", "gone", "renamed")
	f.copy("cases/c", "cases/fork")
	f.hosts("c", "fork")
	f.run("before", fleet.Options{})
	f.damage("cases/d")
	f.check(os.RemoveAll("cases/gone"))
	f.check(os.Rename("cases/renamed", "cases/e"))
	f.check(os.Mkdir("cases/empty", 0o700))

	options := f.requireSigner()
	options.Previous = "before"
	whole := f.run("whole", options, "cases", "./typo")
	if len(whole.Alarms) != 1 || len(whole.Gone) != 1 || len(whole.Failed) != 2 || len(whole.Shared) == 0 || !whole.Shared[0].Tied {
		t.Fatalf("the fleet is not as staged: %+v", whole)
	}
	for _, count := range []int{1, 3, 11} {
		shards := f.shards(count, options, "./typo", must(filepath.Abs("cases")))
		slices.Reverse(shards)
		r := must(f.merge(shards...))
		f.sameReports("whole", "merged")
		must(os.Stat(filepath.Join("merged", r.Hosts[0].Report)))
	}
}

func TestAKilledShardIsMissingUntilItIsRetried(t *testing.T) {
	f := newFixture(t)
	f.hosts("a", "b", "c", "d", "e")
	f.run("before", fleet.Options{})
	options := fleet.Options{Previous: "before", Jobs: 1}
	f.run("whole", options)
	shards := f.shards(2, options)

	// The folder already holds a whole shard, which must not be taken for this one.
	options.Shard, options.Renderer = fleet.Shard{Index: 1, Count: 2}, report.Fleet{}
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	killed := options
	killed.Progress = func(int, int) {
		_, err := f.try(shards[1], options)
		f.refused(err, "another run is writing")
		kill()
	}
	_, err := fleet.Run(ctx, []string{"cases"}, shards[1], killed)
	f.refused(err, "canceled")

	r := must(f.merge(shards...))
	f.equal("missing", each(r.MissingShards, fleet.Shard.String), "1/2")
	f.equal("outcomes", outcomes(r), "a analyzed", "b analyzed", "c analyzed", "d not_examined", "e analyzed")
	if len(r.Gone) > 0 {
		t.Errorf("the missing shard's cases are called gone: %v", r.Gone)
	}
	f.run(shards[1], options)
	must(f.merge(shards...))
	f.sameReports("whole", "merged")
}

func TestMergeRefuses(t *testing.T) {
	f := newFixture(t)
	f.hosts("a", "b", "c")
	f.copy("cases", "others")
	whole := f.run("whole", fleet.Options{})
	shards := f.shards(2, fleet.Options{})
	second := fleet.Shard{Index: 1, Count: 2}
	for text, options := range map[string]fleet.Options{
		"without --shard":      {},
		"both shard 0/2":       {Shard: fleet.Shard{Index: 0, Count: 2}},
		"the number of shards": {Shard: fleet.Shard{Index: 1, Count: 3}},
		"the label":            {Shard: second, Settings: fleet.Settings{Label: "monday"}},
		"version":              {Shard: second, Settings: fleet.Settings{Version: "2"}},
		"the signers":          {Shard: second, Settings: fleet.Settings{Trust: []string{"other"}}},
		"a previous run":       {Shard: second, Previous: "whole"},
	} {
		f.run("other", options)
		_, err := f.merge(shards[0], "other")
		f.refused(err, text)
	}
	f.run("other", fleet.Options{Shard: second}, "others")
	_, err := f.merge(shards[0], "other")
	f.refused(err, "the sources")

	_, err = f.try("other", fleet.Options{Previous: shards[0]})
	f.refused(err, "holds only shard 0/2")

	for _, page := range must(filepath.Glob("shard-*/" + whole.Cases[0].Report)) {
		f.spoil(page)
	}
	_, err = f.merge(shards...)
	f.refused(err, "has changed since it was written")
}

func TestACaseThatArrivesBetweenShardsIsNamed(t *testing.T) {
	f := newFixture(t)
	f.hosts("a")
	shards := f.shards(2, fleet.Options{})
	f.hosts("d")
	f.run(shards[0], fleet.Options{Shard: fleet.Shard{Index: 0, Count: 2}})
	f.equal("outcomes", outcomes(must(f.merge(shards...))), "a analyzed", "d not_examined")
}
