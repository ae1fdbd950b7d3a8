package host

import (
	"strings"
	"unicode/utf16"
)

// SafeName writes _ for each UTF-16 unit of a name that model APIs refuse, and that is not in kept.
func SafeName(name, kept string) string {
	var b strings.Builder
	for _, r := range name {
		if IsNameRune(r) || strings.ContainsRune(kept, r) {
			b.WriteRune(r)
		} else {
			b.WriteString("__"[:utf16.RuneLen(r)])
		}
	}
	return b.String()
}
