package gateway

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// The names in host.SearchTool and host.CallTool. Neither holds the separator,
// so no server's tool can take them.
const (
	deferredSearch = "search_tools"
	deferredCall   = "call_tool"
)

const (
	defaultMatches = 5
	mostMatches    = 50
	mostTerms      = 64
)

func (r *request) search(ctx context.Context, arguments gjson.Result) {
	query, limit := arguments.Get("query"), int(min(arguments.Get("limit").Int(), mostMatches))
	if query.Type != gjson.String {
		r.failTool("search_tools needs a query")
		return
	}
	if limit < 1 {
		limit = defaultMatches
	}
	tools, _ := r.set.offered(ctx)
	matches := rank(tools, query.Str)
	if len(matches) == 0 {
		r.Succeed(wire.TextResult(noMatch(tools)))
		return
	}
	var found []string
	for _, t := range matches[:min(limit, len(matches))] {
		found = append(found, wire.Merge(wire.Object("name", wire.Quote(t.offered)), t.Get("{description,inputSchema}|@ugly").Raw))
	}
	r.Succeed(wire.TextResult(wire.Array(found...)))
}

// noMatch gives the model somewhere to go on from.
func noMatch(tools []*tool) string {
	var servers []string
	for _, t := range tools {
		servers = append(servers, safeName(t.server))
	}
	return fmt.Sprintf("None of the %d tools matches. Try other words, or a server's name: %s.",
		len(tools), strings.Join(slices.Compact(servers), ", "))
}

// rank returns the tools that match a query, best first. A rare word counts for
// more than a common one, and a word of the name for more than one of the
// description. An empty query matches all.
func rank(tools []*tool, query string) []*tool {
	const nameWeight, exactName = 3, 1000
	terms := words(query)
	if len(terms) == 0 {
		return tools
	}
	names, descriptions := make([][]string, len(tools)), make([][]string, len(tools))
	scores := map[*tool]float64{}
	for i, t := range tools {
		names[i], descriptions[i] = words(t.offered), words(t.Get("title").Str+" "+t.Get("description").Str)
		query = strings.TrimSpace(query)
		if query == t.offered || query == t.Name {
			scores[t] = exactName
		}
	}
	for _, term := range terms[:min(len(terms), mostTerms)] {
		hits := map[*tool]float64{}
		for i, t := range tools {
			if slices.Contains(names[i], term) {
				hits[t] = nameWeight
			} else if slices.Contains(descriptions[i], term) {
				hits[t] = 1
			}
		}
		for t, weight := range hits {
			scores[t] += weight * math.Log(1+float64(len(tools))/float64(len(hits)))
		}
	}
	matches := slices.DeleteFunc(slices.Clone(tools), func(t *tool) bool { return scores[t] == 0 })
	slices.SortStableFunc(matches, func(a, b *tool) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), len(a.offered)-len(b.offered))
	})
	return matches
}

// words splits text, also at a camelCase hump, and makes singular and plural alike.
func words(text string) []string {
	var spaced strings.Builder
	last := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(last) || unicode.Is(unicode.Han, r) || unicode.Is(unicode.Han, last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	all := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range all {
		if len(word) > len("its") {
			all[i] = strings.TrimRight(word, "eisy")
		}
	}
	return all
}
