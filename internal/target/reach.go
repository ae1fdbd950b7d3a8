package target

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Reach returns the digest that a fixture keeps of a server. There is none for
// a user's or an organisation's, which the next machine may rightly lack.
func Reach(s *config.Server) string {
	if !s.Live() || s.Scope.Shared() {
		return ""
	}
	return s.ReachDigest()
}

// NoteReach keeps in a connection how a file reaches its server, which may be nil.
func NoteReach(conn *trace.Conn, s *config.Server) {
	if s == nil || s.Scope == config.Scenario {
		return
	}
	if digest := Reach(s); digest != "" {
		if conn.Reach == nil {
			conn.Reach = map[string]string{}
		}
		conn.Reach[declaredIn(s)] = digest
	}
}

// declaredIn names a server's file in a way that outlasts a move of the project.
func declaredIn(s *config.Server) string {
	return project.Relative(project.RootOr(filepath.Dir(s.Pos.File)), s.Pos.File)
}

// StandsFor returns the configured server that a recording is of: the one with
// its command or URL, or else its name. It may be nil, and so may cfg.
func StandsFor(cfg *config.Config, conn trace.Conn) *config.Server {
	if cfg == nil {
		return nil
	}
	named := cfg.Server(conn.Server)
	if named != nil && conn.Reach[declaredIn(named)] != "" {
		return named
	}
	return cmp.Or(Behind(cfg, conn), named)
}

// ReachThen returns the Reach that a connection's server had when it was
// recorded or, if it was not configured then, the one that it has in cfg.
func ReachThen(cfg *config.Config, conn trace.Conn) string {
	if s := StandsFor(cfg, conn); s != nil {
		return cmp.Or(conn.Reach[declaredIn(s)], Reach(s))
	}
	if files := slices.Sorted(maps.Keys(conn.Reach)); files != nil {
		return conn.Reach[files[0]]
	}
	return ""
}
