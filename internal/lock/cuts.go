package lock

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// ofTool stands between the unit of a cut and the one tool that it is for.
const ofTool = " of "

func cutsOf(m host.Model) map[string]int {
	return map[string]int{"tokens": m.ResultTokens, "bytes": m.ResultBytes, "characters": m.ResultUnits, "lines": m.ResultLines}
}

// surveyCuts keeps only those that the project's files have changed.
func (s *Setup) surveyCuts() {
	s.Cuts = map[string]int{}
	add := func(m host.Model, suffix string) {
		for unit, size := range cutsOf(m) {
			if size != s.cut(unit) {
				s.Cuts[unit+suffix] = size
			}
		}
	}
	add(s.Host.Model, "")
	for _, server := range s.Servers {
		for _, tool := range s.config.ToolsWithSettings(server.Name) {
			add(s.Host.Model.For(server.Name, trace.Tool{Name: tool}), ofTool+trace.ToolName(server.Name, tool))
		}
	}
}

// cut returns the size in force for a key of Cuts, whether or not the setup has that key.
func (s *Setup) cut(key string) int {
	if size, ok := s.Cuts[key]; ok {
		return size
	}
	if unit, _, ok := strings.Cut(key, ofTool); ok {
		return s.cut(unit)
	}
	return cutsOf(hosts.Named(s.Host.Name).Model)[key]
}

func (s *Setup) cutKeys() []string { return slices.Sorted(maps.Keys(s.Cuts)) }

func (c *comparison) cuts() {
	text := func(size int) string {
		if size == 0 {
			return "all"
		}
		return fmt.Sprint("at most ", size)
	}
	for _, key := range ordered.Distinct(c.locked.cutKeys(), c.now.cutKeys()) {
		if was, now := c.locked.cut(key), c.now.cut(key); was != now {
			c.add("rule", isLower(now, was), c.now.pos, "%s passes on %s %s in a result (before: %s)", c.now.Host.Title, text(now), key, text(was))
		}
	}
}

// isLower compares two limits, of which zero is none.
func isLower(limit, than int) bool { return limit > 0 && (than == 0 || limit < than) }
