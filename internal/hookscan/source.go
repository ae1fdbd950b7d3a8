package hookscan

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/lazy"
	"github.com/mcpbench/mcpbench/internal/ordered"
)

var (
	// sourceToken matches a comment, or else a string or the name of the running interpreter.
	sourceToken = lazy.Regexp(`(?s:""".*?"""|/\* .*?\*/)|#.*|//.*|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`\n]*`" + `)|(sys\.executable|process\.execPath)`)
	withinList  = lazy.Regexp(`^[\s,\[fr]*$`)
	spawnCall   = lazy.Regexp(`(?:\b(?:run|run_path|call|check_call|check_output|P?open3?|popen|system|fork|Command|(?:exec|spawn)\w*)\s*\(|\$\s*)[\s\[fr]*$`)
	canSpawn    = lazy.Regexp(`subprocess|child_process|execa|runpy|\b(?:exec|spawn|fork|system|popen|Command)\w*\s*\(|\$` + "`")
	// spawnOfVariable matches a call whose program is not a string.
	spawnOfVariable = lazy.Regexp(`(?:subprocess\.\w+|\b(?:fork|spawn|spawnSync|execSync|execFile|execFileSync|execa))\(\s*\[?\s*\w+[\s,.()\]]`)
)

// A stringList is some strings of a program with only commas between them.
type stringList struct {
	items []string
	// spawned says that they are the first arguments of a call that starts a process.
	spawned bool
}

func stringLists(text string) (lists []stringList) {
	const longestLead = 80
	end := 0
	for _, at := range sourceToken().FindAllStringSubmatchIndex(text, -1) {
		gap, item := text[end:at[0]], "python"
		if at[2] >= 0 {
			item = text[at[0]+1 : at[1]-1]
		} else if at[4] < 0 {
			continue
		}
		if lists == nil || !withinList().MatchString(gap) {
			lists = append(lists, stringList{spawned: spawnCall().MatchString(gap[max(0, len(gap)-longestLead):])})
		}
		last := &lists[len(lists)-1]
		last.items, end = append(last.items, withUnknowns(item)), at[1]
	}
	return lists
}

// source reads a program in any language but a shell's, by its strings.
func (s *scan) source(text string) {
	outer := s.text
	s.text = text
	defer func() { s.text = outer }()
	spawns := canSpawn().MatchString(text)
	var others, open []string // open holds each runner whose script or task is not beside it
	for _, list := range stringLists(text) {
		words := strings.Fields(strings.Join(list.items, " "))
		if len(words) == 0 || !list.spawned && (!spawns || !isRunner(words[0])) {
			others = append(others, list.items...)
			continue
		}
		if len(list.items) > 1 {
			s.command(list.items)
		} else {
			s.shell(list.items[0], nil)
		}
		next := slices.IndexFunc(words, func(word string) bool { return !isRunner(word) && word != "run" && !strings.HasPrefix(word, "-") })
		if isRunner(words[0]) && (next < 0 || strings.Trim(words[next], `"'`) == unknown) {
			open = append(open, programName(words[0]))
		}
	}
	if !spawns {
		return
	}
	if slices.ContainsFunc(open, packageManager().MatchString) {
		for _, task := range ordered.Distinct(others) {
			if !strings.Contains(task, "*") {
				s.startTask(task, s.glob(packageFile))
			}
		}
	}
	namesLater := open != nil || spawnOfVariable().MatchString(strings.NewReplacer("sys.executable", `""`, "process.execPath", `""`).Replace(text))
	// A path may reach the call through a variable.
	others = slices.DeleteFunc(others, func(word string) bool { return strings.Contains(knownPart(word), "*") })
	for _, word := range ordered.Distinct(others) {
		for _, name := range s.filesCalled(unknown + "/" + word) {
			if content, ok := s.read(name); ok && canStart(name, content, namesLater) {
				s.follow(name, content, nil)
			}
		}
	}
}

func canStart(name, content string, hasInterpreter bool) bool {
	return strings.HasPrefix(content, "#!") || shellExtension().MatchString(name) || hasInterpreter && isCode(name, content)
}
