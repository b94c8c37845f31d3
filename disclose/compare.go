package disclose

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/internal/sqlcopy"
	"github.com/locard-dfir/locard/verify"
)

// Original returns an open case, which has not been checked yet, for verify.Options.Original.
func Original(c *bundle.Case) verify.Original { return original{c} }

type original struct{ *bundle.Case }

// Compare checks all of the original, and then cuts each of the extract's files from it again.
func (o original) Compare(ctx context.Context, extract *bundle.Case, statement *bundle.Disclosure) ([]string, error) {
	head := slices.IndexFunc(o.Events, func(e *bundle.Event) bool { return e.Digest == statement.Original.Head })
	if head < 0 {
		return []string{"the case that was given as the original has no event with the digest " + statement.Original.Head.String()}, nil
	}
	if _, err := o.Check(ctx, nil); err != nil {
		return nil, err
	}
	if faults := o.Faults(); len(faults) > 0 {
		return []string{"the original is not intact: " + faults[0].Error()}, nil
	}
	c := &comparison{ctx: ctx, original: o.Case, extract: extract, statement: statement, head: o.Events[head].Sequence}
	var err error
	if c.from, err = o.View(c.head); err != nil {
		return nil, err
	}
	if c.held, err = extract.View(0); err != nil {
		return nil, err
	}
	if o.FirstEvent() > statement.Original.FirstEvent {
		return []string{fmt.Sprintf("this copy of the original lacks its events before %d", o.FirstEvent())}, nil
	}
	c.compareRecords()
	c.comparePlaces()
	for _, entry := range statement.Files {
		if err := c.compareFile(entry); errors.Is(err, sqlcopy.ErrNoTemporaryFile) || ctx.Err() != nil {
			return nil, errors.Join(err, ctx.Err())
		} else if err != nil {
			c.differ("%s, in event %d: %v", entry.Name, entry.Event, err)
		}
	}
	return c.differences, c.findMissingRecords()
}

type comparison struct {
	ctx               context.Context
	original, extract *bundle.Case
	statement         *bundle.Disclosure
	// head is the original's event that the extract was made at. from is its view then, and held the extract's.
	head       int
	from, held *bundle.View

	differences []string
	// cuts holds the entries that were found true, by the true name of their file.
	cuts map[string][]*part
}

func (c *comparison) differ(format string, args ...any) {
	c.differences = append(c.differences, safetext.Mask(fmt.Sprintf(format, args...)))
}

// fits reports whether a text of the extract is the original's, but for masks if the statement admits any.
func (c *comparison) fits(held, original []byte) bool {
	return bytes.Equal(held, original) || c.statement.Masked && isMaskOf(held, original)
}

// fitsName is fits for a name, whose masks may not hide which file it is.
func (c *comparison) fitsName(held, original string) bool {
	return c.fits([]byte(held), []byte(original)) && strings.Count(held, "/") <= strings.Count(original, "/")
}

// originalsOf returns the files that a name in the extract may stand for.
func (c *comparison) originalsOf(name string) []*bundle.File {
	if f := c.from.File(name); f != nil {
		return []*bundle.File{f}
	}
	return slices.DeleteFunc(slices.Clone(c.from.Files), func(f *bundle.File) bool { return !c.fitsName(name, f.Name()) })
}

// compareRecords finds what the extract records and the statement does not account for.
func (c *comparison) compareRecords() {
	if !slices.IsSorted(c.statement.Events) || slices.Max(append([]int{0}, c.statement.Events...)) > c.head {
		c.differ("the statement's events are not those of the original, in order")
	}
	if subjectOf(c.extract) != subjectOf(c.original) || c.original.Events[0].Receipt.CaseID != c.statement.Original.CaseID {
		c.differ("it names another machine or case than the original does")
	}
	stated := map[citedVersion]bool{}
	for _, entry := range c.statement.Files {
		stated[citedVersion{entry.Name, entry.Event}] = true
	}
	for _, event := range c.extract.Events {
		if event.Receipt.Kind == bundle.EventAcquire && event.Sequence > len(c.statement.Events) {
			c.differ("event %d is an acquisition that was added after the statement", event.Sequence)
			continue
		}
		for _, f := range c.extract.Recorded(event) {
			hasVanished := func(newest *bundle.File) bool {
				then := at(newest, c.statement.Events[event.Sequence-1])
				return then != nil && then.Change == bundle.Vanished
			}
			if f.Change == bundle.Vanished && !slices.ContainsFunc(c.originalsOf(f.Name()), hasVanished) {
				c.differ("%s did not vanish from the original", f.Name())
			} else if f.Change != bundle.Vanished && !stated[citedVersion{f.Name(), event.Sequence}] {
				c.differ("%s, in event %d, is not in the statement", f.Name(), event.Sequence)
			}
		}
	}
	if n := len(c.from.Files) - len(c.held.Files); n != c.statement.LeftOut.Files && c.original.FirstEvent() == c.statement.Original.FirstEvent {
		c.differ("it says that %d files were left out, and %d were", c.statement.LeftOut.Files, n)
	}
}

// comparePlaces checks the sources and roots, by which an analysis maps the paths in the evidence.
func (c *comparison) comparePlaces() {
	for _, source := range c.held.Sources {
		if !slices.ContainsFunc(c.from.Sources, func(s bundle.Source) bool { return reflect.DeepEqual(s, source) }) {
			c.differ("the original has no such source as %s", source.ID)
		}
	}
	for _, root := range c.held.Roots {
		isSame := func(r bundle.Root) bool {
			fits := c.fitsName(root.Path, r.Path) && c.fitsName(root.HostPath, r.HostPath)
			r.Path, r.HostPath, r.Via, r.Detail = root.Path, root.HostPath, "", ""
			return fits && r == root
		}
		if root != leftOutRoot(root.Source) && !slices.ContainsFunc(c.from.Roots, isSame) {
			c.differ("the original did not examine %s/%s so", root.Source, root.Path)
		}
	}
}

func (c *comparison) compareFile(entry bundle.DisclosedFile) error {
	held := storedAt(c.held.File(entry.Name), entry.Event)
	if held == nil {
		return errors.New("the extract lacks it")
	}
	err := errors.New("the original had no such file then")
	for _, newest := range c.originalsOf(entry.Name) {
		source := partAt(c.from, newest.Name(), c.statement.Events[entry.Event-1])
		if source == nil {
			continue
		}
		source.cut = entry
		err = c.comparePart(held, source)
		if err == nil {
			if c.cuts == nil {
				c.cuts = map[string][]*part{}
			}
			c.cuts[newest.Name()] = append(c.cuts[newest.Name()], source)
			break
		}
	}
	return err
}

func (c *comparison) comparePart(held *bundle.File, source *part) error {
	want := bare(source.file)
	got := bare(held)
	namesFit := c.fitsName(got.Root, want.Root) && c.fitsName(got.As, want.As)
	timesFit := got.Modified.Equal(want.Modified.Time) && got.Changed.Equal(want.Changed.Time) && got.Born.Equal(want.Born.Time)
	want.Path, want.Root, want.As, want.Modified, want.Changed, want.Born = got.Path, got.Root, got.As, got.Modified, got.Changed, got.Born
	if !namesFit || !timesFit || *want != *got || held.Unstable != source.isUnstable() {
		return errors.New("its times or its other metadata differ from the original's")
	}
	masks := 0
	fits := func(held, original []byte) bool {
		if !bytes.Equal(held, original) {
			masks += len(maskMark.FindAllIndex(held, -1)) - len(maskMark.FindAllIndex(original, -1))
		}
		return c.fits(held, original)
	}
	compare := c.compareText
	if source.cut.Rows != nil {
		compare = c.compareRows
	}
	if err := compare(held, source, fits); err != nil {
		return err
	}
	if masks > source.cut.Masks {
		return fmt.Errorf("it has %d masks, and the statement admits %d", masks, source.cut.Masks)
	}
	return nil
}

func (c *comparison) compareText(held *bundle.File, source *part, fits func(held, original []byte) bool) error {
	got, err := readStored(c.extract, held)
	if err != nil {
		return err
	}
	whole, err := readStored(c.original, source.file)
	if err != nil {
		return err
	}
	got, _ = unpacked(got)
	whole, _ = unpacked(whole)
	want, err := source.keptOf(whole)
	if err != nil {
		return err
	}
	if !fits(got, want) {
		return errors.New("its content differs from the original's")
	}
	// A mask that swallowed a line end could hide whole records.
	if strings.Contains(held.Path, ".jsonl") && bytes.Count(got, []byte("\n")) != bytes.Count(want, []byte("\n")) {
		return errors.New("a mask in it covers more than one record")
	}
	return nil
}

func (c *comparison) compareRows(held *bundle.File, source *part, fits func(held, original []byte) bool) error {
	if c.held.File(held.Name()+logSuffix) != nil {
		return errors.New("the extract has a log beside it, which could change its rows")
	}
	got, err := openDatabase(c.ctx, c.extract, held, nil)
	if err != nil {
		return err
	}
	defer got.Close()
	want, err := openDatabase(c.ctx, c.original, source.file, source.log)
	if err != nil {
		return err
	}
	defer want.Close()
	var objects int
	if err := got.QueryRowContext(c.ctx, "SELECT count(*) FROM sqlite_schema").Scan(&objects); err != nil {
		return err
	}
	if !reflect.DeepEqual(got.tables, want.tables) || objects != len(want.tables) {
		return errors.New("its tables are not the original's")
	}
	for _, t := range want.tables {
		if err := compareTable(got, want, t, source.cut.Rows[t.name], fits); err != nil {
			return fmt.Errorf("the table %s: %w", t.name, err)
		}
	}
	return nil
}

func compareTable(got, want *database, t table, ids []int64, fits func(held, original []byte) bool) error {
	rows := map[int64][]any{}
	err := want.scanKept(t, ids, func(id int64, cells []any) error {
		rows[id] = cells
		return nil
	})
	if err != nil {
		return err
	}
	cellFits := func(held, original any) bool {
		if textOf(original) == "" || reflect.TypeOf(held) != reflect.TypeOf(original) {
			return textOf(held) == "" && fmt.Sprintf("%T %[1]v", held) == fmt.Sprintf("%T %[1]v", original)
		}
		a, _ := unpacked([]byte(textOf(held)))
		b, _ := unpacked([]byte(textOf(original)))
		return fits(a, b)
	}
	count := 0
	err = got.scan(t, func(id int64, cells []any) error {
		count++
		if !slices.EqualFunc(cells, rows[id], cellFits) {
			return fmt.Errorf("row %d differs from the original's", id)
		}
		return nil
	})
	if err == nil && count != len(ids) {
		return fmt.Errorf("it has %d rows, and the statement lists %d", count, len(ids))
	}
	return err
}
