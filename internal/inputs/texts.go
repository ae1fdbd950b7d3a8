package inputs

import (
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
)

const plainText = "example"

// edgeTexts are the texts that people really type and code often forgets.
var edgeTexts = []any{
	"", " ", "it's", "naïve 漢字 😀", "Two Words", "one\ntwo", `say "yes"`, "100%", `back\slash`, "(open", "0", "null", " padded ", "a,b",
}

// formatTexts holds, by format, an ordinary value and then its edges.
var formatTexts = map[string][]any{
	"date-time": {"2024-01-15T10:30:00Z", "2024-02-29T23:59:59.999+14:00", "1970-01-01T00:00:00Z", "9999-12-31T23:59:59Z"},
	"date":      {"2024-01-15", "2024-02-29", "1970-01-01", "9999-12-31"},
	"time":      {"10:30:00Z", "23:59:59.999+14:00"},
	"duration":  {"PT0S"},
	"uuid":      {"123e4567-e89b-42d3-a456-426614174000", "00000000-0000-0000-0000-000000000000"},
}

func ordinaryTexts(name string, a *shape) (texts []any) {
	if only := addresses(name, a); only != nil {
		return only
	}
	given := slices.Clone(a.Examples)
	if a.Default != nil {
		given = append(given, *a.Default)
	}
	for _, value := range given {
		if text, _ := value.(string); text != "" && Harmless(text) {
			texts = append(texts, text)
		}
	}
	if a.Format != nil {
		texts = append(texts, formatTexts[a.Format.Name]...)
	}
	texts = append(texts, plainText, textOfLength(min(max(len(plainText), count(a.MinLength, 0)), count(a.MaxLength, longestText))))
	if a.Pattern != nil {
		random := rand.New(rand.NewPCG(0, 0))
		for range 50 {
			texts = append(texts, matching(a, random))
		}
		texts = slices.Concat(texts, addresses("url", a), addresses("email", a), []any{"example.txt"})
	}
	return texts
}

func boundaryTexts(name string, a *shape) []any {
	if only := addresses(name, a); only != nil {
		return only
	}
	texts := slices.Concat(edgeTexts, ordinaryTexts(name, &shape{Format: a.Format}), []any{textOfLength(longestText)})
	for _, limit := range []*int{a.MinLength, a.MaxLength} {
		if limit != nil {
			texts = append(texts, textOfLength(*limit-1), textOfLength(*limit), textOfLength(*limit+1), strings.Repeat("漢", min(*limit, longestText)))
		}
	}
	if roleOf(name, a, pathRole) == pathRole {
		// An empty path is the server's whole folder.
		texts = append(slices.DeleteFunc(texts, func(text any) bool { return strings.TrimSpace(text.(string)) == "" }), "no/such/file.txt")
	}
	return texts
}

func textOfLength(n int) string { return strings.Repeat("x", min(max(n, 0), longestText)) }

func randomText(name string, a *shape, random *rand.Rand) any {
	if only := addresses(name, a); only != nil {
		return pick(random, only)
	}
	if a.Pattern != nil {
		return matching(a, random)
	}
	letters := []rune("abcXYZ019 _-'\",()[]{%+#?!=\téßİ漢😀\u200b\u0301")
	text := []rune{'x'}
	for range count(a.MinLength, 0)%longestText + random.IntN(12) {
		text = append(text, pick(random, letters))
	}
	return strings.ReplaceAll(string(text[:min(len(text), max(1, count(a.MaxLength, longestText)))]), "{{", "{x")
}

// matching returns harmless text that should match the shape's pattern.
func matching(a *shape, random *rand.Rand) string {
	re, err := syntax.Parse(a.Pattern.String(), syntax.Perl)
	if err != nil { // it is JavaScript's alone, as a lookahead is
		return plainText
	}
	var b strings.Builder
	writeMatch(&b, re, random, 4+count(a.MinLength, 0)%longestText*2)
	if b.Len() == 0 || !Harmless(b.String()) && !isRoute(b.String()) {
		return plainText
	}
	return b.String()
}

// writeMatch repeats what has no upper limit up to spread times more than it must.
func writeMatch(b *strings.Builder, re *syntax.Regexp, random *rand.Rand, spread int) {
	least, most, parts := 1, 1, re.Sub
	switch re.Op {
	case syntax.OpLiteral:
		b.WriteString(string(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		b.WriteByte('x')
	case syntax.OpCharClass:
		b.WriteString(memberOf(re.Rune, random))
	case syntax.OpAlternate:
		parts = []*syntax.Regexp{pick(random, re.Sub)}
	case syntax.OpQuest:
		least = 0
	case syntax.OpStar, syntax.OpPlus:
		most = spread
	case syntax.OpRepeat:
		least, most = re.Min, re.Max
		if most < 0 {
			most = least + spread
		}
	}
	if most > 1 {
		spread = 2 // or nested repeats would multiply
	}
	for range least + random.IntN(most-least+1) {
		for _, part := range parts {
			if b.Len() < longestText {
				writeMatch(b, part, random, spread)
			}
		}
	}
}

// memberOf picks from the ranges of a class: a letter or digit, if it has one.
func memberOf(ranges []rune, random *rand.Rand) string {
	var usual []rune
	for _, r := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789" {
		for pair := range slices.Chunk(ranges, 2) {
			if pair[0] <= r && r <= pair[1] {
				usual = append(usual, r)
			}
		}
	}
	if usual == nil {
		return string(ranges[max(0, len(ranges)-1):])
	}
	return string(pick(random, usual))
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
