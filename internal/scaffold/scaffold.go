// Package scaffold writes scenarios for the user: a starter suite from a
// configuration, and a regression test from a stored session.
package scaffold

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/project"
)

// A File is one that was written, kept or removed.
type File struct {
	Path    string `json:"path"`
	Kept    bool   `json:"kept,omitempty"`
	Removed bool   `json:"removed,omitempty"`
	// Note says more of what was done, after a comma.
	Note string `json:"note,omitempty"`
}

// create writes a file unless it exists.
func create(path, text string) (File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return File{}, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return File{Path: path, Kept: true, Note: "which was already there"}, nil
	} else if err != nil {
		return File{}, err
	}
	_, err = f.WriteString(text)
	return File{Path: path}, errors.Join(err, f.Close())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// withHeadroom adds a fifth, and rounds up to a figure that a person would write.
func withHeadroom(tokens int) int {
	limit, step := tokens+tokens/5+10, 10
	for limit >= 100*step {
		step *= 10
	}
	return (limit + step - 1) / step * step
}

var unsafeInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\w-]+`) })

// PlainName makes a server's name fit for a file name and for a configuration.
func PlainName(name string) string { return unsafeInName().ReplaceAllString(name, "-") }

// distinct returns name or, while that is taken, name-2, name-3 and so on.
func distinct(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = name + "-" + strconv.Itoa(n)
	}
	return free
}

// plainNames gives each server a plain name of its own, even where case is ignored.
func plainNames(servers []string) map[string]string {
	names, used := map[string]string{}, map[string]bool{}
	for _, server := range servers {
		names[server] = distinct(cmp.Or(strings.Trim(PlainName(server), "-"), "server"), func(name string) bool { return used[strings.ToLower(name)] })
		used[strings.ToLower(names[server])] = true
	}
	return names
}

// configKeys returns those by which a scenario in dir names a configuration,
// of which it uses some servers.
func configKeys(dir string, cfg *config.Config, named config.Options, used []*config.Server) (file, hostName string) {
	if named.File != "" {
		return project.Relative(dir, named.File), named.Host
	}
	for _, f := range cfg.Files {
		if f.Scope == config.Project && filepath.Base(f.Path) == project.ConfigName {
			return project.Relative(dir, f.Path), named.Host
		}
	}
	// One file of the project's is the same for everyone; all of a host's files are not.
	if !slices.ContainsFunc(used, func(s *config.Server) bool { return s.Scope != config.Project || s.Pos.File != used[0].Pos.File }) {
		return project.Relative(dir, used[0].Pos.File), ""
	}
	if cfg.Host == host.Builtin {
		return "", ""
	}
	return "", cfg.Host.Name
}
