// Package walk visits every value of one type inside another, so that a field
// which is added later is covered without anyone's thinking of it.
package walk

import (
	"reflect"
	"time"
)

// Strings replaces each exported string that root points to with what change returns for it.
func Strings(root any, change func(string) string) {
	each(reflect.ValueOf(root), func(v reflect.Value) bool {
		if v.Kind() != reflect.String {
			return false
		}
		// An unchanged string is not written: it may be in a detector's table, which analyses share.
		if changed := change(v.String()); changed != v.String() && v.CanSet() {
			v.SetString(changed)
		}
		return true
	})
}

// Values calls visit with each exported T that root points to.
func Values[T any](root any, visit func(*T)) {
	wanted := reflect.TypeFor[T]()
	each(reflect.ValueOf(root), func(v reflect.Value) bool {
		if v.Type() != wanted || !v.CanAddr() {
			return false
		}
		visit(v.Addr().Interface().(*T))
		return true
	})
}

var timeType = reflect.TypeFor[time.Time]()

// each goes into every value for which handled returns false.
func each(v reflect.Value, handled func(reflect.Value) bool) {
	if !v.IsValid() || handled(v) {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		each(v.Elem(), handled)
	case reflect.Slice:
		for i := range v.Len() {
			each(v.Index(i), handled)
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			each(entry.Key(), handled)
			each(entry.Value(), handled)
		}
	case reflect.Struct:
		if v.Type() == timeType {
			return
		}
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				each(field, handled)
			}
		}
	}
}
