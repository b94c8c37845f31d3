package analyze

import (
	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/bundle"
)

// IndexName is that of an index's file in its folder.
const IndexName = index.Name

// An Index keeps the results of one analysis for the next, in a file of an output folder.
//
// It is a cache and never evidence: a Result is the same with it or without. One that is
// missing, damaged, or made by another build or with other rules is made anew. It holds
// no unmasked secret, only its owner can read it, and it is no larger than the case.
// It serves one Run or Look at a time.
type Index struct {
	store   *index.Index
	checked bundle.Span
}

// OpenIndex opens the index of a case in a folder. It creates nothing until an
// analysis has something to keep. The caller must Close it.
func OpenIndex(folder string, c *bundle.Case) *Index {
	var caseSize int64
	for _, event := range c.Events {
		if event.Receipt == nil {
			continue
		}
		for _, layer := range event.Receipt.Layers {
			caseSize += layer.Size
		}
	}
	x := &Index{store: index.Open(folder, caseSize)}
	x.store.Load(x.checkedKey(), &x.checked)
	return x
}

func (x *Index) checkedKey() index.Key { return x.store.Key("checked") }

// Checked returns the events whose files were unpacked and found to match their digests, for
// verify.Options.Unpacked. While its blobs keep their own digests, a case need not be unpacked again.
func (x *Index) Checked() bundle.Span { return x.checked }

// NoteChecked is called after a check of all of a case. The next analysis saves the note, if the case passed.
func (x *Index) NoteChecked(c *bundle.Case) {
	if _, err := c.View(0); err == nil && len(c.Faults()) == 0 { // with no view, some of it was not opened
		x.checked = spanOf(c)
	}
}

func spanOf(c *bundle.Case) bundle.Span {
	return bundle.Span{FirstEvent: c.FirstEvent(), Head: c.Head()}
}

// Close leaves the index whole and within its size, or else removes it.
func (x *Index) Close() error { return x.store.Close() }

// serves reports whether an analysis may use the index, which may be nil. Unmasked secrets
// must not last, and what is read from a damaged case is not a function of its digests.
func (x *Index) serves(c *bundle.Case, options Options) bool {
	return x != nil && !options.NoRedact && len(c.Faults()) == 0
}

// commit makes what the analysis stored last, with its overview. With sweep, all else goes.
func (x *Index) commit(c *bundle.Case, options Options, result *Result, sweep bool) error {
	if x.store.Lasts() {
		if err := x.store.Save(x.checkedKey(), x.checked); err != nil {
			return err
		}
		if err := x.saveOverview(c, options, result); err != nil {
			return err
		}
	}
	if sweep {
		if err := x.store.Sweep(); err != nil {
			return err
		}
	}
	return x.store.Commit()
}
