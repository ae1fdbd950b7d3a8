package generated

import (
	"runtime"
	"strings"
)

// A stamp is when a record was last updated, and the mask for that.
type stamp struct {
	mask
	text string
}

// standsStill reports whether a record's time of update is, to the microsecond, what it was before, though it
// had moved on in the recording. The clocks of Windows and of files, whose word is "modified", tick too seldom to tell.
func (m *Matcher) standsStill(k mask, text string, at place) bool {
	_, fraction, _ := strings.Cut(text, ".")
	fine := len(strings.TrimRight(fraction[:span(fraction, 0, isDigit)], "0")) > len("000") && runtime.GOOS != "windows"
	if !fine || k.serial == 0 || !isTime(k.kind) || at.owner == "" || !nameOf(at.key).has("updated edited") {
		return false
	}
	thing := [3]string{at.owner, at.key}
	if only(at.owner, digits) {
		thing[2] = keyLabel(at).thing(nameOf(m.call.Target))
	}
	last := m.stamps[thing]
	was, unsure := m.recalled[k.identity()]
	if _, bound := m.values[k.identity()]; !bound && last.text == text && (!unsure || was != m.recalled[last.identity()]) {
		return true
	}
	if m.stamps == nil {
		m.stamps = map[[3]string]stamp{}
	}
	m.stamps[thing] = stamp{k, text}
	return false
}
