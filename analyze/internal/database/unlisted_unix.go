//go:build !windows

package database

import (
	"errors"
	"os"
)

// createUnlisted makes a temporary file, and removes its name before anything is written to it.
func createUnlisted() (*os.File, error) {
	file, err := os.CreateTemp("", "locard-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
