package redact

import "strings"

// A class is a set of bytes.
type class uint16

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
	closer // may end a value that has no quotes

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
		backslash: `\`, quote: "\"'`", closer: ",;)]}>",
	} {
		for i := range len(members) {
			table[members[i]] |= c
		}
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
