package hookscan

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpbench/mcpbench/internal/ordered"
)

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
		case *syntax.CmdSubst:
			choices[i] = s.output(p, args)
		default:
			choices[i] = []string{unknown}
		}
	}
	return concatenated(choices, "")
}

// output takes a file for what a command prints of it: its path, or its text.
func (s *scan) output(p *syntax.CmdSubst, args []string) []string {
	if len(p.Stmts) > 0 {
		call, ok := p.Stmts[0].Cmd.(*syntax.CallExpr)
		if ok && len(call.Args) > 1 && slices.Contains([]string{"realpath", "readlink", "cat"}, call.Args[0].Lit()) {
			return s.values(call.Args[len(call.Args)-1].Parts, args, true)
		}
	}
	return []string{unknown}
}

func (s *scan) parameter(p *syntax.ParamExp, args []string) (values []string) {
	switch {
	case p.Param == nil:
	case p.Param.Value == "@" || p.Param.Value == "*":
		values = args
	case strings.Trim(p.Param.Value, "123456789") == "":
		values = ordered.Distinct(eachWord(args))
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
