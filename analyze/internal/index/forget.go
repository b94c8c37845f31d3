package index

import "slices"

// ForgetSecrets removes the values in which holdsOne finds a secret, apart from those under the keys in masked.
// Whatever needs one of them makes it anew. secrets stands for all that holdsOne looks
// for: while it stays the same, only the values that were saved since Begin are read.
func (x *Index) ForgetSecrets(secrets Key, holdsOne func(value string) bool, masked map[Key]bool) error {
	noteKey := x.Key("forgotten secrets")
	suspects := slices.Clone(x.saved)
	var forgotten Key
	if !x.Load(noteKey, &forgotten) || forgotten != secrets {
		var err error
		if suspects, err = x.allKeys(); err != nil {
			return x.explain(err)
		}
	}
	for _, key := range suspects {
		if masked[key] {
			continue
		}
		wasInUse := x.inUse[key]
		value, found := x.PeekText(key)
		x.inUse[key] = wasInUse // to be looked at here must not save it from the sweep
		if !found || !holdsOne(value) {
			continue
		}
		if err := x.delete(key); err != nil {
			return x.explain(err)
		}
	}
	return x.Save(noteKey, secrets)
}
