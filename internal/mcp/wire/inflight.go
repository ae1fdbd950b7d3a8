package wire

import (
	"cmp"
	"slices"
)

// InFlight holds a value for each request that awaits its reply, by exchange
// and id. An id alone is no key: stateless clients of one listener share ids,
// and careless clients reuse them. The zero value is ready. It is not safe for
// concurrent use.
type InFlight[T any] struct {
	byID       map[string][]*Pending[T]
	byExchange map[uint64][]*Pending[T]
	added      uint64
	size       int
}

// A Pending is one request of an InFlight. Its Exchange and ID do not change.
type Pending[T any] struct {
	Exchange uint64
	ID       string
	Value    T
	// Stateless marks a modern request. Whoever adds one sets it, if they go on
	// to use Cancelled or HungUp.
	Stateless bool

	// order is zero once the request has been removed.
	order uint64
}

// Add enters a request. Its exchange is zero on stdio.
func (t *InFlight[T]) Add(exchange uint64, id string, value T) *Pending[T] {
	if t.byID == nil {
		t.byID, t.byExchange = map[string][]*Pending[T]{}, map[uint64][]*Pending[T]{}
	}
	t.added++
	t.size++
	p := &Pending[T]{Exchange: exchange, ID: id, Value: value, order: t.added}
	t.byID[id] = append(t.byID[id], p)
	if exchange != 0 {
		t.byExchange[exchange] = append(t.byExchange[exchange], p)
	}
	return p
}

// Remove takes a request out, and reports whether it was still in flight. Of
// several that race to end a request, the one that gets true ends it.
func (t *InFlight[T]) Remove(p *Pending[T]) bool {
	if p == nil || p.order == 0 {
		return false
	}
	p.order = 0
	t.size--
	unlist(t.byID, p.ID, p)
	if p.Exchange != 0 {
		unlist(t.byExchange, p.Exchange, p)
	}
	return true
}

func unlist[K, V comparable](index map[K][]V, key K, v V) {
	switch list := index[key]; {
	case len(list) == 1:
		delete(index, key)
	case list[0] == v: // the usual case, in constant time however many share the key
		clear(list[:1])
		index[key] = list[1:]
	default:
		index[key] = slices.DeleteFunc(list, func(other V) bool { return other == v })
	}
}

// Answered returns the request that a reply is for, or nil. It looks on the
// reply's own exchange, where a reply with no id fits too; then for the oldest
// with the id, since a resumed stream is a new exchange; and then for the id in
// the other JSON type.
func (t *InFlight[T]) Answered(exchange uint64, id string) *Pending[T] {
	for _, p := range t.byExchange[exchange] {
		if p.ID == id || id == "null" || id == "" {
			return p
		}
	}
	if p := t.Oldest(id); p != nil {
		return p
	}
	return t.Oldest(RetypedID(id))
}

// Find returns the oldest request with exactly this exchange and id, or nil.
func (t *InFlight[T]) Find(exchange uint64, id string) *Pending[T] {
	candidates := t.byExchange[exchange]
	if exchange == 0 {
		candidates = t.byID[id]
	}
	for _, p := range candidates {
		if p.ID == id && p.Exchange == exchange {
			return p
		}
	}
	return nil
}

// Oldest returns the oldest request with the id, on any exchange, or nil.
func (t *InFlight[T]) Oldest(id string) *Pending[T] {
	if list := t.byID[id]; len(list) > 0 {
		return list[0]
	}
	return nil
}

// Cancelled returns the requests that a cancellation, sent on an exchange,
// names. Over HTTP a stateless client can name only the request of that very
// exchange, since the same id elsewhere is another client's.
func (t *InFlight[T]) Cancelled(exchange uint64, id string) []*Pending[T] {
	return slices.DeleteFunc(t.WithID(id), func(p *Pending[T]) bool { return p.Stateless && exchange != 0 && p.Exchange != exchange })
}

// HungUp returns the requests that a client cancels by closing an exchange. A
// legacy client cancels none, as it may come back for its answer on another.
func (t *InFlight[T]) HungUp(exchange uint64) []*Pending[T] {
	return slices.DeleteFunc(t.On(exchange), func(p *Pending[T]) bool { return !p.Stateless })
}

// GivenUp returns the requests that a client's frame, which holds msgs, cancels
// in either way.
func (t *InFlight[T]) GivenUp(f *Frame, msgs []Message) []*Pending[T] {
	if f.Kind == Done {
		return t.HungUp(f.Exchange)
	}
	var all []*Pending[T]
	for i := range msgs {
		if id := msgs[i].Cancels(); id != "" {
			all = append(all, t.Cancelled(f.Exchange, id)...)
		}
	}
	return all
}

// WithID returns the requests with the id, oldest first.
func (t *InFlight[T]) WithID(id string) []*Pending[T] { return slices.Clone(t.byID[id]) }

// On returns the requests of an HTTP exchange, oldest first.
func (t *InFlight[T]) On(exchange uint64) []*Pending[T] { return slices.Clone(t.byExchange[exchange]) }

// All returns every request, oldest first.
func (t *InFlight[T]) All() []*Pending[T] {
	all := make([]*Pending[T], 0, t.size)
	for _, list := range t.byID {
		all = append(all, list...)
	}
	slices.SortFunc(all, func(a, b *Pending[T]) int { return cmp.Compare(a.order, b.order) })
	return all
}

// Len returns how many requests are in flight.
func (t *InFlight[T]) Len() int { return t.size }
