package collection

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Velociraptor writes uploads/ACCESSOR/PATH with percent-encoded names, the rows of each
// query as JSON Lines in results, and the machine's details in client_info.json.

func isVelociraptor(names []string) bool {
	return slices.Contains(names, "uploads") && slices.ContainsFunc(names, func(name string) bool {
		return name == "uploads.json" || name == "client_info.json" || name == "collection_context.json" || name == "results"
	})
}

var velociraptorFileName = regexp.MustCompile(`Collection-([^/\\]+?)-\d{4}-\d\d-\d\dT[^/\\]*$`)

func (r *reader) readVelociraptor() {
	uploads := r.top.find("uploads")
	r.Files = uploads
	for _, accessor := range uploads.children {
		r.index(accessor, "", percentDecoded)
	}
	r.read("client_info.json", func(text io.Reader) error {
		// The collector writes the first form, and a server's export the second.
		var client struct {
			Hostname string
			System   struct{ Hostname string } `json:"os_info"`
		}
		err := json.NewDecoder(io.LimitReader(text, maxLine)).Decode(&client)
		r.setHost(cmp.Or(client.Hostname, client.System.Hostname))
		return err
	})
	if results := r.top.find("results"); results != nil {
		names, _ := results.Names()
		for _, name := range names {
			if strings.HasSuffix(name, ".json") {
				r.readVelociraptorRows(name)
			}
		}
	}
	r.hostFromFileName(velociraptorFileName)
}

func percentDecoded(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}

// velociraptorRow has the columns in which the artifacts that collect files give a path and its times.
// They are matched in any letter case.
type velociraptorRow struct {
	SourceFile, OSPath, FullPath string
	Modified, Mtime              string
	Changed, Ctime               string
	Created, Btime               string
	Hostname                     string
}

func (r *reader) readVelociraptorRows(name string) {
	describesClient := strings.HasPrefix(name, "Generic.Client.Info")
	r.readLines("results/"+name, func(line []byte) {
		var row velociraptorRow
		_ = json.Unmarshal(line, &row) // another artifact may use a column's name for something else
		if describesClient {
			r.setHost(row.Hostname)
		}
		when := func(text, other string) time.Time {
			parsed, _ := time.Parse(time.RFC3339, cmp.Or(text, other))
			return parsed
		}
		r.setTimes(cmp.Or(row.SourceFile, row.OSPath, row.FullPath),
			when(row.Modified, row.Mtime), when(row.Changed, row.Ctime), when(row.Created, row.Btime))
	})
}
