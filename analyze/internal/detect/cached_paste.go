package detect

var cachedPaste = &Detector{
	Name:        "cached_paste",
	Description: "A file in the client's cache of pasted text was altered, or holds instructions.",
	High:        "its content no longer matches the digest in its name",
	Medium:      "instruction-like text",
	Techniques:  []string{"T1565.001", "AML.T0051"},
	host:        findCachedPastes,
}

func findCachedPastes(h *host) {
	for _, p := range h.Pastes {
		text, ok := h.text(p.File)
		if !ok {
			continue
		}
		at := artifact{p.Agent, p.File.Source, p.File.Cite(), p.File.Modified}
		if !p.Matches {
			h.report(at, &hit{key: "altered" + p.File.Name, Finding: Finding{
				Severity: High, Title: "A cached paste no longer matches the digest in its name", Evidence: h.excerpt(text, evidenceSize),
				Detail: "The client names a paste after its content and never changes it, so something else did. Its name is " + p.Hash + ".",
			}})
		}
		if scan := scanPaste(text); scan.Found() {
			found := h.pasted(scan)
			found.Title = "A cached paste holds instruction-like text"
			at.cite = citeMarker(p.File, text, scan)
			h.report(at, found)
		}
	}
}
