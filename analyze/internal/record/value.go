package record

import (
	"iter"
	"strconv"
	"time"
	"unsafe"
)

// A Value is a JSON value. Every method takes a nil Value as one that is
// absent, and gives a zero result for a value of the wrong type.
type Value struct {
	kind        byte // its first, or '0' for any number
	escaped     bool // a string has a backslash
	key         []byte
	raw         []byte // of a scalar
	first, next *Value
}

// IsObject reports whether v is an object.
func (v *Value) IsObject() bool { return v != nil && v.kind == '{' }

// IsArray reports whether v is an array.
func (v *Value) IsArray() bool { return v != nil && v.kind == '[' }

// IsString reports whether v is a string.
func (v *Value) IsString() bool { return v != nil && v.kind == '"' }

// True reports whether v is true.
func (v *Value) True() bool { return v != nil && v.kind == 't' }

// False reports whether v is false, rather than absent.
func (v *Value) False() bool { return v != nil && v.kind == 'f' }

// Key returns the name of an object's member. It is not a copy.
func (v *Value) Key() []byte {
	if v == nil {
		return nil
	}
	return v.key
}

// Get follows keys down through objects. Of a repeated key it takes the last, as clients do.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		if !v.IsObject() {
			return nil
		}
		var found *Value
		for member := v.first; member != nil; member = member.next {
			if string(member.key) == key {
				found = member
			}
		}
		v = found
	}
	return v
}

// Any returns the first of the named members that is present and not null.
func (v *Value) Any(keys ...string) *Value {
	for _, key := range keys {
		if member := v.Get(key); member != nil && member.kind != 'n' {
			return member
		}
	}
	return nil
}

// All yields the items of an array, or the members of an object.
func (v *Value) All() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		if v == nil {
			return
		}
		for child := v.first; child != nil && yield(child); child = child.next {
		}
	}
}

// Bytes returns a string's content, which lasts no longer than v.
func (v *Value) Bytes() []byte {
	switch {
	case !v.IsString():
		return nil
	case v.escaped:
		return unescape(v.raw[1 : len(v.raw)-1])
	}
	return v.raw[1 : len(v.raw)-1]
}

// Str returns a copy of a string's content.
func (v *Value) Str() string {
	content := v.Bytes()
	if content != nil && v.escaped {
		// Nothing else holds this copy, and results run to megabytes.
		return unsafe.String(unsafe.SliceData(content), len(content))
	}
	return string(content)
}

// Is reports whether v is the string s.
func (v *Value) Is(s string) bool { return v.IsString() && string(v.Bytes()) == s }

// Update sets *s to v if that is a string. It allocates only for a change.
func (v *Value) Update(s *string) {
	if v.IsString() && !v.Is(*s) {
		*s = v.Str()
	}
}

// Scalar returns a string's content, or a number or boolean as it is written.
func (v *Value) Scalar() string {
	if v != nil && (v.kind == '0' || v.True() || v.False()) {
		return string(v.raw)
	}
	return v.Str()
}

// Strings returns the scalars of an array, or a lone string as a list of one.
func (v *Value) Strings() []string {
	if v.IsString() {
		return []string{v.Str()}
	}
	var list []string
	for item := range v.All() {
		if item.raw != nil && item.kind != 'n' {
			list = append(list, item.Scalar())
		}
	}
	return list
}

// Int returns a number's whole part.
func (v *Value) Int() (n int64, ok bool) {
	if v == nil || v.kind != '0' {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v.raw), 64)
	if err != nil || f < -1<<62 || f > 1<<62 {
		return 0, false
	}
	return int64(f), true
}

// Time reads an RFC 3339 string, or a number of seconds or milliseconds since 1970.
func (v *Value) Time() time.Time {
	if n, ok := v.Int(); ok {
		return Epoch(n)
	}
	var t time.Time
	if !v.IsString() || t.UnmarshalText(v.Bytes()) != nil {
		return time.Time{}
	}
	return plausible(t)
}

// ParseTime reads a time as a database or a log holds it: in RFC 3339, in SQLite's
// own form, which is in UTC, or as seconds or milliseconds since 1970.
func ParseTime(text string) time.Time {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 && n < 1<<62 {
		if n < firstMilliseconds {
			return plausible(time.UnixMilli(int64(n * 1000)))
		}
		return Epoch(int64(n))
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateTime + "Z07:00"} {
		if t, err := time.Parse(layout, text); err == nil {
			return plausible(t)
		}
	}
	return time.Time{}
}

// firstMilliseconds is the least number that is taken for milliseconds, and not for seconds.
const firstMilliseconds = 1e11

// Epoch reads a number of seconds or milliseconds since 1970.
func Epoch(n int64) time.Time {
	if n < firstMilliseconds {
		return plausible(time.Unix(n, 0))
	}
	return plausible(time.UnixMilli(n))
}

// plausible drops a time that the tools which read a timeline cannot hold.
func plausible(t time.Time) time.Time {
	const year2200 = 7258118400
	if seconds := t.Unix(); seconds <= 0 || seconds >= year2200 {
		return time.Time{}
	}
	return t.UTC()
}

// Walk calls visit with each scalar under v, and the nearest key above it.
func (v *Value) Walk(visit func(key []byte, scalar *Value)) { v.walk(nil, visit) }

func (v *Value) walk(key []byte, visit func([]byte, *Value)) {
	if v == nil || v.kind == 'n' {
		return
	}
	if v.raw != nil {
		visit(key, v)
	}
	for child := v.first; child != nil; child = child.next {
		if v.kind == '{' {
			key = child.key
		}
		child.walk(key, visit)
	}
}

// Offset returns where in text, which v was parsed from, v or its first scalar
// lies. It returns -1 for a value with no scalar at its start.
func (v *Value) Offset(text []byte) int {
	for v != nil && v.raw == nil {
		v = v.first
	}
	if v == nil {
		return -1
	}
	return cap(text) - cap(v.raw)
}
