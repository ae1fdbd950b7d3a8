package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

// anchor returns the fragment that GitHub gives a heading.
func anchor(heading string) string {
	return strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

// readPage returns the anchors that a Markdown file has, and the links and images in it.
func readPage(t *testing.T, path string) (anchors, links []string) {
	source := must(os.ReadFile(path))
	seen := map[string]int{}
	page := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(page, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Heading:
			name := anchor(string(n.Lines().Value(source)))
			anchors = append(anchors, strings.TrimSuffix(fmt.Sprint(name, "-", seen[name]), "-0"))
			seen[name]++
		case *ast.Link:
			links = append(links, string(n.Destination))
		case *ast.Image:
			links = append(links, string(n.Destination))
		}
		return ast.WalkContinue, nil
	}))
	return anchors, links
}

func TestEveryLinkInTheManualResolves(t *testing.T) {
	t.Chdir("../..")
	anchors, links := map[string][]string{}, map[string][]string{}
	for _, page := range slices.Concat(must(filepath.Glob("*.md")), must(filepath.Glob("docs/*.md")), must(filepath.Glob("docs/*/*.md"))) {
		anchors[page], links[page] = readPage(t, page)
	}
	require.NotEmpty(t, links["README.md"])
	for page := range links {
		for _, written := range links[page] {
			address := must(url.Parse(written))
			if address.IsAbs() {
				continue
			}
			target := page
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(page), address.Path)
			}
			_, err := os.Stat(target)
			require.NoError(t, err, "%s links to %s", page, written)
			if address.Fragment != "" {
				assert.Contains(t, anchors[target], address.Fragment, "%s links to %s", page, written)
			}
		}
	}
}
