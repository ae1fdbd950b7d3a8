package scenarios

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/snapshot"
)

// inputs returns the files that the cases read, and the folders of their programs' code.
func (s *suite) inputs() (paths []string) {
	for _, c := range s.cases {
		paths = append(paths, c.Pos.File, c.Path(c.Lock.V))
		if c.hasSnapshots() && !s.opts.Update {
			paths = append(paths, snapshot.PathFor(c.Pos.File))
		}
		if c.task != nil && c.task.turns != nil && !s.opts.Update {
			paths = append(paths, c.task.turns.Path)
		}
		for _, file := range c.config.Files {
			paths = append(paths, file.Path)
		}
		launches, _ := c.commands() // resolveState has checked them
		for _, server := range cmp.Or(c.live, c.config).Servers {
			paths = append(paths, server.Fake, server.Replay) // under Update, one that is recorded is live here
			if launch, err := server.Launch(); err == nil && server.Live() && c.needs(server) {
				launches = append(launches, launch)
			}
		}
		for _, launch := range launches {
			paths = append(paths, codeOf(launch.Argv, launch.Dir)...)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// codeOf returns a command's program, if it is named by its path, and the folder
// of a script that it is given. Any other file among its arguments may be its data.
func codeOf(argv []string, dir string) (paths []string) {
	for i, word := range argv {
		path := word
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, word)
		}
		switch info, err := os.Stat(path); {
		case err != nil || info.IsDir():
		case i == 0:
			paths = append(paths, path)
		case slices.Contains(strings.Fields(".py .js .mjs .cjs .ts .go .rb .php .sh .jar"), filepath.Ext(path)):
			paths = append(paths, path, filepath.Dir(path))
		}
	}
	return paths
}
