package hookscan

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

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
	windowsVariable = lazyRegexp(`\$env:(\w+)|%(\w\w+)%|%~dp0`)
	anyVariable     = lazyRegexp(`\$\{[^{}]*\}|\{[^{}\s]*\}|\$(?:env:)?\w+|%\w\w+%`)
	// A backslash that escapes nothing is a Windows path's.
	unescape = strings.NewReplacer(`\ `, " ", `\"`, `"`, `\$`, "$", `\\`, "/", `\`, "/")
)

type shellState struct {
	// variables holds each value that one may have, on any branch.
	variables map[string][]string
	functions map[string]*syntax.Stmt
}

func newShellState() shellState {
	return shellState{map[string][]string{}, map[string]*syntax.Stmt{}}
}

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
		line, _, _ = strings.Cut(line, "#")
		for command := range strings.FieldsFuncSeq(withUnknowns(line), func(r rune) bool { return strings.ContainsRune(";&|{}", r) }) {
			s.command(strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'(),", r) }))
		}
	}
}

func (s *scan) walk(root syntax.Node, args []string) {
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
		}
		return true
	})
}

func (s *scan) statement(n *syntax.Stmt, args []string) {
	call, ok := n.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return
	}
	words := slices.Clone(call.Args)
	for _, r := range n.Redirs {
		if r.Op == syntax.RdrIn {
			words = append(words, r.Word)
		}
	}
	for _, line := range s.joined(words, args) {
		argv := strings.Split(line, separator)
		if body := s.functions[argv[0]]; body == nil || len(argv) == 1 {
			s.command(argv)
		} else if s.firstTime(argv[0]+"()", argv[1:]) {
			s.walk(body, argv[1:])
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

// joined returns what a list of words may come to, with a separator between them.
func (s *scan) joined(words []*syntax.Word, args []string) []string {
	choices := make([][]string, len(words))
	for i, word := range words {
		choices[i] = s.values(word.Parts, args, false)
	}
	return concatenated(choices, separator)
}

// values returns what a word may come to. There is at least one.
func (s *scan) values(parts []syntax.WordPart, args []string, quoted bool) []string {
	choices := make([][]string, len(parts))
	for i, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			choices[i] = []string{unescape.Replace(p.Value)}
		case *syntax.SglQuoted:
			choices[i] = []string{strings.ReplaceAll(p.Value, `\`, "/")}
		case *syntax.DblQuoted:
			choices[i] = s.values(p.Parts, args, true)
		case *syntax.ParamExp:
			for _, value := range s.parameter(p, args) {
				if !quoted {
					value = strings.ReplaceAll(value, " ", separator)
				}
				choices[i] = append(choices[i], value)
			}
		default:
			choices[i] = []string{unknown}
		}
	}
	return concatenated(choices, "")
}

func (s *scan) parameter(p *syntax.ParamExp, args []string) (values []string) {
	switch {
	case p.Param == nil:
	case p.Param.Value == "@" || p.Param.Value == "*":
		values = []string{strings.Join(args, separator)}
	case strings.Trim(p.Param.Value, "123456789") == "":
		values = args // a shift moves them
	default:
		values = s.variables[p.Param.Value]
	}
	if index, ok := p.Index.(*syntax.Word); ok && index.Lit() != "@" && index.Lit() != "*" {
		values = eachWord(values)
	}
	if p.Exp != nil && p.Exp.Word != nil {
		switch p.Exp.Op {
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
			values = slices.Concat(values, s.values(p.Exp.Word.Parts, args, true))
		default:
			values = nil // such as ${file%/*}
		}
	}
	if len(values) == 0 {
		return []string{unknown}
	}
	return values
}

func eachWord(values []string) []string {
	return strings.Split(strings.Join(values, separator), separator)
}

// concatenated joins one choice from each list, so that each is used at least once. Every combination would be too many.
func concatenated(choices [][]string, between string) []string {
	count := 1
	for _, list := range choices {
		count = min(max(count, len(list)), mostValues)
	}
	all := make([]string, count)
	for i := range all {
		var text strings.Builder
		for j, list := range choices {
			if j > 0 {
				text.WriteString(between)
			}
			if value := list[i%len(list)]; text.Len()+len(value) <= longestValue {
				text.WriteString(value)
			}
		}
		all[i] = text.String()
	}
	return all
}
