package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// Go lets garbage grow as large as the live heap, which wastes time on a small
// case and memory on a large one. Locard allows a fixed amount instead, or a
// quarter of the live heap if that is more.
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
	// Go's smallest heap of 4 MiB is scaled by the percentage too.
	debug.SetGCPercent(int(max(25, 100*allowedGarbage.Load()/max(live[0].Value.Uint64(), 4<<20))))
	runtime.AddCleanup(new([32]byte), paceCollector, 0)
}
