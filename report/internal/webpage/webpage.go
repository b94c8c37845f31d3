// Package webpage makes HTML pages that are one offline file. It gives them a
// common frame and style, a content security policy that admits only their own
// stylesheet and script, and the means to show evidence as text.
package webpage

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"io/fs"
	"strings"
)

//go:embed frame.html base.css *.js
var common embed.FS

// A Page is ready to be written. It is safe on many goroutines.
type Page struct{ template *template.Template }

// New builds a page from the *.html, *.css and *.js of files, which follow the common
// ones by name. The templates define "title", "navigation" (links) and "main", and may
// call funcs, the functions in text.go, and the templates in frame.html.
func New(files fs.FS, funcs template.FuncMap) (*Page, error) { return build(files, funcs, "") }

// NewServed is like New for a page whose script may ask the server that it came from.
func NewServed(files fs.FS, funcs template.FuncMap) (*Page, error) {
	return build(files, funcs, "; connect-src 'self'")
}

func build(files fs.FS, funcs template.FuncMap, alsoAllowed string) (*Page, error) {
	style, err := join("*.css", common, files)
	if err != nil {
		return nil, err
	}
	script, err := join("*.js", common, files)
	if err != nil {
		return nil, err
	}
	policy := "default-src 'none'; img-src data:; style-src " + hash(style) + "; script-src " + hash(script) + alsoAllowed +
		"; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
	t, err := template.New("frame.html").Funcs(textFuncs).Funcs(funcs).Funcs(template.FuncMap{
		"policy": func() template.HTMLAttr { return template.HTMLAttr(`content="` + policy + `"`) },
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
	}).ParseFS(common, "*.html")
	if err == nil {
		t, err = t.ParseFS(files, "*.html")
	}
	return &Page{t}, err
}

func join(pattern string, folders ...fs.FS) (string, error) {
	var all []byte
	for _, folder := range folders {
		names, err := fs.Glob(folder, pattern)
		if err != nil {
			return "", err
		}
		for _, name := range names {
			text, err := fs.ReadFile(folder, name)
			if err != nil {
				return "", err
			}
			all = append(all, text...)
		}
	}
	// A browser hashes the text with LF line ends, whatever the checkout had.
	return strings.ReplaceAll(string(all), "\r\n", "\n"), nil
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Data is JSON for a page's script, which gets it with readData(id).
// Its strings must come from AppendString.
type Data struct {
	ID   string
	JSON []byte
}

// Write writes the page for a view. The data come last, so that the page shows before they are read.
func (p *Page) Write(w io.Writer, view any, data ...Data) error {
	if err := p.template.ExecuteTemplate(w, "frame.html", view); err != nil {
		return err
	}
	for _, d := range data {
		start := `<script type="application/json" id="` + template.HTMLEscapeString(d.ID) + `">`
		for _, part := range [][]byte{[]byte(start), d.JSON, []byte("</script>\n")} {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
	}
	return p.template.ExecuteTemplate(w, "end", nil)
}
