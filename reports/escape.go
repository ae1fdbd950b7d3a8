package reports

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escape makes text one visible line: what a terminal would obey or hide is
// written as in a Go string.
func escape(text string) string {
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

// defuse stops a CI runner from taking a line of the log as a command.
func defuse(line string) string {
	// GitHub obeys :: at the start of a line, after any white space.
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `:\x3a`, 1)
	}
	return defuseHashes(line, `\x23`)
}

// defuseHashes rewrites the second # of the commands that GitHub, Azure
// Pipelines and TeamCity obey anywhere in a line.
func defuseHashes(text, hash string) string {
	if !strings.Contains(text, "##") {
		return text
	}
	for _, command := range []string{"[", "vso[", "teamcity["} {
		text = strings.ReplaceAll(text, "##"+command, "#"+hash+command)
	}
	return text
}

// logLine makes text one line that is safe wherever it is printed.
func logLine(text string) string { return defuse(escape(text)) }

// logText is logLine for text that keeps its line breaks.
func logText(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = logLine(line)
	}
	return strings.Join(lines, "\n")
}
