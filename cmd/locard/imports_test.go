package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/internal/testenv"
)

// mayImport is the table in docs/architecture.md. Any folder may also use itself, and those in forEveryone.
var mayImport = map[string][]string{
	"cas":              {},
	"bundle":           {"cas"},
	"acquire":          {"bundle"},
	"anchor":           {},
	"anchor/stamps":    {"anchor", "bundle", "cas"},
	"verify":           {"bundle", "anchor"},
	"analyze":          {"bundle"},
	"analyze/fleet":    {"fleet"},
	"fleet":            {"analyze", "bundle", "verify", "internal/marks"},
	"disclose":         {"analyze", "bundle", "verify"},
	"report":           {"analyze", "bundle", "fleet", "verify"},
	"cmd":              {"cas", "disclose", "bundle", "acquire", "anchor", "verify", "analyze", "report", "fleet", "internal/marks"},
	"internal":         {},
	"internal/marks":   {"analyze", "bundle", "verify"},
	"internal/testenv": {},
	"internal/tools":   {"internal/testenv", "acquire", "bundle"},
}

// forEveryone holds the small packages that several folders must agree on, such as the catalog and masking.
const forEveryone = "internal"

func folderOf(pkg string) string {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if _, known := mayImport[pkg]; known {
			return pkg
		}
	}
	return ""
}

func TestFoldersImportOnlyWhatTheyMay(t *testing.T) {
	root := testenv.Checkout()
	err := filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		name = filepath.ToSlash(name[len(root)+1:])
		from := folderOf(name)
		if from == "" {
			t.Errorf("%s is in no folder of the layout", name)
		}
		for _, spec := range file.Imports {
			pkg, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/locard-dfir/locard/")
			to := folderOf(pkg)
			top, _, _ := strings.Cut(to, "/")
			if isOurs && to != from && to != forEveryone && !slices.Contains(mayImport[from], to) && !slices.Contains(mayImport[from], top) {
				t.Errorf("%s imports %s", name, pkg)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
