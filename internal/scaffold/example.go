package scaffold

import (
	"embed"
	"io/fs"
	"path/filepath"
	"strings"
)

//go:embed example
var example embed.FS

// Example writes a small working project into the working folder.
func Example() (files []File, err error) {
	err = fs.WalkDir(example, "example", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, _ := example.ReadFile(path) // the walk has just found it
		file, err := create(filepath.FromSlash(strings.TrimPrefix(path, "example/")), string(text))
		files = append(files, file)
		return err
	})
	return files, err
}
