package hookscan

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const packageFile = "package.json"

// anyPackage matches the words with which a package manager runs a task in packages that it chooses itself.
var anyPackage = lazyRegexp(`^(?:(?:--filter|--workspace)(?:=.*)?|-F|-r|-w|-ws|--recursive|--workspaces|workspaces?|turbo|lerna)$`)

// startTask follows a task, and those that run before and after it, if a package that the command can reach has one of that name.
func (s *scan) startTask(task string, command []string) {
	if task == "run" || task == "" || strings.HasPrefix(task, "-") {
		return
	}
	files := s.glob(packageFile)
	if slices.ContainsFunc(command, anyPackage().MatchString) {
		files = s.named(packageFile)
	}
	for _, file := range files {
		content, _ := s.read(file)
		gjson.Get(content, "scripts").ForEach(func(name, line gjson.Result) bool {
			runs := func(prefix string) bool {
				matches, _ := path.Match(prefix+task, name.Str) // as npm-run-all takes lint:*
				return matches
			}
			if slices.ContainsFunc([]string{"", "pre", "post"}, runs) && s.Counts(file) && s.firstTime(file+"#"+name.Str, nil) {
				s.found = append(s.found, Part{file, name.Str})
				s.enterFolderOf(file)
				s.shell(line.Str, nil)
			}
			return true
		})
	}
}
