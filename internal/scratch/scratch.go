// Package scratch makes temporary files for evidence. No folder lists them, so they end with the
// process, however it ends.
package scratch

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"os"
)

// File is a temporary file that is encrypted with a key that only this process has,
// so that the disk's free blocks keep nothing readable either.
type File struct {
	file   *os.File
	cipher cipher.Block
}

// Create makes a File in a folder, or with "" in the system's temporary folder.
func Create(folder string) (*File, error) {
	key := make([]byte, 32)
	rand.Read(key)
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	file, err := Unlisted(folder)
	if err != nil {
		return nil, err
	}
	return &File{file, block}, nil
}

// WriteAt implements io.WriterAt.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	encrypted := make([]byte, len(p))
	f.streamAt(offset).XORKeyStream(encrypted, p)
	return f.file.WriteAt(encrypted, offset)
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	f.streamAt(offset).XORKeyStream(p[:n], p[:n])
	return n, err
}

func (f *File) streamAt(offset int64) cipher.Stream {
	var counter, skipped [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(offset/aes.BlockSize))
	stream := cipher.NewCTR(f.cipher, counter[:])
	stream.XORKeyStream(skipped[:], skipped[:offset%aes.BlockSize])
	return stream
}

// Close frees the file's space.
func (f *File) Close() { _ = f.file.Close() } // nothing in it is wanted
