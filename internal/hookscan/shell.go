package hookscan

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpbench/mcpbench/internal/lazy"
	"github.com/mcpbench/mcpbench/internal/ordered"
)

const (
	// unknown stands in a word for what only running the hook would tell.
	unknown = "$"
	// separator stands between the words that one value gives.
	separator = "\x00"

	mostValues   = 256
	longestValue = 16 << 10
	// The parser recurses, so these bound its stack.
	longestParsed = 256 << 10
	mostBrackets  = 10_000
)

var (
	windowsVariable = lazy.Regexp(`\$env:(\w+)|%(\w\w+)%|%~dp0`)
	anyVariable     = lazy.Regexp(`\$\{[^{}]*\}|\{[^{}\s]*\}|\$(?:env:)?\w+|%\w\w+%`)
	innerCommand    = lazy.Regexp(`\([^()]*\)`)
	// A backslash that escapes nothing is a Windows path's.
	unescape = strings.NewReplacer(`\ `, " ", `\"`, `"`, `\$`, "$", `\\`, "/", `\`, "/")
)

func withUnknowns(text string) string {
	return unescape.Replace(anyVariable().ReplaceAllLiteralString(text, unknown))
}

func parseShell(text string) *syntax.File {
	if len(text) > longestParsed || strings.Count(text, "(")+strings.Count(text, "[") > mostBrackets {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(windowsVariable().ReplaceAllLiteralString(text, "${UNSET}")), "")
	if err != nil {
		return nil
	}
	return file
}

// shell reads a script or a command line. What bash would not parse, such as PowerShell, counts as a command a line.
func (s *scan) shell(text string, args []string) {
	outer := s.text
	s.text = text
	defer func() { s.text = outer }()
	if file := parseShell(text); file != nil {
		s.walk(file, args)
		return
	}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(withUnknowns(line), "#")
		line = innerCommand().ReplaceAllLiteralString(line, " ") + ";" + strings.Join(innerCommand().FindAllString(line, -1), ";")
		for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|{}", r) }) {
			s.command(strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'(),", r) }))
		}
	}
}

// walk follows a script or a function. Below it, args holds what "$@" may be, before and after each shift.
func (s *scan) walk(root syntax.Node, given []string) {
	args := []string{strings.Join(given, separator)}
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.FuncDecl:
			if n.Name != nil {
				s.functions[n.Name.Value] = n.Body
			}
		case *syntax.Assign:
			s.assign(n, args)
		case *syntax.WordIter:
			s.set(n.Name.Value, eachWord(s.joined(n.Items, args)))
		case *syntax.Stmt:
			s.statement(n, args)
		case *syntax.CallExpr:
			for range shifts(n) {
				given = given[min(1, len(given)):]
				args = ordered.Distinct(args, []string{strings.Join(given, separator)})
			}
		}
		return true
	})
}

func shifts(call *syntax.CallExpr) int {
	if len(call.Args) == 0 || call.Args[0].Lit() != "shift" {
		return 0
	}
	count, _ := strconv.Atoi(call.Args[len(call.Args)-1].Lit()) // without a number it shifts once
	return min(max(count, 1), mostValues)
}

func (s *scan) statement(n *syntax.Stmt, args []string) {
	call, ok := n.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || slices.Contains(readers, call.Args[0].Lit()) && s.functions[call.Args[0].Lit()] == nil {
		return
	}
	words := slices.Clone(call.Args)
	for _, r := range n.Redirs {
		if r.Op == syntax.RdrIn {
			words = append(words, r.Word)
		} else if program := programName(call.Args[0].Lit()); r.Hdoc != nil && program != "." && interpreter().MatchString(program) {
			s.script("", "#!"+program+"\n"+s.values(r.Hdoc.Parts, args, true)[0], nil)
		}
	}
	for _, line := range ordered.Distinct(s.joined(words, args)) {
		argv := strings.Split(line, separator)
		if body := s.functions[argv[0]]; body == nil {
			s.command(argv)
		} else {
			s.once(argv[0]+"()", argv[1:], func() { s.walk(body, argv[1:]) })
		}
	}
}

func (s *scan) assign(n *syntax.Assign, args []string) {
	if n.Name == nil {
		return
	}
	var values []string
	switch {
	case n.Value != nil:
		values = s.values(n.Value.Parts, args, true)
	case n.Array != nil:
		var items []*syntax.Word
		for _, element := range n.Array.Elems {
			if element.Value != nil {
				items = append(items, element.Value)
			}
		}
		values = s.joined(items, args)
	}
	if old := s.variables[n.Name.Value]; n.Append && old != nil && values != nil {
		values = concatenated([][]string{old, values}, separator)
	}
	s.set(n.Name.Value, values)
}

func (s *scan) set(name string, values []string) {
	all := ordered.Distinct(values, s.variables[name])
	s.variables[name] = all[:min(len(all), mostValues)]
}
