package timeline

import (
	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/walk"
	"github.com/locard-dfir/locard/internal/safetext"
)

// maskedPages remembers, for one set of secrets, which pages never held any. One that did may have been saved again as it was.
type maskedPages struct{ Clean, Masked []index.Key }

// MaskSecrets masks, in the stored pages, the secrets that only other sessions show to be such.
func (t *Timeline) MaskSecrets(store *index.Index, known *safetext.Masker) error {
	if known == nil {
		return nil
	}
	key := store.Key(append([]string{"masked pages"}, known.TellingValues()...)...)
	var before, now maskedPages
	store.Load(key, &before)
	isClean := map[index.Key]bool{}
	for _, page := range before.Masked {
		isClean[page] = false
	}
	for _, page := range before.Clean {
		isClean[page] = true
	}
	now.Masked = before.Masked
	for _, page := range t.pages {
		clean, seen := isClean[page.Key]
		if !clean {
			text, stored := store.PeekText(page.Key)
			if !stored { // a run without a timeline needs none of its pages
				continue
			}
			changed, err := maskPage(store, page.Key, text, known)
			if err != nil {
				return err
			}
			clean = !seen && !changed
			isClean[page.Key] = clean
		}
		if clean {
			now.Clean = append(now.Clean, page.Key)
		} else if !seen {
			now.Masked = append(now.Masked, page.Key)
		}
	}
	return store.Save(key, now)
}

// PageKeys returns the keys of the pages that MaskSecrets masks.
func (t *Timeline) PageKeys() map[index.Key]bool {
	keys := make(map[index.Key]bool, len(t.pages))
	for _, page := range t.pages {
		keys[page.Key] = true
	}
	return keys
}

func maskPage(store *index.Index, key index.Key, text string, known *safetext.Masker) (changed bool, err error) {
	if !known.MayKnow(text) {
		return false, nil
	}
	var writer pageWriter
	for reader := (pageReader{rest: text}); reader.next(); {
		writer.record = reader.current.Record
		walk.Strings(&writer.record, func(field string) string {
			if known.MayKnow(field) {
				return known.Mask(field)
			}
			return field
		})
		writer.add(Entry{Time: reader.current.time, Key: reader.current.key, Flags: reader.current.flags})
	}
	if string(writer.text) == text {
		return false, nil
	}
	return true, store.ReplaceText(key, writer.text)
}
