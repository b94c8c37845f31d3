//go:build wine

package testenv

import _ "unsafe" // for go:linkname

// Wine 8 refuses the call by which os.RemoveAll deletes, and so no test could clear its temporary folder.
// This makes Go use the call that it uses on FAT. It needs -ldflags=-checklinkname=0.
//
//go:linkname useOlderDelete internal/syscall/windows.TestDeleteatFallback
var useOlderDelete bool

func init() { useOlderDelete = true }
