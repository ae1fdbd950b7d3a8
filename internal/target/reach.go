package target

import (
	"os"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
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

// ReachThen returns the Reach of the configured server that a connection was made
// to, in a session that began at started. It returns nothing if the server may
// have been reached otherwise then. It accepts a nil cfg.
func ReachThen(cfg *config.Config, conn trace.Conn, started time.Time) string {
	s := Behind(cfg, conn)
	if s == nil {
		return ""
	}
	// Behind takes any words before the recorded command for a recorder's.
	unchecked := *s
	unchecked.Trusted = true
	launch, _ := unchecked.Launch() // Behind has checked it
	if command := commandOf(launch); len(conn.Command) > 0 && len(command) > len(conn.Command) && !slices.Contains(command[:len(command)-len(conn.Command)], "record") {
		return ""
	}
	// A recording holds no environment and no header. Those are known to be the
	// same only if their file has not been written since.
	for _, v := range s.Written() {
		if slices.Contains([]string{"command", "args", "url", "transport"}, v.Key) {
			continue
		}
		if info, err := os.Stat(v.File); err != nil || info.ModTime().After(started) {
			return ""
		}
	}
	return Reach(s)
}
