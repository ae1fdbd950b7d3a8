package scenario

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// Find returns the files named, and the scenarios under the folders named,
// sorted and each once. A folder that holds none is an error.
// With no paths it searches the working folder.
func Find(paths []string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var files []string
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, doc.FileError(path, err)
		}
		found := []string{filepath.Clean(path)}
		if info.IsDir() {
			found, err = walk(path)
			if err != nil {
				return nil, err
			}
		}
		if len(found) == 0 {
			return nil, diag.Pos{File: path}.Errorf("nothing to run: the folder holds no *.scenario.yaml").
				Hintf("mcpbench init writes a starter suite")
		}
		files = append(files, found...)
	}
	slices.SortFunc(files, func(a, b string) int { return strings.Compare(filepath.ToSlash(a), filepath.ToSlash(b)) })
	return slices.Compact(files), nil
}

func walk(root string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return doc.FileError(filepath.Join(root, path), err)
		}
		switch name := strings.ToLower(entry.Name()); {
		case entry.IsDir() && path != "." && (strings.HasPrefix(name, ".") || name == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasPrefix(name, ".") && strings.HasSuffix(strings.Replace(name, ".yml", ".yaml", 1), ".scenario.yaml"):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	return files, err
}
