package index

import (
	"fmt"
	"os"
	"syscall"
)

// installed describes when a file was put on this machine.
func installed(name string) string {
	info, err := os.Stat(name)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Sys().(*syscall.Win32FileAttributeData).CreationTime)
}
