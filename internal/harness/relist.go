package harness

// Relist makes the next Catalogs ask every running server for its tools again.
func (h *Harness) Relist() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.servers {
		s.stale = true
	}
}
