// Package recording holds what a live client wrote beside the truth of what it did, and compares a reading with that truth.
package recording

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

// Pack writes the files of a folder into a .tar.zst archive, with their times and no owner.
func Pack(folder, archive string) error {
	var packed bytes.Buffer
	compressor, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err != nil {
		return err
	}
	entries, files := tar.NewWriter(compressor), os.DirFS(folder)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		return packFile(entries, files, name)
	})
	if err := errors.Join(err, entries.Close(), compressor.Close()); err != nil {
		return err
	}
	return os.WriteFile(archive, packed.Bytes(), 0o644)
}

func packFile(entries *tar.Writer, files fs.FS, name string) error {
	info, err := fs.Stat(files, name)
	if err != nil {
		return err
	}
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	if err := entries.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(content)), ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = entries.Write(content)
	return err
}
