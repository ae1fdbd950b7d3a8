package gateway

import (
	"slices"
	"sync"
)

// maxRecent is how many links of a server, and tasks of a client, are remembered.
const maxRecent = 10_000

// A recentSet holds the latest strings that were added. The zero value is
// ready, and it is safe for concurrent use.
type recentSet struct {
	mu      sync.Mutex
	members map[string]bool
	order   []string
}

func (s *recentSet) add(member string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members == nil {
		s.members = map[string]bool{}
	}
	if !s.members[member] {
		s.members[member], s.order = true, append(s.order, member)
	}
	if len(s.order) > maxRecent {
		delete(s.members, s.order[0])
		s.order = s.order[1:]
	}
}

func (s *recentSet) has(member string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[member]
}

// all returns the members, oldest first.
func (s *recentSet) all() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.order)
}
