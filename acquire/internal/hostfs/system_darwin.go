package hostfs

import (
	"sync"
	"syscall"
	"time"
	"unsafe"
)

const noAccessTime = 0

// keepAccessTimes does what setiopolicy_np(3) does, which only C can call.
var keepAccessTimes = sync.OnceFunc(func() {
	const set, wholeProcess, accessTimeUpdates, off = 2, 0, 2, 1
	policy := [3]int32{wholeProcess, accessTimeUpdates, off}
	_, _, _ = syscall.Syscall(syscall.SYS_IOPOLICYSYS, set, uintptr(unsafe.Pointer(&policy)), 0) // older systems lack it
})

func times(stat *syscall.Stat_t) (changed, born time.Time) {
	return time.Unix(stat.Ctimespec.Unix()), time.Unix(stat.Birthtimespec.Unix())
}

// Born returns nothing, since Details has the birth time here.
func Born(File) time.Time { return time.Time{} }
