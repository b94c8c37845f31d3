//go:build unix

package hostfs

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func (d disk) openFolder() (*os.File, error) { return d.openFile(".") }

func (d disk) openFile(name string) (*os.File, error) {
	// Should the name have become a pipe since it was examined, opening must not block.
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	file, err := d.root.OpenFile(name, flags|noAccessTime, 0)
	if errors.Is(err, syscall.EPERM) { // only the owner and root may ask for that
		return d.root.OpenFile(name, flags, 0)
	}
	return file, err
}

func (disk) Details(_ string, info fs.FileInfo) Details {
	stat := info.Sys().(*syscall.Stat_t)
	details := Details{
		Owner: strconv.FormatUint(uint64(stat.Uid), 10) + ":" + strconv.FormatUint(uint64(stat.Gid), 10),
		Inode: stat.Ino, Links: uint32(stat.Nlink), //nolint:unconvert // its type differs by processor
	}
	details.Changed, details.Born = times(stat)
	return details
}

// FreeBytes returns the space left for this user on the disk that holds folder.
func FreeBytes(folder string) (uint64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(folder, &disk)
	return disk.Bavail * uint64(disk.Bsize), err
}
