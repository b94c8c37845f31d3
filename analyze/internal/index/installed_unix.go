//go:build unix

package index

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// installed describes when and where a file was put on this machine, which no package or archive can set.
func installed(name string) string {
	var status unix.Stat_t
	_ = unix.Stat(name, &status) // the caller has just seen the file
	return fmt.Sprint(status.Ino, status.Ctim)
}
