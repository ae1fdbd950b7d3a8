package harness

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// speakAsHost makes a session declare what the host does, and answer as it does with nobody there.
func (s *server) speakAsHost(opts *client.Options) {
	var declared mcp.ClientCapabilities
	_ = json.Unmarshal([]byte(s.h.Config.Host.Capabilities), &declared) // a test reads each host's
	scripted := opts.Answer
	answer := func(method, params string) string {
		if method == string(mcp.MethodListRoots) {
			s.askedForRoots.Store(true)
		}
		if scripted != nil {
			if result := scripted(method, params); result != "" {
				return result
			}
		}
		switch {
		case method == string(mcp.MethodElicitationCreate) && declared.Elicitation != nil:
			return `{"action":"cancel"}`
		case method == string(mcp.MethodListRoots) && declared.Roots != nil:
			return wire.Object("roots", wire.Array(wire.Object("uri", wire.Quote(fileURI(s.h.Config.LaunchDir())))))
		}
		return ""
	}
	opts.Capabilities, opts.Answer, opts.DefaultAnswer = declared, nil, answer
}

func fileURI(dir string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}).String()
}

// awaitRootsTaken gives a live server time to act on its roots, of which it
// sends no sign. A real host's first call comes only after its model's first turn.
func (s *server) awaitRootsTaken() {
	const enough = 100 * time.Millisecond
	if s.askedForRoots.Load() && s.backend.Conn.Backend == trace.Live {
		_ = clock.Sleep(s.h.startCtx, s.h.Clock, enough) // only the end of the session cuts it short
	}
}

// keepsFromModel returns the rule, if there is one, by which the host hides a tool for its definition.
func (h *Harness) keepsFromModel(tool trace.Tool) string {
	switch as := h.Config.Host; {
	case !h.StandsForHost:
	case as.Model.HidesAppTools && host.AppOnly(tool.Get("_meta")):
		return as.Name + " hides a tool whose visibility leaves the model out"
	case as.Model.DropsForSchema(tool):
		return as.Name + " drops a tool whose input schema the model's API would refuse"
	}
	return ""
}
