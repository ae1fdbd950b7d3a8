package redact

// A nameCache holds what the built-in rules say of the names last seen. The same
// few come again and again, as the keys of a list of objects do. Without
// it, recording 1 MiB of such JSON takes a quarter longer.
type nameCache [512]struct {
	text     [30]byte
	size     uint8
	variable bool
	kind     kind
	last     term
}

// classify returns the kind of a name by all rules, and the term of its last word.
func (sc *scanner) classify(name string, variable bool) (kind, term) {
	if name == "" || len(name) > len(sc.names[0].text) {
		return sc.rules.classify(name, variable), lastTerm(name)
	}
	sample := uint32(name[0]) | uint32(name[len(name)/2])<<8 | uint32(name[len(name)-1])<<16 | uint32(len(name))<<24
	c := &sc.names[hashGram(sample)>>9]
	if string(c.text[:c.size]) != name || c.variable != variable {
		c.size, c.variable = uint8(copy(c.text[:], name)), variable
		c.kind, c.last = classify(name, variable), lastTerm(name)
	}
	return sc.rules.override(name, c.kind), c.last
}

func (sc *scanner) kindOf(name string) kind {
	k, _ := sc.classify(name, isVariable(name))
	return k
}
