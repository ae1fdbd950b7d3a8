package project

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Tracked reports whether a file exists and git has it in its index.
func Tracked(path string) bool {
	if _, err := os.Stat(path); err != nil {
		return false
	}
	return gitAgrees(filepath.Dir(path), "ls-files", "--error-unmatch", "--", filepath.Base(path))
}

// Target returns a path with its links followed, or as it is if they lead nowhere.
func Target(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}

// Committed is Tracked for what a file holds: of a link, git has only the name.
func Committed(path string) bool { return Tracked(Target(path)) }

// Untracked reports whether a file, or that to which it links, is in a repository that neither tracks nor ignores it.
func Untracked(path string) bool {
	path = Target(path)
	return gitAgrees(filepath.Dir(path), "ls-files", "--others", "--exclude-standard", "--error-unmatch", "--", filepath.Base(path))
}

// Ignored reports whether the repository at root keeps out a path, which need not exist.
func Ignored(root, path string) bool { return gitAgrees(root, "check-ignore", "--", path, path+"/") }

// Private reports whether git keeps a file of the project at root out of the repository.
// A project that is itself ignored has no repository.
func Private(root, path string) bool {
	top := GitRoot(root)
	return gitAgrees(filepath.Dir(path), "ls-files", "--others", "--ignored", "--exclude-standard", "--error-unmatch", "--", filepath.Base(path)) &&
		(top == root || !Ignored(top, root))
}

// installed are the folders that tools fill with what is no project's own.
var installed = []string{".git", "node_modules", ".venv", "venv", "site-packages", "__pycache__"}

// Installed reports whether a path, written with slashes, lies in such a folder.
func Installed(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(installed, part) })
}

// Files names, with slashes, the files below root that are neither Private nor Installed.
func Files(root string) (names []string) {
	if listed, _ := git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output(); len(listed) > 0 {
		return slices.DeleteFunc(strings.Split(string(listed), "\x00"), Installed)
	}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be read has no files
		switch {
		case err != nil:
			return fs.SkipDir
		case !entry.IsDir():
			names = append(names, name)
		case Installed(entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	return names
}

func gitAgrees(dir string, args ...string) bool { return git(dir, args...).Run() == nil }

func git(dir string, args ...string) *exec.Cmd {
	// Without the monitor git runs no program of the repository's, so its owner does not matter.
	cmd := exec.Command("git", append([]string{"-c", "core.fsmonitor=false", "-c", "safe.directory=*"}, args...)...)
	cmd.Dir = dir
	return cmd
}
