package hostfs

import "time"

// Details is what a system knows of a file beyond fs.FileInfo. What it does not know is zero.
type Details struct {
	Owner         string
	Changed, Born time.Time
	Inode         uint64
	Links         uint32
}
