//go:build !windows

package scratch

import (
	"errors"
	"os"
)

// Unlisted makes a plain temporary file in a folder, or with "" in the system's, and removes
// its name before anything is written to it.
func Unlisted(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "locard-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
