package database

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createUnlisted makes a temporary file that Windows deletes when it is closed, also by a kill.
func createUnlisted() (*os.File, error) {
	name := filepath.Join(os.TempDir(), "locard-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
