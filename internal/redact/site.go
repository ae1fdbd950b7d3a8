package redact

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A site is a placeholder with what surrounds it.
type site struct {
	found
	// depth counts the JSON objects and arrays in whose strings it lies, one in another.
	depth int
	// before and after are the rest of the innermost string, without its escapes.
	before, after string
}

// sitesOf returns the site of each placeholder in s, in order.
func sitesOf(s string) (sites []site) {
	for p := nextPlaceholder(s, 0); p.digest != ""; p = nextPlaceholder(s, p.end) {
		sites = append(sites, site{found: p, before: s[:p.start], after: s[p.end:]})
	}
	if len(sites) == 0 || !isJSONContainer(s) {
		return sites
	}
	for done, end := 0, 0; done < len(sites); {
		start := index(s, end, '"')
		end = stringEnd(s, start+1, '"') + 1
		if sites[done].start > end {
			continue
		}
		inner := sitesOf(gjson.Parse(s[start:end]).Str)
		for ; done < len(sites) && sites[done].start < end; done++ {
			at := &sites[done]
			if len(inner) > 0 {
				at.depth, at.before, at.after, inner = inner[0].depth, inner[0].before, inner[0].after, inner[1:]
			}
			at.depth++
		}
	}
	return sites
}

func isJSONContainer(s string) bool {
	trimmed := strings.TrimSpace(s)
	return (strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")) && wire.Valid([]byte(s))
}

// alone reports whether the placeholder is the whole of its string.
func (at site) alone() bool { return at.before == "" && at.after == "" }

// escapeJSON returns s as it stands under so many JSON strings.
func escapeJSON(s string, depth int) string {
	for range depth {
		s = wire.Quote(s)
		s = s[1 : len(s)-1]
	}
	return s
}

// unescapeJSON is the reverse of escapeJSON. It is not ok if raw ends one of the strings.
func unescapeJSON(raw string, depth int) (s string, ok bool) {
	for range depth {
		quoted := []byte(`"` + raw + `"`)
		if !wire.Valid(quoted) {
			return raw, false
		}
		raw = wire.JSON(quoted).Str
	}
	return raw, true
}

// quoteAround returns the quote, with its backslashes, that stands on both sides of a placeholder in s.
func quoteAround(s string, p found) string {
	end := skip(s, p.end, backslash)
	if at(s, end, quote) && strings.HasSuffix(s[:p.start], s[p.end:end+1]) {
		return s[p.end : end+1]
	}
	return ""
}

// extent returns the part of s that a placeholder replaced. That of a number has gained quotes.
func extent(s string, p found) (start, end int) {
	if p.variable != numberName {
		return p.start, p.end
	}
	n := len(quoteAround(s, p))
	return p.start - n, p.end + n
}

// A replaced is a secret as it was written, and what that means.
type replaced struct{ raw, value string }

// markEscaped marks each placeholder of s for which Restore would not write what
// stood there. The secrets are by the starts of their placeholders. The escapes
// of the outermost JSON do not count, as no reader sees them.
func markEscaped(s string, secrets map[int]replaced) string {
	if len(secrets) == 0 {
		return s
	}
	var out strings.Builder
	done := 0
	for _, at := range sitesOf(s) {
		secret, ok := secrets[at.start]
		if !ok {
			continue
		}
		seen, _ := unescapeJSON(secret.raw, min(at.depth, 1))
		if seen != escapeJSON(secret.value, max(at.depth-1, 0)) {
			out.WriteString(s[done:at.start] + placeholder(strings.TrimSuffix(escapedName+"_"+at.variable, "_"), at.digest))
			done = at.end
		}
	}
	return out.String() + s[done:]
}
