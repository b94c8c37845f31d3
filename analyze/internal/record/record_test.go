package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

func TestStrings(t *testing.T) {
	for written, want := range map[string]string{
		`"plain"`:               "plain",
		`"a\n\"b\"\u00e9"`:      "a\n\"b\"é",
		`"\ud83d\ude00"`:        "😀",
		`"cut \ud83d"`:          "cut \uFFFD",
		`"\ud83d\ncurl"`:        "\uFFFD\ncurl",
		`"\ude00 low"`:          "\uFFFD low",
		`"\ud83d\u0063url"`:     "\uFFFDcurl",
		"\"bad \xff\\tbyte\"":   "bad \xff\tbyte",
		"\"line\u2028\u2029s\"": "line\u2028\u2029s",
	} {
		v, err := Parse([]byte(written))
		if err != nil || v.Str() != want {
			t.Errorf("%s gives %q, %v; want %q", written, v.Str(), err, want)
		}
	}
}

func TestWrongShapesGiveZeroValues(t *testing.T) {
	v, err := Parse([]byte(` {"a": 1, "a": {"b": [true, "x", null, {"c": 2.5}]}, "k\u0065y": "v", "t": 1700000000123} `))
	if err != nil {
		t.Fatal(err)
	}
	if got := v.Get("a", "b").Strings(); !slices.Equal(got, []string{"true", "x"}) {
		t.Errorf("the last of a repeated key gives %q", got)
	}
	if !v.Get("key").Is("v") || v.Get("a", "b", "c") != nil || v.Get("none", "deeper").Str() != "" || v.Get("key").True() {
		t.Error("a value of the wrong shape was not taken as absent")
	}
	if got := v.Get("t").Time(); !got.Equal(time.UnixMilli(1700000000123)) {
		t.Errorf("milliseconds give %v", got)
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	if _, err := Parse(nested(MaxDepth)); err != nil {
		t.Errorf("nesting at the limit: %v", err)
	}
	if _, err := Parse(nested(MaxDepth + 1)); !errors.Is(err, model.ErrLimit) {
		t.Errorf("nesting past the limit: %v", err)
	}
	if _, err := Parse([]byte("[" + strings.Repeat("0,", MaxValues) + "0]")); !errors.Is(err, model.ErrLimit) {
		t.Errorf("too many values: %v", err)
	}
}

func TestSalvage(t *testing.T) {
	const whole = `{"type":"user","message":{"content":"hi"}}`
	for line, want := range map[string]int{
		"\x00\x00\x00":                       0,
		"\x00\x00" + whole:                   1,
		whole + whole:                        2,
		whole + "\x00\x00":                   1,
		`{"type":"us` + whole:                1,
		`{"a":{"b":{}},"message":` + whole:   1,
		`{"a":{"b":"c"},"d":"cut`:            0,
		strings.Repeat(`{"a":`, 100000) + "": 0,
	} {
		got := Salvage([]byte(line))
		if len(got) != want || slices.ContainsFunc(got, func(text []byte) bool { return string(text) != whole }) {
			t.Errorf("%.60q gives %.200q, want %d records", line, got, want)
		}
	}
}

func fileOf(name string, size int, open func() io.Reader) *model.File {
	return &model.File{Name: name, Path: name, Size: int64(size), Open: func() (io.Reader, error) { return open(), nil }}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	p[0] = byte(e)
	for n := 1; n < len(p); n *= 2 {
		copy(p[n:], p[:n])
	}
	return len(p), nil
}

func TestALongLineCostsOnlyItself(t *testing.T) {
	const long = 15 << 20
	f := fileOf("t.jsonl", 0, func() io.Reader {
		return io.MultiReader(strings.NewReader("\uFEFFa\r\n \n"), io.LimitReader(endless('b'), long), strings.NewReader("\n"),
			io.LimitReader(endless('c'), MaxLine+1), strings.NewReader("\nlast"))
	})
	type seen struct {
		size, line int
		offset     int64
		tooLong    bool
	}
	var got []seen
	err := new(Splitter).Lines(f, func(l Line) bool {
		got = append(got, seen{len(l.Text), l.Cite.Line, l.Cite.Offset, l.TooLong})
		return true
	})
	want := []seen{{3, 1, 0, false}, {long + 1, 3, 8, false}, {0, 4, long + 9, true}, {4, 5, long + MaxLine + 11, false}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestLinesOverTheLimitShareTheirMemory(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the worst case: nothing is collected in between
	f := fileOf("t.jsonl", 0, func() io.Reader { return io.LimitReader(endless('c'), MaxLine+2) })
	var lines Splitter
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 2 {
		if err := lines.Lines(f, func(Line) bool { return true }); err != nil {
			t.Fatal(err)
		}
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > MaxLine*3/2 {
		t.Errorf("reading it twice allocated %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
}

func TestACompressionBombIsCut(t *testing.T) {
	var packed bytes.Buffer
	w, _ := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if _, err := io.Copy(w, io.MultiReader(strings.NewReader("first\n"), io.LimitReader(endless(' '), 2*maxWindow))); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	lines := 0
	f := fileOf("t.jsonl.zst", packed.Len(), func() io.Reader { return &packed })
	if err := new(Splitter).Lines(f, func(Line) bool { lines++; return true }); !errors.Is(err, model.ErrLimit) || lines != 1 {
		t.Errorf("read %d lines, then %v", lines, err)
	}
}

// FuzzParse holds the parser to the standard library's, on what is JSON and on what a string says.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e3,true,null,"x\u00e9\n"]}`, `{"a":1}{"b":2}`, `{"a":1,}`, `{"a":"\q"}`, "{\"a\":\"\x00\"}", `[01]`, `{"a":tru}`,
		`"\ud83d\u0041"`, `"\ud83d\ud83d\ude00 and then more than eight bytes"`, `"\u12g4"`, "\"long enough !#\x1f\"",
		`{"a":1} x`, `{"a":1} "`, `{} ,`, `1.`, `-`, ``, "{}\r\n", "{}\x00", `{"a" 1}`, `[1 2]`, `{"\ud83d":0}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		v, err := Parse(text)
		if (err == nil) != json.Valid(text) && !errors.Is(err, model.ErrLimit) {
			t.Fatalf("%q gives %v", text, err)
		}
		var want string
		if v.IsString() && json.Unmarshal(text, &want) == nil && string([]rune(v.Str())) != want {
			t.Fatalf("%q gives %q, want %q", text, v.Str(), want)
		}
		Salvage(text)
	})
}
