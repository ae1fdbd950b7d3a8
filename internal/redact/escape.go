package redact

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// unescape returns raw without one layer of backslash escapes and, if percent
// is set, of URL escapes. What is no escape stays. The result lasts until the
// next call at this layer, and is not ok if there are too many layers.
func (sc *scanner) unescape(raw string, percent bool) (plain string, ok bool) {
	if sc.layer == maxLayers {
		return raw, false
	}
	// No escape is shorter than what it stands for, so buf never outgrows raw.
	buf := slices.Grow(sc.scratch[sc.layer][:0], len(raw))
	backslash, sign := -1, len(raw) // the next of each
	if percent {
		sign = -1
	}
	for i := 0; i < len(raw); {
		if backslash < i {
			backslash = index(raw, i, '\\')
		}
		if sign < i {
			sign = index(raw, i, '%')
		}
		next := min(backslash, sign)
		buf, i = append(buf, raw[i:next]...), next
		if i < len(raw) {
			buf, i = appendNext(buf, raw, i, percent)
		}
	}
	sc.scratch[sc.layer] = buf
	return wire.View(buf), true
}

func escapeSign(percent bool) byte {
	if percent {
		return '%'
	}
	return '\\'
}

// appendNext appends what the byte or escape at i stands for, and returns its end.
func appendNext(buf []byte, s string, i int, percent bool) ([]byte, int) {
	if percent && s[i] == '%' {
		if b, ok := hexAt(s, i+1, 2); ok {
			return append(buf, byte(b)), i + 3
		}
	} else if s[i] == '\\' && i+1 < len(s) {
		switch c := s[i+1]; c {
		case '"', '\\', '/', '\'':
			return append(buf, c), i + 2
		case 'n':
			return append(buf, '\n'), i + 2
		case 't', 'r', 'b', 'f':
			return append(buf, "\t\r\b\f"[strings.IndexByte("trbf", c)]), i + 2
		case 'u':
			if r, end := runeAt(s, i); end > i {
				return utf8.AppendRune(buf, r), end
			}
		}
	}
	return append(buf, s[i]), i + 1
}

// runeAt reads a \u escape, or a surrogate pair of them.
func runeAt(s string, i int) (r rune, end int) {
	const size = len(`\u0000`)
	r, ok := hexAt(s, i+2, 4)
	if !ok {
		return 0, i
	}
	if utf16.IsSurrogate(r) && strings.HasPrefix(s[i+size:], `\u`) {
		low, _ := hexAt(s, i+size+2, 4)
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, i + 2*size
		}
	}
	return r, i + size
}

func hexAt(s string, i, digits int) (r rune, ok bool) {
	if i+digits > len(s) {
		return 0, false
	}
	for _, b := range []byte(s[i : i+digits]) {
		if !is(b, hexDigit) {
			return 0, false
		}
		r = r<<4 | rune(b&0xF+b>>6*9) // a letter's low bits count from 1
	}
	return r, true
}

// descend starts the scan of text that unescape returned. Its result is for ascend.
func (sc *scanner) descend() (first int) {
	sc.layer++
	return len(sc.spans)
}

// ascend carries the spans found since descend back to raw, the escaped text,
// which starts at offset. A span never ends up inside an escape.
func (sc *scanner) ascend(first int, raw string, offset int, percent bool) {
	sc.layer--
	if first == len(sc.spans) {
		return
	}
	spans := sc.spans[first:]
	ends := make([]*int, 0, 2*len(spans))
	for i := range spans {
		ends = append(ends, &spans[i].start, &spans[i].end)
	}
	slices.SortFunc(ends, func(a, b *int) int { return *a - *b })
	var buf [utf8.UTFMax]byte
	in, out := 0, 0 // the same place in raw and in the plain text
	for _, end := range ends {
		for out < *end {
			if in+8 <= len(raw) && out+8 <= *end {
				if w := load8(raw, in); matchBytes(w, '\\')|matchBytes(w, escapeSign(percent)) == 0 {
					in, out = in+8, out+8
					continue
				}
			}
			decoded, next := appendNext(buf[:0], raw, in, percent)
			in, out = next, out+len(decoded)
		}
		*end = in
	}
	for i := range spans {
		sp := &spans[i]
		sp.quote = strings.ReplaceAll(strings.ReplaceAll(sp.quote, `\`, `\\`), `"`, `\"`)
		// A URL-encoded secret gets a placeholder of its own, so that Refill can
		// tell the two forms apart.
		if percent && !sp.learn && urlEncoded(raw[sp.start:sp.end], sp.value) {
			sp.value = strings.Clone(raw[sp.start:sp.end])
		}
	}
	sc.shift(first, offset)
}

func urlEncoded(raw, value string) bool {
	decoded, err := url.PathUnescape(raw)
	return err == nil && raw != value && decoded == value
}
