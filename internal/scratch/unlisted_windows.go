package scratch

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Unlisted makes a plain temporary file in a folder, or with "" in the system's. Windows deletes it
// when it is closed, also by a kill.
func Unlisted(folder string) (*os.File, error) {
	name := filepath.Join(cmp.Or(folder, os.TempDir()), "locard-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
