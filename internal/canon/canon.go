// Package canon compares JSON by what it means. It holds the one canonical
// form, the ignore paths that mask volatile values, and the difference between
// two values. Numbers are compared by their digits, never as floats.
package canon

import (
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// maxDepth bounds the work on a value, as each level reads its content again.
// Anything deeper is compared as it is written.
const maxDepth = 100

// JSON returns the canonical form of a valid JSON text: compact, with sorted
// keys and one spelling for each string and number. An ignored member is left
// out, and an ignored item of an array becomes null.
func JSON(text string, ig Ignore) string {
	return string(Append(make([]byte, 0, len(text)), text, ig))
}

// Append appends the canonical form of text to dst.
func Append(dst []byte, text string, ig Ignore) []byte {
	return appendValue(dst, gjson.Parse(text), ig, 0)
}

func appendValue(dst []byte, v gjson.Result, ig Ignore, depth int) []byte {
	switch {
	case v.Type != gjson.JSON:
		return append(dst, scalar(v)...)
	case depth >= maxDepth:
		return append(dst, strings.TrimSpace(v.Raw)...)
	case v.IsArray():
		dst = append(dst, '[')
		items := v.Array()
		for i, item := range items {
			if i > 0 {
				dst = append(dst, ',')
			}
			if inner, ignored := ig.Item(i, len(items)); ignored {
				dst = append(dst, "null"...)
			} else {
				dst = appendValue(dst, item, inner, depth+1)
			}
		}
		return append(dst, ']')
	}
	dst = append(dst, '{')
	start := len(dst)
	var few [4]member
	for _, m := range sortedMembers(few[:0], v) {
		inner, ignored := ig.Member(m.name)
		if ignored {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = appendValue(append(append(dst, m.key...), ':'), gjson.Parse(m.value), inner, depth+1)
	}
	return append(dst, '}')
}

// A member has its name, that name as canonical JSON, and its value as written.
type member struct{ name, key, value string }

// sortedMembers keeps a key that is given twice, as parsers disagree on which counts.
func sortedMembers(members []member, object gjson.Result) []member {
	object.ForEach(func(key, value gjson.Result) bool {
		members = append(members, member{key.Str, scalar(key), value.Raw})
		return true
	})
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	return members
}

func scalar(v gjson.Result) string {
	switch {
	case v.Type == gjson.Number:
		return number(v.Raw)
	case v.Type != gjson.String, !strings.Contains(v.Raw, `\`):
		return v.Raw
	case strings.ContainsRune(v.Str, utf8.RuneError):
		// Decoding makes all broken characters look alike.
		return v.Raw
	}
	return wire.Quote(v.Str)
}

// number spells a JSON number as its significant digits and a power of ten,
// or plainly if it is an integer of everyday size.
func number(text string) string {
	const mostZeros = 20
	if !strings.ContainsAny(text, ".eE") && (len(text) <= mostZeros && text != "-0" || !strings.HasSuffix(text, "0")) {
		return text
	}
	unsigned := strings.TrimPrefix(text, "-")
	sign := text[:len(text)-len(unsigned)]
	mantissa, exponent, _ := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	all := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(all, "0")
	if digits == "" {
		return "0"
	}
	const longestExponent = 1000 // reading a longer one takes quadratic time
	if len(exponent) > longestExponent {
		return text
	}
	power := big.NewInt(int64(len(all) - len(digits) - len(fraction)))
	if written, ok := new(big.Int).SetString(exponent, 10); ok {
		power.Add(power, written)
	}
	if power.IsInt64() && power.Sign() >= 0 && power.Int64() <= mostZeros {
		return sign + digits + strings.Repeat("0", int(power.Int64()))
	}
	return sign + digits + "e" + power.String()
}

// Equal reports whether two JSON texts mean the same. Either may be empty, for
// an absent value, which equals only another.
func Equal(a, b string) bool {
	return a == b || a != "" && b != "" && JSON(a, Ignore{}) == JSON(b, Ignore{})
}
