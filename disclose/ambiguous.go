package disclose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
)

// checkProjects refuses a name that stands for several folders, which may be several clients' work.
func (c *chosen) checkProjects() error {
	for _, project := range c.projects {
		var folders []string
		for _, s := range c.sessions {
			if folder := projectFolder(project, s.Cwd); folder != "" && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
		if len(folders) > 1 {
			slices.Sort(folders)
			return fmt.Errorf("%d folders are named %q; give the path of each that you mean: %s",
				len(folders), project, safetext.Mask(strings.Join(folders, ", ")))
		}
	}
	return nil
}

// projectFolder gives the outermost part of cwd that is in the project, or nothing.
func projectFolder(project, cwd string) string {
	if strings.HasPrefix(project, "/") {
		return "" // a whole path says which folder it means
	}
	filter := &analyze.Filter{Projects: []string{project}}
	for end := 1; end <= len(cwd); end++ {
		if (end == len(cwd) || cwd[end] == '/' || cwd[end] == '\\') && filter.HasProject(cwd[:end]) {
			return cwd[:end]
		}
	}
	return ""
}
