package target

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Behind returns the configured server that a recorded connection was made to,
// or nil. Its command may have the recorder in front. Servers that differ only in
// their environment, as staging and production may, are told apart by name
// alone. It accepts a nil cfg.
func Behind(cfg *config.Config, conn trace.Conn) *config.Server {
	if cfg == nil {
		return nil
	}
	var alike []*config.Server
	for _, s := range cfg.Servers {
		// This only reads the definition, which needs no trust.
		unchecked := *s
		unchecked.Trusted = true
		launch, err := unchecked.Launch()
		if err != nil || !s.Live() {
			continue
		}
		command := commandOf(launch)
		extra := len(command) - len(conn.Command)
		sameURL := conn.URL != "" && redact.Matches(conn.URL, launch.URL)
		sameCommand := len(conn.Command) > 0 && extra >= 0 && slices.EqualFunc(conn.Command, command[extra:], redact.Matches)
		if sameURL && len(conn.Command) == 0 || sameCommand && (sameURL || conn.URL+launch.URL == "") {
			alike = append(alike, s)
		}
	}
	if len(alike) > 1 {
		alike = slices.DeleteFunc(alike, func(s *config.Server) bool { return s.Name != conn.Server })
	}
	if len(alike) == 0 {
		return nil
	}
	return alike[0]
}
