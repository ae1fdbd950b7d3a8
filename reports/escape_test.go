package reports

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/result"
)

var hostilePieces = []string{
	"<script>alert(1)</script>", "</script>", "<!--", "<img src=x>", "]]>", "&lt;", `"`, "'", "|", `\|`, `\`, "`", "``",
	"[a](https://example.com)", "https://example.com", "www.example.com", "@octocat", "#1", "*", "_", "~~", "$",
	"\x1b[2J", "\x1b]0;title\a", "\u009b", "\x00", "\x7f", "\xff", "\r", "\n", "\t", "\u2028", "\u202e", "\ufffe", "\U000e0041",
	"::", ":", "::error::x", "\n::stop-commands::x", "##[error]", "#", "##vso[task.complete]", "%0A", ",", " ", "word", "漢",
}

func hostileText() *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(hostilePieces), 1, 5), func(p []string) string { return strings.Join(p, "") })
}

func forHostileText(t *testing.T, write func(io.Writer, *result.Run) error, check func(t *rapid.T, said, out string)) {
	t.Helper()
	rapid.Check(t, func(rt *rapid.T) {
		said := hostileText().Draw(rt, "text")
		var b strings.Builder
		require.NoError(rt, write(&b, runSaying(said)))
		check(rt, said, b.String())
	})
}

func assertNothingToObey(t assert.TestingT, out string) {
	assert.True(t, utf8.ValidString(out))
	for _, obeyed := range []string{"\x1b", "\a", "\x00", "\x7f", "\r", "\u009b", "\u2028", "\u202e", "\U000e0041", "##[", "##vso["} {
		assert.NotContains(t, out, obeyed)
	}
}

func TestNoFormatCarriesControlsOrWorkflowCommands(t *testing.T) {
	for _, format := range append(Formats(), Format{Name: "scorecard", Write: scorecardOf}) {
		t.Run(format.Name, func(t *testing.T) {
			forHostileText(t, format.Write, func(t *rapid.T, _, out string) {
				assertNothingToObey(t, out)
				for line := range strings.Lines(out) {
					assert.False(t, strings.HasPrefix(strings.TrimSpace(line), "::"), line)
				}
			})
		})
	}
}

func TestAnnotationsHoldOnlyTheirOwnCommands(t *testing.T) {
	forHostileText(t, annotationsOf, func(t *rapid.T, _, out string) {
		assertNothingToObey(t, out)
		assert.Regexp(t, `^::error file=[^:,\n]*,line=3,title=mcpbench::.*\n::error file=[^:,\n]*,title=mcpbench::.*\n$`, out)
	})
}

func TestJSONKeepsHostileTextExactly(t *testing.T) {
	forHostileText(t, Formats()[0].Write, func(t *rapid.T, said, out string) {
		var run result.Run
		require.NoError(t, json.Unmarshal([]byte(out), &run))
		assert.Equal(t, string([]rune(said)), run.Scenarios[0].Steps[0].Result)
	})
}

func TestJUnitStaysWellFormed(t *testing.T) {
	forHostileText(t, JUnit, func(t *rapid.T, said, out string) {
		var report struct {
			Cases []junitCase `xml:"testsuite>testcase"`
		}
		require.NoError(t, xml.Unmarshal([]byte(out), &report))
		require.Len(t, report.Cases, 2)
		assert.Equal(t, escape.Line(said), report.Cases[0].Name)
	})
}

func TestMarkdownGainsNoMarkup(t *testing.T) {
	shape := func(out string) (kinds []string, prose string) {
		doc := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader([]byte(out)))
		require.NoError(t, ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			switch n := n.(type) {
			case *ast.CodeSpan:
				return ast.WalkSkipChildren, nil
			case *ast.Text:
				prose += string(n.Value([]byte(out)))
			default:
				if entering {
					kinds = append(kinds, n.Kind().String())
				}
			}
			return ast.WalkContinue, nil
		}))
		return kinds, prose
	}
	want, _ := shape(written(t, Markdown, runSaying("plain")))
	forHostileText(t, Markdown, func(t *rapid.T, _, out string) {
		got, prose := shape(out)
		assert.Equal(t, want, got, out)
		assert.NotRegexp(t, "[@#`|$<]", prose)
	})
}

func TestHTMLDataCannotLeaveItsElement(t *testing.T) {
	want := strings.Count(written(t, HTML, runSaying("plain")), "<")
	forHostileText(t, HTML, func(t *rapid.T, _, out string) {
		assert.Equal(t, want, strings.Count(out, "<"))
	})
}
