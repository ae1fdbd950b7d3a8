package config

import (
	"slices"
	"time"
)

// WithTimeoutsOf returns a copy in which no server may take longer than most to
// start or to answer. A host that is staged from it is told so.
func (c *Config) WithTimeoutsOf(most time.Duration) *Config {
	short := *c
	short.Servers = make([]*Server, len(c.Servers))
	for i, s := range c.Servers {
		server := *s
		server.StartTimeout, server.CallTimeout = min(s.StartTimeout, most), min(s.CallTimeout, most)
		server.settings = append(slices.Clone(s.settings), Value{Key: "start_timeout"}, Value{Key: "call_timeout"})
		short.Servers[i] = &server
	}
	return &short
}
