package redact

import (
	"math/bits"
	"sync"
)

// gram is how many bytes the filter looks at.
const gram = 4

// A filter tells at most places of a text, in one look, that no known value,
// shape or placeholder starts there.
type filter [1 << 15]uint8

// builtIn holds, by its first gram, all that a shape, a cue or a placeholder starts with.
var builtIn = sync.OnceValue(func() map[uint32][]string {
	grams := map[uint32][]string{}
	add := func(start, prefix string) { grams[gramAt(start, 0)] = append(grams[gramAt(start, 0)], prefix) }
	prefixes := []string{marker, jwtPrefix, pemPrefix, bearerPrefix, "bearer "}
	for _, sh := range shapes {
		prefixes = append(prefixes, sh.prefixes...)
	}
	for _, prefix := range prefixes {
		if len(prefix) >= gram {
			add(prefix, prefix)
			continue
		}
		for b := range byte(128) {
			if is(b, urlSafe) {
				add(prefix+string(rune(b)), prefix)
			}
		}
	}
	return grams
})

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

// mix is Fibonacci hashing, whose highest bits are the best mixed.
func mix(g uint32) uint32 { return g * 0x9E3779B1 }

func slotOf(g uint32) uint32 { return mix(g) >> 17 }

// bitOf takes three more bits of the hash, which tell most false alarms from hits.
func bitOf(g uint32) uint8 { return 1 << (mix(g) >> 14 & 7) }

func (f *filter) addGram(g uint32) { f[slotOf(g)] |= bitOf(g) }

func (f *filter) add(s string) { f.addGram(gramAt(s, 0)) }

func (f *filter) has(s string, i int) bool {
	return i+gram <= len(s) && f[slotOf(gramAt(s, i))]&bitOf(gramAt(s, i)) != 0
}

// marks is 1 for the bytes at which a rule for text may apply.
var marks = [256]uint8{':': 1, '=': 1, '{': 1, '[': 1, '-': 1, '\\': 1, '%': 1, '>': 1}

// stop is not 0 if the filter may have the gram, or the gram starts with a mark.
func (f *filter) stop(g uint32) uint8 { return f[slotOf(g)] | marks[byte(g)] }

// next returns the first place from i on at which to stop, or len(s). All text
// passes through this loop, so it takes four places to a branch: with a plain
// loop, recording 1 MiB results takes a tenth longer and a fifth more CPU.
func (f *filter) next(s string, i int) int {
	for ; i+8 <= len(s); i += 4 {
		w := load8(s, i)
		a, b, c, d := f.stop(uint32(w)), f.stop(uint32(w>>8)), f.stop(uint32(w>>16)), f.stop(uint32(w>>24))
		if a|b|c|d == 0 {
			continue
		}
		at := i + bits.TrailingZeros32(uint32(a)|uint32(b)<<8|uint32(c)<<16|uint32(d)<<24)/8
		if marks[s[at]] != 0 || f.has(s, at) {
			return at
		}
		i = at + 1 - 4
	}
	for ; i+gram <= len(s); i++ {
		if f.stop(gramAt(s, i)) != 0 {
			return i
		}
	}
	for i < len(s) && marks[s[i]] == 0 {
		i++
	}
	return i
}
