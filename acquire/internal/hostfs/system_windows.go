package hostfs

import (
	"io/fs"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

func keepAccessTimes() {}

func openFolder(root *os.Root) (*os.File, error) { return root.Open(".") }

// open shares the file in every way, so that the agent can go on writing, renaming and deleting it.
func open(e Entry, access uint32) (windows.Handle, error) {
	location := e.Location()
	if !strings.HasPrefix(location, `\\`) {
		location = `\\?\` + location // lifts the limit of 260 characters
	}
	name, err := windows.UTF16PtrFromString(location)
	if err != nil {
		return 0, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_OPEN_REPARSE_POINT|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
}

func openFile(e Entry) (*os.File, error) {
	handle, err := open(e, windows.GENERIC_READ|windows.FILE_WRITE_ATTRIBUTES)
	if err != nil {
		return e.in.root.Open(e.real)
	}
	// This value sets no time: it stops reads through the handle from updating one.
	keep := windows.Filetime{LowDateTime: 0xFFFFFFFF, HighDateTime: 0xFFFFFFFF}
	_ = windows.SetFileTime(handle, nil, &keep, nil)
	return os.NewFile(uintptr(handle), e.Location()), nil
}

// Details opens the entry, since a listing has neither its change time nor its index.
func (e Entry) Details(fs.FileInfo) Details {
	handle, err := open(e, windows.FILE_READ_ATTRIBUTES)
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
func Born(*os.File) time.Time { return time.Time{} }

// FreeBytes returns the space left for this user on the disk that holds folder.
func FreeBytes(folder string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(folder)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}
