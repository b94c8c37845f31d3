// Package spool keeps what grows with a case in temporary files, until it is needed.
package spool

import (
	"errors"
	"fmt"
	"os"
)

// A File is a temporary file that Close removes.
type File struct{ *os.File }

// Create makes a File in the system's temporary folder.
func Create() (*File, error) {
	file, err := os.CreateTemp("", "locard-analysis-")
	if err != nil {
		return nil, fmt.Errorf("the analysis needs a temporary file: %w", err)
	}
	// Where the system allows this, not even a kill leaves evidence behind. Elsewhere Close does it.
	_ = os.Remove(file.Name())
	return &File{file}, nil
}

// Close takes a nil File too.
func (f *File) Close() error {
	if f == nil {
		return nil
	}
	err := f.File.Close()
	if removed := os.Remove(f.Name()); !errors.Is(removed, os.ErrNotExist) {
		err = errors.Join(err, removed)
	}
	return err
}
