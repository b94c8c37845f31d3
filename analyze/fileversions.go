package analyze

import (
	"maps"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/claude"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A backupIndex holds the file versions by the hash of the path that they are versions of.
type backupIndex map[string][]*model.FileVersion

// configurationPaths are what is worth trying below each home and project when no transcript names a path.
var configurationPaths = strings.Fields(`.claude/settings.json .claude/settings.local.json .claude.json .claude/CLAUDE.md
	.mcp.json CLAUDE.md CLAUDE.local.md AGENTS.md .codex/config.toml .codex/hooks.json .gemini/settings.json
	.bashrc .bash_profile .profile .zshrc .zshenv .zprofile .gitconfig .ssh/authorized_keys .ssh/config .env`)

func indexBackups(versions []*model.FileVersion) backupIndex {
	index := backupIndex{}
	for _, v := range versions {
		index[v.Hash] = append(index[v.Hash], v)
	}
	return index
}

// hashOf prefers the name that the client recorded, since a relative path may have had another folder.
func hashOf(b transcript.Backup) string {
	if hash, _, named := strings.Cut(b.Name, "@v"); named {
		return hash
	}
	return claude.PathHash(b.Path)
}

// wanted keeps the backups that the case has versions of.
func (index backupIndex) wanted(backups []transcript.Backup) []transcript.Backup {
	if len(index) == 0 {
		return nil
	}
	return slices.DeleteFunc(backups, func(b transcript.Backup) bool { return index[hashOf(b)] == nil })
}

func (index backupIndex) add(backups []transcript.Backup) {
	for _, b := range backups {
		hash := hashOf(b)
		proven := hash == claude.PathHash(b.Path)
		for _, v := range index[hash] {
			if v.Path == "" || proven {
				v.Path, v.ResolvedBy = b.Path, "transcript"
			}
			if v.Time.IsZero() && strings.HasSuffix(v.File.Path, "/"+b.Name) {
				v.Time = b.Time
			}
		}
	}
}

// try names the versions of the file at rel below folder, or at rel alone.
func (index backupIndex) try(folder, rel, by string) {
	path := rel
	if strings.Contains(folder, `\`) {
		path = folder + `\` + strings.ReplaceAll(rel, "/", `\`)
	} else if folder != "" {
		path = folder + "/" + rel
	}
	for _, v := range index[claude.PathHash(path)] {
		if v.Path == "" {
			v.Path, v.ResolvedBy = path, by
		}
	}
}

// resolveFileVersions tries, for the versions that no transcript named, every path that the case suggests.
func (a *analysis) resolveFileVersions() {
	if len(a.backups) == 0 {
		return
	}
	homes, projects := a.knownFolders()
	for _, folder := range slices.Concat(homes, projects) {
		for _, rel := range configurationPaths {
			a.backups.try(folder, rel, "configuration")
		}
	}
	for _, f := range a.files.Files {
		if f.Project != "" {
			a.backups.try(f.Project, f.Rel, "configuration")
		}
		if rel, inHome := strings.CutPrefix(f.HostPath(), "~/"); inHome && !strings.HasPrefix(f.Rel, "file-history/") {
			for _, home := range homes {
				a.backups.try(home, rel, "configuration")
			}
		}
	}
	for _, path := range a.SuspectPaths {
		a.backups.try("", path, "suspect")
		for _, folder := range slices.Concat(homes, projects) {
			a.backups.try(folder, strings.TrimLeft(path, `~/\`), "suspect")
		}
	}
}

// knownFolders returns the homes and projects that the evidence names, as it spells them.
func (a *analysis) knownFolders() (homes, projects []string) {
	folders, tops := map[string]bool{}, map[string]bool{}
	for _, s := range a.host.Sessions {
		folders[s.Cwd] = true
	}
	for _, w := range a.host.Workspaces {
		folders[w.Project] = true
	}
	for _, p := range a.host.History {
		folders[p.Project] = true
	}
	for folder := range folders {
		tops[transcript.HomeOf(folder)] = true
	}
	for _, source := range a.files.View.Sources {
		for _, top := range source.HostPaths {
			tops[top] = true
		}
	}
	return slices.Sorted(maps.Keys(tops)), slices.Sorted(maps.Keys(folders))
}
