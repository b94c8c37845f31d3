// Package faults holds only tests. They build the real binary and run it while
// things go wrong: kills, full disks, rival writers, failing registries, locked
// folders and hostile evidence.
package faults
