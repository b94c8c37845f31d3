package cas_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/cas"
)

// A blob is staged, committed together with the index.json that names it, and read back by its digest.
func Example() {
	folder, err := os.MkdirTemp("", "layout")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()

	writer, err := cas.Lock(context.Background(), folder)
	check(err)
	check(writer.Recover(nil))
	blob, err := writer.Put("text/plain", []byte("evidence"))
	check(err)
	check(writer.Commit([]byte(`{"schemaVersion":2}`), nil, map[digest.Digest]bool{blob.Digest: true}))
	check(writer.Close())

	store, err := cas.Open(folder)
	check(err)
	defer store.Close()
	data, err := store.Read(blob) // it fails unless the bytes have the digest
	check(err)
	fmt.Printf("%.15s holds %q\n", blob.Digest, data)
	// Output: sha256:ee8250fb holds "evidence"
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
