// Package escape makes text from users and servers safe to print. What a
// terminal or a CI runner would act on or hide is written out, and never dropped.
package escape

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Controls makes text one visible line: what a terminal would act on or hide is
// written as in a Go string.
func Controls(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return invisible(r) || r == utf8.RuneError }) {
		return text
	}
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if invisible(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

// invisible reports whether r controls, reorders or hides in text. The two
// joiners are part of ordinary spelling, and of emoji.
func invisible(r rune) bool {
	if r < 0xA0 {
		return r < ' ' || r >= 0x7F
	}
	return r != '\u200c' && r != '\u200d' && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF
}

// Commands stops a CI runner from taking a line of the log as a command.
func Commands(line string) string {
	// GitHub acts on :: at the start of a line, after any white space.
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `:\x3a`, 1)
	}
	return hashCommands(line, `\x23`)
}

// hashCommands rewrites the second # of the commands that GitHub, Azure
// Pipelines and TeamCity act on anywhere in a line.
func hashCommands(text, hash string) string {
	if !strings.Contains(text, "##") {
		return text
	}
	for _, command := range []string{"[", "vso[", "teamcity["} {
		text = strings.ReplaceAll(text, "##"+command, "#"+hash+command)
	}
	return text
}

// Line makes text one line that is safe wherever it is printed.
func Line(text string) string { return Commands(Controls(text)) }

// Lines is Line for text that keeps its line breaks.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}
