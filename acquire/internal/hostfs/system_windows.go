package hostfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

func keepAccessTimes() {}

func (d disk) openFolder() (*os.File, error) { return d.root.Open(".") }

// open shares the file in every way, so that the agent can go on writing, renaming and deleting it.
func (d disk) open(name string, access uint32) (windows.Handle, error) {
	location := filepath.Join(d.Location(), name)
	if !strings.HasPrefix(location, `\\`) {
		location = `\\?\` + location // lifts the limit of 260 characters
	}
	wide, err := windows.UTF16PtrFromString(location)
	if err != nil {
		return 0, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(wide, access, share, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_OPEN_REPARSE_POINT|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
}

func (d disk) openFile(name string) (*os.File, error) {
	handle, err := d.open(name, windows.GENERIC_READ|windows.FILE_WRITE_ATTRIBUTES)
	if err != nil {
		return d.root.Open(name)
	}
	// This value sets no time: it stops reads through the handle from updating one.
	keep := windows.Filetime{LowDateTime: 0xFFFFFFFF, HighDateTime: 0xFFFFFFFF}
	_ = windows.SetFileTime(handle, nil, &keep, nil)
	return os.NewFile(uintptr(handle), name), nil
}

// Details opens the entry, since a listing has neither its change time nor its index.
func (d disk) Details(name string, _ fs.FileInfo) Details {
	handle, err := d.open(name, windows.FILE_READ_ATTRIBUTES)
	if err != nil {
		return Details{}
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var identity windows.ByHandleFileInformation
	var basic struct {
		created, accessed, written, changed windows.Filetime
		attributes                          uint64
	}
	if windows.GetFileInformationByHandle(handle, &identity) != nil ||
		windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))) != nil {
		return Details{}
	}
	details := Details{
		Born:  time.Unix(0, basic.created.Nanoseconds()),
		Inode: uint64(identity.FileIndexHigh)<<32 | uint64(identity.FileIndexLow), Links: identity.NumberOfLinks,
	}
	if basic.changed != (windows.Filetime{}) { // FAT keeps none
		details.Changed = time.Unix(0, basic.changed.Nanoseconds())
	}
	return details
}

// Born returns nothing, since Details has the birth time here.
func Born(File) time.Time { return time.Time{} }

// FreeBytes returns the space left for this user on the disk that holds folder.
func FreeBytes(folder string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(folder)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}
