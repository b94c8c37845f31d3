package bundle

import (
	"errors"
	"fmt"
	"slices"

	"github.com/locard-dfir/locard/bundle/internal/content"
	"github.com/locard-dfir/locard/cas"
)

// inventoryLine is a line of an inventory: a file, or what was examined.
type inventoryLine struct {
	*File
	Extents  []content.Extent `json:"extents,omitempty"`
	Examined *examined        `json:"examined,omitempty"`
}

// examined is where an acquisition looked. An inventory leaves it out when it
// is the same as that of the acquisition before it in the volume.
type examined struct {
	Sources []Source `json:"sources"`
	Roots   []Root   `json:"roots"`
}

// joinName spares each user of a file's Name a copy of its path.
func (line *inventoryLine) joinName() {
	if f := line.File; f != nil {
		f.name = f.Name()
		f.Source, f.Path = f.name[:len(f.Source)], f.name[len(f.Source)+1:]
	}
}

func (line *inventoryLine) validate() error {
	f := line.File
	switch {
	case (f == nil) == (line.Examined == nil) || f == nil && line.Extents != nil:
		return errors.New("it is neither a file nor what was examined")
	case f == nil:
		return nil
	case !validName(f.Source, f.Name()):
		return fmt.Errorf("%.200q is not a plain relative path", f.Name())
	case !slices.Contains([]Change{New, Appended, Rewritten, MetadataOnly, Vanished, Unchanged}, f.Change):
		return fmt.Errorf("the change %.40q is unknown", f.Change)
	case f.Change == Vanished && *f != File{Source: f.Source, Path: f.Path, Change: Vanished, name: f.name}:
		return errors.New("a vanished file has nothing but its name")
	case f.Change != Vanished && !slices.Contains([]FileType{Regular, Link, Special}, f.Type):
		return fmt.Errorf("the type %.40q is unknown", f.Type)
	case (f.Type == Regular) != slices.Contains([]ContentState{Stored, Withheld, Unreadable}, f.Content) || f.Type != Regular && f.Content != "":
		return errors.New("a regular file, and nothing else, states whether its content was stored")
	case f.Size < 0 || f.Content == Stored && !cas.ValidDigest(f.Digest):
		return errors.New("it has no valid size and digest")
	case f.Content != Stored && (f.Digest != "" || line.Extents != nil):
		return errors.New("content that was not stored has no digest or extents")
	}
	return nil
}
