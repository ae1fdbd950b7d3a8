package redact

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// escapeCode starts a colour in the output of a terminal.
const escapeCode = '\x1b'

// A class is a set of bytes.
type class uint32

const (
	lower class = 1 << iota
	upper
	digit
	hexDigit
	underscore
	dash
	dot
	base64Sign // + / =
	blank      // space and tab
	lineEnd
	quote
	backslash
	nonASCII
	symbol   // as passwords have
	hashSign // joins the parts of a hash
	colon
	endsName // may follow a name in text
	closer   // may end a value that has no quotes

	letter     = lower | upper
	alnum      = letter | digit
	identifier = alnum | underscore
	urlSafe    = identifier | dash
	space      = blank | lineEnd
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		hexDigit: "0123456789abcdefABCDEF", underscore: "_", dash: "-", dot: ".", base64Sign: "+/=", blank: " \t", lineEnd: "\r\n",
		backslash: `\`, quote: "\"'`", closer: ",;)]}>", symbol: "!@#$%^&*+?~|", hashSign: "$,", colon: ":",
		endsName: " \t\r\n\"',(<|*",
	} {
		for i := range len(members) {
			table[members[i]] |= c
		}
	}
	for b := utf8.RuneSelf; b < len(table); b++ {
		table[b] = nonASCII
	}
	return table
}()

func is(b byte, c class) bool { return classes[b]&c != 0 }

// at reports whether s has a byte of the class at i.
func at(s string, i int, c class) bool { return i >= 0 && i < len(s) && is(s[i], c) }

// has reports whether s has the byte b at i.
func has(s string, i int, b byte) bool { return i >= 0 && i < len(s) && s[i] == b }

// skip returns the end of the run of the class that starts at i.
func skip(s string, i int, c class) int {
	for i < len(s) && is(s[i], c) {
		i++
	}
	return i
}

// skipBack returns the start of the run of the class that ends at i, going
// back no further than a name is long.
func skipBack(s string, i int, c class) int {
	for stop := max(0, i-maxName); i > stop && is(s[i-1], c); {
		i--
	}
	return i
}

// until returns the place of the first byte of the class from i on, or len(s).
func until(s string, i int, c class) int {
	for i < len(s) && !is(s[i], c) {
		i++
	}
	return i
}

func only(s string, c class) bool { return skip(s, 0, c) == len(s) }

func some(s string, c class) bool { return until(s, 0, c) < len(s) }

// count returns how many bytes of s are of the class.
func count(s string, c class) int {
	n := 0
	for i := range len(s) {
		if is(s[i], c) {
			n++
		}
	}
	return n
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func equalsAnyFold(s string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(s) == len(word) && strings.EqualFold(s, word) })
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func hasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && strings.EqualFold(s[len(s)-len(suffix):], suffix)
}

// index returns the place of b in s from i on, or len(s).
func index(s string, i int, b byte) int {
	if n := strings.IndexByte(s[i:], b); n >= 0 {
		return i + n
	}
	return len(s)
}

// load8 returns the eight bytes from i on, the first in the lowest place.
func load8(s string, i int) uint64 {
	s = s[i : i+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// matchBytes returns a word whose lowest set bit lies in the first byte of w
// that equals b. Where escapes are dense this beats a call to IndexByte.
func matchBytes(w uint64, b byte) uint64 {
	const ones = 0x0101010101010101
	w ^= ones * uint64(b)
	return (w - ones) &^ w & (ones << 7)
}
