package tokens

import (
	"unicode"

	"github.com/dlclark/regexp2/v2"
)

// A vocabulary's pattern splits text into pieces, which are then merged apart.
// The tokenizer library runs these patterns through generated code that drops
// DEL, splits "\n \n" in two, and takes quadratic time over such blank lines.
// So we give it engines of our own, and keep its vocabularies and its merging.
const (
	o200kPattern  = `[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`
	cl100kPattern = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
)

// maxPiece is the most characters that are merged as one piece. Merging takes
// some 30 times a piece's size in memory, and a result may be one long word.
const maxPiece = 1 << 20

// useEngine makes piece, which returns the length of the first piece of a text
// that is not empty, the engine for the pattern.
func useEngine(pattern string, piece func([]rune) int) {
	regexp2.RegisterEngine(pattern, regexp2.RuntimeEngineData{
		CapSize:       1,
		FindFirstChar: func(r *regexp2.Runner) bool { return r.Runtextpos < len(r.Runtext) },
		Execute: func(r *regexp2.Runner) error {
			start := r.Runtextpos
			r.Runtextpos += piece(r.Runtext[start:min(start+maxPiece, len(r.Runtext))])
			r.Capture(0, start, r.Runtextpos)
			return nil
		},
	}, regexp2.None)
}

// A class is a set of the kinds of character that the patterns tell apart.
type class uint8

const (
	upper class = 1 << iota
	lower
	caseless
	mark
	number
	newline
	space
	symbol

	letter   = upper | lower | caseless
	leader   = mark | space | symbol // may stand before a word, in its piece
	wordHead = upper | caseless | mark
	wordTail = lower | caseless | mark
)

func classOf(r rune) class {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case r == '\n' || r == '\r':
		return newline
	case unicode.IsSpace(r):
		return space
	case unicode.IsLetter(r):
		return letterClass(r)
	case unicode.IsNumber(r):
		return number
	case r > unicode.MaxLatin1 && unicode.IsMark(r):
		return mark
	}
	return symbol
}

func letterClass(r rune) class {
	switch {
	case unicode.IsUpper(r) || unicode.IsTitle(r):
		return upper
	case unicode.IsLower(r):
		return lower
	}
	return caseless
}

// skip returns the end of the run of a class that starts at i.
func skip(text []rune, i int, c class) int {
	for i < len(text) && classOf(text[i])&c != 0 {
		i++
	}
	return i
}

// lead returns 1 if the text starts with a character of the class, or else 0.
func lead(text []rune, c class) int { return skip(text[:1], 0, c) }

func o200kPiece(text []rune) int {
	start := lead(text, leader)
	head := skip(text, start, wordHead)
	end := skip(text, head, wordTail)
	if end == head {
		// No tail follows, so the head gives back up to its last character that can be one.
		for end > 0 && classOf(text[end-1])&wordTail == 0 {
			end--
		}
		if end == 0 && head == start {
			return otherPiece(text, true)
		} else if end == 0 {
			end = head
		}
	}
	return end + contraction(text[end:])
}

func cl100kPiece(text []rune) int {
	if n := contraction(text); n > 0 {
		return n
	}
	start := lead(text, leader)
	if end := skip(text, start, letter); end > start {
		return end
	}
	return otherPiece(text, false)
}

// otherPiece matches what is not a word: digits, symbols or white space.
func otherPiece(text []rune, slashes bool) int {
	if end := skip(text[:min(3, len(text))], 0, number); end > 0 {
		return end
	}
	start := 0
	if text[0] == ' ' {
		start = 1
	}
	if end := skip(text, start, mark|symbol); end > start {
		for end < len(text) && (classOf(text[end]) == newline || slashes && text[end] == '/') {
			end++
		}
		return end
	}
	end := skip(text, 0, space|newline)
	for i := end; i > 0; i-- {
		if classOf(text[i-1]) == newline {
			return i
		}
	}
	if end > 1 && end < len(text) {
		return end - 1 // the last space leads the next piece
	}
	return end
}

// contraction returns the length of a leading 's, 't, 're, 've, 'm, 'll or 'd, in any case.
func contraction(text []rune) int {
	if len(text) < 2 || text[0] != '\'' {
		return 0
	}
	switch first := unicode.ToUpper(text[1]); {
	case first == 'S' || first == 'T' || first == 'M' || first == 'D':
		return 2
	case len(text) == 2:
	case (first == 'R' || first == 'V') && unicode.ToUpper(text[2]) == 'E', first == 'L' && unicode.ToUpper(text[2]) == 'L':
		return 3
	}
	return 0
}
