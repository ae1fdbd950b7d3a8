package redact

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Learning follows which secrets a redactor comes to know, so that they can
// be hidden in what it passed before it knew them.
type Learning struct {
	r *Redactor
	// finds and before are r's count and its values when it was last looked at.
	finds  int
	before []value
	fresh  []value
}

// Learning starts to follow r.
func (r *Redactor) Learning() *Learning {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return &Learning{r: r, finds: r.known.finds, before: slices.Clone(r.known.values)}
}

// Follow must be called after each event, as a redactor forgets its older finds.
func (l *Learning) Follow() {
	if l.r.learnt()-l.finds >= mostLearnt/16 {
		l.gather()
	}
}

func (l *Learning) gather() {
	l.r.mu.RLock()
	defer l.r.mu.RUnlock()
	now := l.r.known
	if now.finds == l.finds && len(now.values) == len(l.before) {
		return
	}
	before := known{values: l.before}
	for _, v := range now.values {
		if !before.holds(v.text) {
			l.fresh = append(l.fresh, v)
		}
	}
	l.finds, l.before = now.finds, append(l.before[:0], now.values...)
}

// Take returns the secrets learnt since it was last called, or nil if there are none.
func (l *Learning) Take() *Late {
	l.gather()
	if len(l.fresh) == 0 {
		return nil
	}
	late := newLate(l.fresh, l.r.rules, l.r.key)
	l.fresh = nil
	return late
}

func newLate(values []value, rules *compiled, key func() []byte) *Late {
	slices.SortFunc(values, func(a, b value) int { return strings.Compare(a.text, b.text) })
	exact, anywhere := newKnown(), &known{filter: new(filter)}
	for _, v := range slices.CompactFunc(values, func(a, b value) bool { return a.text == b.text }) {
		v.seen = 0 // however many there are, none is forgotten
		exact.values = append(exact.values, v)
		exact.mark(v.text)
		anywhere.values = append(anywhere.values, value{text: v.text})
		anywhere.filter.add(v.text)
	}
	return &Late{
		exact:    &Redactor{rules: rules, key: key, known: exact},
		anywhere: &Redactor{rules: rules, known: anywhere},
	}
}

// Late holds secrets that were learnt after some events had been redacted.
type Late struct{ exact, anywhere *Redactor }

// MayBeIn is a quick look at any bytes. If it is false, they hold none of the
// secrets, plain or escaped.
func (l *Late) MayBeIn(text string) bool {
	return len(l.anywhere.find(text, func(sc *scanner, s string) { sc.text(s, 0, knownOnly) })) > 0
}

// Hide returns a redacted event without the secrets, and whether it held any.
// Unlike Redactor.Events, it neither joins nor splits stderr.
func (l *Late) Hide(e trace.Event) (_ trace.Event, changed bool) {
	l.exact.replaced.Store(false)
	e = l.exact.event(e)
	return e, l.exact.Replaced()
}
