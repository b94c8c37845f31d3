package hostfs

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const noAccessTime = syscall.O_NOATIME

func keepAccessTimes() {}

func times(stat *syscall.Stat_t) (changed, born time.Time) {
	return time.Unix(stat.Ctim.Unix()), time.Time{}
}

// Born returns the birth time of an open file, where Details lacks it and the file system has it.
func Born(open File) time.Time {
	file, isOnDisk := open.(*os.File)
	if !isOnDisk {
		return time.Time{}
	}
	var stat unix.Statx_t
	if unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return time.Time{}
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
}
