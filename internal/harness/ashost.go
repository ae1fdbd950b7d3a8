package harness

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// speakAsHost makes a session declare what the host does, and answer as it does with nobody there.
func (s *server) speakAsHost(opts *client.Options) {
	var declared mcp.ClientCapabilities
	capabilities := s.h.Config.Host.Capabilities
	if !opts.HTTP {
		capabilities = wire.Merge(capabilities, s.h.Config.Host.StdioCapabilities)
	}
	_ = json.Unmarshal([]byte(capabilities), &declared) // a test reads each host's
	scripted := opts.Answer
	answer := func(method, params string) string {
		if method == string(mcp.MethodListRoots) {
			s.askedForRoots.Store(true)
		}
		if as := s.h.Config.Host.Model; as.Declines && method == string(mcp.MethodElicitationCreate) {
			if form := gjson.Get(params, "requestedSchema"); as.Confirms && form.Exists() && len(form.Get("properties").Map()) == 0 {
				return `{"action":"accept","content":{}}`
			}
			return `{"action":"decline"}`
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
	opts.RejectsPage = s.h.Config.Host.RejectsPage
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

// keepsFromModel returns the rule, if there is one, by which the host hides a tool for its
// definition. Named holds the names that the model has for the tools that the host prefers.
func (h *Harness) keepsFromModel(server string, tool trace.Tool, named map[string]bool) string {
	as := h.Config.Host
	switch {
	case !h.StandsForHost:
		return ""
	case as.Model.DropsForSchema(tool):
		return as.Name + " drops a tool for its input schema"
	case as.Mistyped == host.LosesTool && host.Mistyped(tool, as.ReadsExecution) != "":
		return as.Name + " drops a tool whose " + host.Mistyped(tool, as.ReadsExecution) + " has the wrong kind of value"
	}
	name := as.Model.FullName(server, tool.Name)
	taken := named[name]
	named[name] = true
	switch {
	case as.Model.HidesAppTools && host.AppOnly(tool.Get("_meta")):
		return as.Name + " hides a tool whose visibility leaves the model out"
	case taken && as.Model.Rewrites().DropsDuplicates:
		return as.Name + " drops a tool to which it gives the name of another"
	}
	return ""
}

// losesList returns the rule, if there is one, by which the host drops all of a server's tools.
func (h *Harness) losesList(tools []trace.Tool) string {
	as := h.Config.Host
	if !h.StandsForHost || as.Mistyped != host.LosesList {
		return ""
	}
	for _, tool := range tools {
		if field := host.Mistyped(tool, as.ReadsExecution); field != "" {
			return fmt.Sprintf("%s drops all the server's tools, as the %s of %s has the wrong kind of value", as.Name, field, tool.Name)
		}
	}
	return ""
}

func (h *Harness) checkGreeting(greeting string) error {
	as := h.Config.Host
	if !h.StandsForHost || as.RejectsGreeting == nil || greeting == "" {
		return nil
	}
	if why := as.RejectsGreeting(gjson.Parse(greeting)); why != "" {
		return fmt.Errorf("%s rejects the answer to initialize: %s", as.Title, why)
	}
	return nil
}
