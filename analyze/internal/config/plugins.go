package config

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
)

// manifests make a folder a plugin wherever it is, and parts do under a folder named plugins.
var (
	manifests = []string{".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "gemini-extension.json"}
	parts     = []string{"plugin.json", "hooks/hooks.json", "hooks.json", ".mcp.json"}
)

// builtInMarketplaces need no registering.
var builtInMarketplaces = []string{
	"", "local", "inline", "builtin", "claude-plugins-official", "openai-curated", "openai-bundled", "openai-primary-runtime",
	"openai-curated-remote",
}

func pluginRules() []Rule {
	return []Rule{
		{"{.claude-plugin/,.codex-plugin/,}plugin.json", readManifest},
		{"gemini-extension.json", readManifest},
		{"{hooks/hooks,hooks}.json", HooksFile},
		{"{.mcp,mcp}.json", MCPFile},
		{"**", Instructions},
	}
}

// Install adds a plugin from a client's own list. Its id is name@marketplace.
func (d *Doc) Install(id string, plugin model.Plugin, at *record.Value) {
	plugin.Name, plugin.Marketplace, _ = strings.Cut(id, "@")
	plugin.Installed = true
	added := Add(d, &d.Plugins, plugin, d.Cite(at))
	if folder := d.locate(plugin.Root); added != nil && folder != "" && d.folders[folder] == nil {
		d.folders[folder] = added
	}
}

// locate returns the name in the case of a plugin's folder, or "".
func (d *Doc) locate(root string) string {
	root = strings.TrimRight(strings.ReplaceAll(root, `\`, "/"), "/")
	for _, probe := range slices.Concat(manifests, parts) {
		if f := d.Files.Find(d.File.Source, root+"/"+probe); f != nil && strings.HasSuffix(f.Name, "/"+probe) {
			return strings.TrimSuffix(f.Name, "/"+probe)
		}
	}
	if _, inStore, found := strings.Cut(root, "/plugins/"); found {
		return strings.TrimSuffix(d.File.Name, d.File.Rel) + "plugins/" + inStore
	}
	return ""
}

// Enable records that settings switch the plugin name@marketplace on or off.
func (d *Doc) Enable(id string, on bool) {
	key := [3]string{d.File.Source, d.File.Agent, id}
	d.switches[key] = d.switches[key] || on
}

// Marketplace adds a registered source of plugins, from an entry under its name.
func (d *Doc) Marketplace(entry *record.Value) {
	source := entry.Get("source")
	added := Add(d, &d.Marketplaces, model.Marketplace{
		Name: string(entry.Key()), Origin: cmp.Or(source.Str(), source.Any("url", "repo", "path").Str()),
	}, d.Cite(entry))
	if added != nil {
		added.UpdatedAt = entry.Any("lastUpdated", "last_updated").Time()
	}
}

// MarketplacesFile reads a client's list of marketplaces.
func MarketplacesFile(d *Doc) {
	for entry := range d.Parse().All() {
		d.Marketplace(entry)
	}
	if d.failed {
		d.unreadable[[2]string{d.File.Source, d.File.Agent}] = true
	}
}

// sharedMarketplace reads the catalog under .agents, which Codex takes as a marketplace with no registering.
func sharedMarketplace(d *Doc) {
	if name := d.Parse().Get("name"); name.IsString() {
		d.Declared.Agent = "codex"
		Add(d, &d.Marketplaces, model.Marketplace{Name: name.Str(), Origin: d.File.HostPath()}, d.Cite(name))
	}
}

// ReadPlugins reads those of files that lie in a plugin's folder. The clients'
// own lists of plugins must have been read first.
func (c *Collector) ReadPlugins(files []*model.File) {
	for _, markers := range [][]string{manifests, parts} {
		for _, f := range files {
			c.discover(f, markers)
		}
	}
	for _, f := range files {
		// What else lies in a checkout or in the cache is no more in force than the plugins there.
		if names := strings.SplitAfter(f.Rel, "/"); c.pluginFolder(f.Name) == "" && names[0] == "plugins/" {
			if depth := folderDepths[names[1]]; depth > 0 && len(names) > depth {
				c.addFolder(f, strings.Join(names[depth:], ""))
			}
		}
	}
	rules := pluginRules()
	for _, f := range files {
		if folder := c.pluginFolder(f.Name); folder != "" {
			c.apply(f, f.Name[len(folder)+1:], c.folders[folder], rules)
		}
	}
}

func (c *Collector) pluginFolder(name string) string {
	for end := strings.LastIndexByte(name, '/'); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if c.folders[name[:end]] != nil {
			return name[:end]
		}
	}
	return ""
}

// discover adds the plugin that f shows to be there, if no list has named it.
func (c *Collector) discover(f *model.File, markers []string) {
	i := slices.IndexFunc(markers, func(marker string) bool { return strings.HasSuffix(f.Rel, "/"+marker) })
	if i < 0 || c.folders[strings.TrimSuffix(f.Name, "/"+markers[i])] != nil {
		return
	}
	if slices.Contains(manifests, markers[i]) || strings.Contains("/"+strings.TrimSuffix(f.Rel, "/"+markers[i]), "/plugins/") && c.pluginFolder(f.Name) == "" {
		c.addFolder(f, markers[i])
	}
}

// folderDepths say how many parts the path of a plugin's folder has: plugins/marketplaces/<market>,
// and plugins/cache/<market>/<name>/<version>.
var folderDepths = map[string]int{"marketplaces/": 3, "cache/": 5}

// addFolder adds the plugin in which f has the path inside.
func (c *Collector) addFolder(f *model.File, inside string) {
	folder := strings.TrimSuffix(f.Name, "/"+inside)
	_, below, _ := strings.Cut("/"+strings.TrimSuffix(f.Rel, "/"+inside), "/plugins/")
	plugin := &model.Plugin{
		Declared: declare(f), Name: path.Base(folder), Installed: true, Root: strings.TrimSuffix(f.HostPath(), "/"+inside),
	}
	switch names := strings.Split(below, "/"); {
	case len(names) > 1 && names[0] == "marketplaces":
		plugin.Marketplace = names[1]
		plugin.Installed = false
	case len(names) > 2 && names[0] == "cache":
		plugin.Marketplace = names[1]
		plugin.Name = names[2]
		plugin.Version = strings.Join(names[3:], "/")
		// With no list to name the version that is installed, settings decide.
		listed := c.Files.Named(strings.TrimSuffix(f.Name, f.Rel)+"plugins/installed_plugins.json") != nil
		plugin.Installed = !listed && c.switches[switchOf(plugin)]
	}
	c.folders[folder] = plugin
	c.Plugins = append(c.Plugins, plugin)
}

func switchOf(p *model.Plugin) [3]string {
	return [3]string{p.Source, p.Agent, p.Name + "@" + p.Marketplace}
}

// readManifest reads the hooks and servers that a manifest holds, or names the files of.
func readManifest(d *Doc) {
	v, plugin := d.Parse(), d.Declared.Plugin
	plugin.Version = cmp.Or(plugin.Version, v.Get("version").Str())
	for _, inline := range entries(v.Get("hooks")) {
		if inline.IsObject() {
			d.Hooks(cmp.Or(inline.Get("hooks"), inline), "")
		}
	}
	d.Servers(v.Get("mcpServers"))
	d.follow(v.Get("hooks"), HooksFile)
	d.follow(v.Get("mcpServers"), MCPFile)
}

func (d *Doc) follow(names *record.Value, read func(*Doc)) {
	if names.IsObject() {
		return
	}
	for _, name := range names.Strings() {
		rel := strings.TrimPrefix(name, "${CLAUDE_PLUGIN_ROOT}")
		switch f := d.Files.Named(path.Join(d.pluginFolder(d.File.Name), rel)); {
		case f == nil:
			d.Reader.Gap(model.GapMissing, d.Cite(names), errors.New("the case lacks the plugin's "+name))
		case !d.taken[f]:
			d.read(f, rel, d.Declared.Plugin, read)
		}
	}
}

// Finish settles what no one file decides.
func (c *Collector) Finish() {
	c.settleProjects()
	registered := map[[3]string]bool{}
	for _, m := range c.Marketplaces {
		registered[[3]string{m.Source, m.Agent, m.Name}] = true
	}
	for _, p := range c.Plugins {
		p.Registered = registered[[3]string{p.Source, p.Agent, p.Marketplace}] ||
			c.unreadable[[2]string{p.Source, p.Agent}] || slices.Contains(builtInMarketplaces, p.Marketplace)
		on, stated := c.switches[switchOf(p)]
		p.Disabled = stated && !on
	}
}
