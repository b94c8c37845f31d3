// Package recording holds what a live client wrote beside the truth of what it did, and compares a reading with that truth.
package recording

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/klauspost/compress/zstd"
)

// Unpack writes the files of a .tar.zst archive into a folder, with their times.
func Unpack(archive, folder string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	unpacked, err := zstd.NewReader(file)
	if err != nil {
		return err
	}
	defer unpacked.Close()
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	entries := tar.NewReader(unpacked)
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && entry.Typeflag == tar.TypeReg {
			err = unpackFile(root, entry, entries)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", archive, err)
		}
	}
}

func unpackFile(root *os.Root, entry *tar.Header, from io.Reader) error {
	content, err := io.ReadAll(from)
	if err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(entry.Name), 0o700); err != nil {
		return err
	}
	if err := root.WriteFile(entry.Name, content, 0o600); err != nil {
		return err
	}
	return root.Chtimes(entry.Name, entry.ModTime, entry.ModTime)
}
