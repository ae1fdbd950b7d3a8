package redact

import (
	"iter"
	"strings"
)

// A line is a line of text, seen without the margin that tools put before it: a
// line number, the file name from grep, the sign of a diff.
type line struct {
	// start is where the margin starts, and text where the indentation ends.
	start, text int
	// indent counts a diff's sign and the dash of a list item as spaces, and a tab as two.
	indent int
	item   bool
	// numbered says that this line has a number, so the lines round it have too.
	numbered bool
}

// Lines are read as lines up to these bounds, which keep the time linear.
const (
	farthestStart = 1 << 10
	deepestIndent = 40
)

// lineAround returns the line in which i lies, unless that starts far away.
func lineAround(s string, i int) (line, bool) {
	from := max(0, i-farthestStart)
	start := from + strings.LastIndexByte(s[from:i], '\n') + 1
	if start == from && from > 0 {
		return line{}, false
	}
	after := afterNumber(s, start)
	return lineFrom(s, start, after > start && after <= i), true
}

func lineFrom(s string, start int, numbered bool) line {
	l := line{start: start, numbered: numbered}
	margin := start
	if numbered {
		margin = afterNumber(s, start)
	}
	i := margin
	if (has(s, i, '+') || has(s, i, '-')) && !strings.HasPrefix(s[i:], "- ") {
		i++
	}
	i = skip(s, i, blank)
	for has(s, i, '-') && at(s, i+1, blank) {
		// In the first column and before more spaces, the dash is a diff's.
		l.item = l.item || i > margin || !at(s, i+2, blank)
		i = skip(s, i+1, blank)
	}
	l.text, l.indent = i, i-margin+strings.Count(s[margin:i], "\t")
	return l
}

// afterNumber skips the number of the line that starts at i, if it has one:
// "  12\t", "12→", "12 | ", "L12: ", "dir/file.yml:12:".
func afterNumber(s string, i int) int {
	const longestMargin, longestNumber = 200, 7
	s = s[:min(len(s), i+longestMargin)]
	start := skip(s, i, blank)
	if has(s, start, 'L') && at(s, start+1, digit) {
		start++
	} else if file := skip(s, start, urlSafe|dot|base64Sign); !at(s, start, digit) && some(s[start:file], dot) {
		start = file + 1
		if !has(s, file, ':') { // grep writes file-12- before a line of context
			start = skipBack(s, strings.LastIndexByte(s[:file], '-'), digit)
		}
	}
	if start < i || !at(s, start, digit) {
		return i
	}
	end := skip(s, start, digit)
	if end-start > longestNumber {
		return i
	}
	for _, bar := range [...]string{"|", "│", "→"} {
		if next := skip(s, end, blank); strings.HasPrefix(s[next:], bar) {
			return next + len(bar)
		}
	}
	if at(s, end, blank) || has(s, end, ':') && !isTime(s, end) || has(s, end, '-') && !at(s, end+1, digit) {
		return end + 1
	}
	return i
}

// isTime reports whether the colon at i stands between two digits and two more.
func isTime(s string, i int) bool {
	return at(s, i-1, digit) && at(s, i-2, digit) && at(s, i+1, digit) && at(s, i+2, digit) && !at(s, i+3, lower|digit)
}

// end returns the place after the line's last byte that is not white space.
func (l line) end(s string) int {
	return l.text + len(strings.TrimRight(s[l.text:index(s, l.text, '\n')], " \t\r"))
}

// isIndented is false for one space too, which may be part of the margin.
func (l line) isIndented() bool { return l.indent > 1 }

func (l line) isBlank(s string) bool { return l.text == len(s) || at(s, l.text, lineEnd) }

// following yields the lines after l.
func (l line) following(s string) iter.Seq[line] {
	return func(yield func(line) bool) {
		for next := l; ; {
			start := index(s, next.text, '\n') + 1
			if start >= len(s) {
				return
			}
			next = lineFrom(s, start, l.numbered)
			if !yield(next) {
				return
			}
		}
	}
}

// preceding yields the lines before l, the nearest first.
func (l line) preceding(s string) iter.Seq[line] {
	return func(yield func(line) bool) {
		for start := l.start; start > 0; {
			start = strings.LastIndexByte(s[:start-1], '\n') + 1
			if !yield(lineFrom(s, start, l.numbered)) {
				return
			}
		}
	}
}

// skipSpace skips white space and, if margin is set, the margins of lines.
func skipSpace(s string, i int, margin bool) int {
	if i < len(s) && s[i] > ' ' {
		return i
	}
	return skipLines(s, i, margin)
}

func skipLines(s string, i int, margin bool) int {
	for at(s, i, space) {
		i++
		if margin && s[i-1] == '\n' {
			i = lineFrom(s, i, true).text
		}
	}
	return i
}
