package redact

import (
	"math/bits"
	"sync"
)

// gram is how many bytes the filter looks at.
const gram = 4

// A filter tells at most places of a text, in one look, that no known value or
// literal starts there. It has a bit for each hash of a gram.
type filter [1 << 13]uint32

var baseFilter = sync.OnceValue(func() *filter {
	f := new(filter)
	for g := range builtIn() {
		f.addGram(g)
	}
	return f
})

func gramAt(s string, i int) uint32 {
	s = s[i : i+gram]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

// hashGram is Fibonacci hashing, which keeps the best mixed bits.
func hashGram(g uint32) uint32 { return g * 0x9E3779B1 >> 14 }

func (f *filter) addGram(g uint32) { f[hashGram(g)/32] |= 1 << (hashGram(g) % 32) }

func (f *filter) add(s string) { f.addGram(gramAt(s, 0)) }

// bit has the bit of g in its lowest place.
func (f *filter) bit(g uint32) uint32 { return f[hashGram(g)/32] >> (hashGram(g) % 32) }

func (f *filter) has(s string, i int) bool { return i+gram <= len(s) && f.bit(gramAt(s, i))&1 != 0 }

// marks is 1 for the bytes at which a rule for text may apply.
var marks = [256]uint8{':': 1, '=': 1, '{': 1, '[': 1, '-': 1, '\\': 1, '%': 1, '>': 1, '@': 1}

// stop is 1 if the filter may have the gram, or the gram starts with a mark.
func (f *filter) stop(g uint32) uint32 { return f.bit(g)&1 | uint32(marks[byte(g)]) }

// next returns the first place from i on at which to stop, or len(s). All text
// passes through this loop, so it takes four places to a branch: with a plain
// loop, recording 1 MiB results takes a sixth more CPU.
func (f *filter) next(s string, i int) int {
	for ; i+8 <= len(s); i += 4 {
		w := load8(s, i)
		a, b, c, d := f.stop(uint32(w)), f.stop(uint32(w>>8)), f.stop(uint32(w>>16)), f.stop(uint32(w>>24))
		if a|b|c|d != 0 {
			return i + bits.TrailingZeros32(a|b<<1|c<<2|d<<3)
		}
	}
	for i < len(s) && marks[s[i]] == 0 && !f.has(s, i) {
		i++
	}
	return i
}
