package redact

import (
	"bytes"
	"slices"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Of a line that does not end, at most mostHeld bytes wait, and the last
// overlap bytes of those wait on when the others go.
const (
	mostHeld = 64 << 10
	overlap  = maxValue
)

// stderr takes the next write of a stream. It returns what can be stored,
// redacted, and the text to hold back. It owns held, and leaves data alone.
func (r *Redactor) stderr(held, data []byte) (ready, rest []byte) {
	text := data
	if len(held) > 0 {
		text = append(held, data...)
	}
	cut := 0
	if n := bytes.LastIndexByte(data, '\n'); n >= 0 {
		cut = wholeBlocks(text[:len(held)+n+1])
	}
	switch {
	case len(text)-cut > mostHeld:
		return r.overflow(wire.View(text))
	case cut == 0 && len(held) > 0:
		return nil, text
	}
	return r.rewriteBytes(text[:cut:cut], (*scanner).freeText), slices.Clone(text[cut:])
}

// wholeBlocks returns the length of lines without a last PEM block that is still open.
func wholeBlocks(lines []byte) int {
	begin := bytes.LastIndex(lines, []byte(pemPrefix))
	if begin < 0 || len(lines)-begin > maxValue || bytes.Contains(lines[begin:], []byte("-----END ")) {
		return len(lines)
	}
	return bytes.LastIndexByte(lines[:begin], '\n') + 1
}

// overflow cuts a long line. The secrets that are whole are replaced first, so
// the cut parts none from its key; one that may go on is held back.
func (r *Redactor) overflow(text string) (ready, rest []byte) {
	whole := slices.DeleteFunc(r.find(text, (*scanner).freeText), func(sp span) bool {
		return sp.end == len(text) && sp.start > len(text)-overlap+2*maxName
	})
	if len(whole) > 0 {
		text = r.replace(text, whole)
	}
	cut := max(0, len(text)-overlap)
	for cut > 0 && len(text)-cut < 2*overlap && (is(text[cut-1], urlSafe|dot) || text[cut]&0xC0 == 0x80) {
		cut-- // not inside a placeholder or a character
	}
	return []byte(r.Text(text[:cut])), []byte(text[cut:])
}
