package wire

// FirstOn returns the oldest request of an HTTP exchange, or nil.
func (t *InFlight[T]) FirstOn(exchange uint64) *Pending[T] {
	if list := t.byExchange[exchange]; len(list) > 0 {
		return list[0]
	}
	return nil
}

// RemoveOn takes out the requests of an HTTP exchange, and returns them, oldest first.
func (t *InFlight[T]) RemoveOn(exchange uint64) []*Pending[T] {
	removed := t.On(exchange)
	for _, p := range removed {
		t.Remove(p)
	}
	return removed
}
