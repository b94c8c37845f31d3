package combine

import (
	"maps"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/agents/claude"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// fileVersions finds the paths of the copies that a client keeps of the files that it edits.
// It holds them by the hash of the path, which is all that their own names give.
type fileVersions map[string][]*model.FileVersion

// configurationPaths are what is worth trying below each home and project when no transcript names a path.
var configurationPaths = strings.Fields(`.claude/settings.json .claude/settings.local.json .claude.json .claude/CLAUDE.md
	.mcp.json CLAUDE.md CLAUDE.local.md AGENTS.md .codex/config.toml .codex/hooks.json .gemini/settings.json
	.bashrc .bash_profile .profile .zshrc .zshenv .zprofile .gitconfig .ssh/authorized_keys .ssh/config .env`)

func newFileVersions(versions []*model.FileVersion) fileVersions {
	byHash := fileVersions{}
	for _, v := range versions {
		byHash[v.Hash] = append(byHash[v.Hash], v)
	}
	return byHash
}

func (versions fileVersions) nameFromTranscript(backups []transcript.Backup) {
	if len(versions) == 0 {
		return
	}
	for _, backup := range backups {
		// The name that the client recorded comes first, since a relative path may have had another folder.
		ofPath := claude.PathHash(backup.Path)
		hash, _, named := strings.Cut(backup.Name, "@v")
		if !named {
			hash = ofPath
		}
		for _, v := range versions[hash] {
			if v.Path == "" || hash == ofPath {
				v.Path, v.ResolvedBy = backup.Path, "transcript"
			}
			if v.Time.IsZero() && strings.HasSuffix(v.File.Path, "/"+backup.Name) {
				v.Time = backup.Time
			}
		}
	}
}

// nameByTrying tries, for the versions that no transcript named, every path that the case suggests.
func (versions fileVersions) nameByTrying(host *model.Host, files *evidence.Set, suspectPaths []string) {
	if len(versions) == 0 {
		return
	}
	homes, projects := knownFolders(host, files)
	folders := slices.Concat(homes, projects)
	for _, folder := range folders {
		for _, rel := range configurationPaths {
			versions.try(folder, rel, "configuration")
		}
	}
	for _, f := range files.Files {
		if f.Project != "" {
			versions.try(f.Project, f.Rel, "configuration")
		}
		if rel, inHome := strings.CutPrefix(f.HostPath(), "~/"); inHome && !strings.HasPrefix(f.Rel, "file-history/") {
			for _, home := range homes {
				versions.try(home, rel, "configuration")
			}
		}
	}
	for _, path := range suspectPaths {
		versions.try("", path, "suspect")
		for _, folder := range folders {
			versions.try(folder, strings.TrimLeft(path, `~/\`), "suspect")
		}
	}
}

// try names the versions of the file at rel below folder, or at rel alone.
func (versions fileVersions) try(folder, rel, resolvedBy string) {
	path := rel
	if strings.Contains(folder, `\`) {
		path = folder + `\` + strings.ReplaceAll(rel, "/", `\`)
	} else if folder != "" {
		path = folder + "/" + rel
	}
	for _, v := range versions[claude.PathHash(path)] {
		if v.Path == "" {
			v.Path, v.ResolvedBy = path, resolvedBy
		}
	}
}

// knownFolders returns the homes and projects that the evidence names, as it spells them.
func knownFolders(host *model.Host, files *evidence.Set) (homes, projects []string) {
	isProject := map[string]bool{}
	for _, s := range host.Sessions {
		isProject[s.Cwd] = true
	}
	for _, w := range host.Workspaces {
		isProject[w.Project] = true
	}
	for _, p := range host.History {
		isProject[p.Project] = true
	}
	isHome := map[string]bool{}
	for folder := range isProject {
		isHome[transcript.HomeOf(folder)] = true
	}
	for _, source := range files.View.Sources {
		for _, folder := range source.HostPaths {
			isHome[folder] = true
		}
	}
	return slices.Sorted(maps.Keys(isHome)), slices.Sorted(maps.Keys(isProject))
}
