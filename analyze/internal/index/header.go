package index

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

// A header says whose index this is. One that differs is made anew.
type header struct {
	Build    string
	PageSize int
	Secret   [32]byte
}

var headerKey Key

func (x *Index) header(secret [32]byte) header {
	// Large pages are faster, and three of them would outweigh a small case.
	const smallCase = 4 << 20
	if x.sizeLimit < smallCase {
		return header{x.build, 512, secret}
	}
	return header{x.build, 16 << 10, secret}
}

// thisBuild tells this program from any other that might give other results.
// Two builds from changed source can have the same version, so the file counts too.
// No other machine knows when it was installed, so an index that came with a case is never believed.
var thisBuild = sync.OnceValue(func() string {
	var build string
	if info, ok := debug.ReadBuildInfo(); ok {
		build = fmt.Sprint(info.GoVersion, info.Main.Version, info.Settings)
	}
	program, _ := os.Executable() // Stat fails too if this does
	if file, err := os.Stat(program); err == nil {
		build += fmt.Sprint(file.Size(), file.ModTime().UnixNano(), installed(program))
	}
	return fmt.Sprintf("%x", new(Index).Key(build))
})
