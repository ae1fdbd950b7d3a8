// Package words writes counts, ids, command lines and excerpts for people.
package words

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Commas writes 12345 as 12,345.
func Commas(n int) string { return humanize.Comma(int64(n)) }

// Count counts a noun that takes an s: 1 call, 1,200 calls.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Commas(n) + " " + noun + "s"
}

// SessionID writes a stored session's id as people read and type it: s12.
func SessionID(id int64) string { return "s" + strconv.FormatInt(id, 10) }

// ConversationID writes a stored conversation's id as people read and type it: v12.
func ConversationID(id int64) string { return "v" + strconv.FormatInt(id, 10) }

// CallID writes a stored call's id as people read and type it: c345.
func CallID(id int64) string { return "c" + strconv.FormatInt(id, 10) }

// Shorten cuts text to about n bytes, and marks the cut.
func Shorten(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}

// Command writes a command line, with quotes where a word would be misread.
func Command(argv []string) string {
	argv = slices.Clone(argv)
	for i, word := range argv {
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			argv[i] = strconv.Quote(word)
		}
	}
	return strings.Join(argv, " ")
}

// StderrTail returns the last few lines that a server logged, each labelled and
// after a line end. It cuts long lines, so the text must already be redacted.
func StderrTail(text string) string {
	const most = 10
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	var tail strings.Builder
	for _, line := range lines[max(0, len(lines)-most):] {
		fmt.Fprintf(&tail, "\nstderr: %.300s", line)
	}
	return tail.String()
}

// Duration writes a time without the units at its end that are zero: 30m, 1h30m, 20s.
func Duration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
