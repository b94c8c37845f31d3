package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// Go lets garbage grow as large as the live heap, which wastes time on a small
// case and memory on a large one. Locard allows a fixed amount instead, but
// at least a quarter of the live heap, and at most twice.
const (
	defaultGarbage  = 32 << 20
	analysisGarbage = 80 << 20
)

var allowedGarbage atomic.Uint64

// allowGarbage sets that amount, unless the user has set GOGC.
func allowGarbage(bytes uint64) {
	if os.Getenv("GOGC") == "" && allowedGarbage.Swap(bytes) == 0 {
		paceCollector(0)
	}
}

// paceCollector arranges to run again after each collection.
func paceCollector(int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	// The percentage outlives the next collection by a moment, so a large one would multiply a heap that has grown.
	debug.SetGCPercent(int(min(max(25, 100*allowedGarbage.Load()/max(live[0].Value.Uint64(), 1)), 200)))
	runtime.AddCleanup(new([32]byte), paceCollector, 0)
}
