package drive

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

// offerDelay is what a host gets to pass a tool list on to its model.
const offerDelay = 300 * time.Millisecond

// offers is what the model has been offered.
type offers struct {
	// settled holds the servers whose first start is over.
	settled map[string]bool
	// listings is how many of the host's listings the catalogs follow.
	listings int
	catalogs map[string]*trace.Catalog
	// tools holds the definitions by mcp.<server>.<tool>.
	tools map[string]model.Tool
}

// Catalogs waits for every server's start, and returns what the model is offered.
func (s *HostSession) Catalogs(ctx context.Context) (catalogs []*trace.Catalog) {
	s.prepare(ctx, s.opts.Config.Servers)
	for _, server := range s.opts.Config.Servers {
		if c := s.offers.catalogs[server.Name]; c != nil {
			catalogs = append(catalogs, c)
		}
	}
	return catalogs
}

// prepare waits for servers to start, and has the model look at what is new.
func (s *HostSession) prepare(ctx context.Context, servers []*config.Server) {
	for _, server := range servers {
		if s.awaitsScript() {
			s.settle(ctx, server)
		}
	}
	listings := s.observer.listings()
	if !s.awaitsScript() || listings == s.offers.listings {
		return
	}
	s.offers.listings = listings
	var listed []*trace.Catalog
	for _, server := range s.opts.Config.Servers {
		if c := s.observer.status(server.Name).Catalog; c != nil {
			listed = append(listed, c)
		}
	}
	catalogs := s.loadTools(ctx, listed)
	// A tool is not called hidden until the host has had time to offer it.
	if slices.ContainsFunc(catalogs, func(c *trace.Catalog) bool {
		return slices.ContainsFunc(c.Tools, func(t trace.Tool) bool { return t.Hidden })
	}) {
		time.Sleep(offerDelay)
		s.listingsAtTurn = 0
		catalogs = s.loadTools(ctx, listed)
	}
	for _, c := range catalogs {
		s.offer(c)
	}
}

func (s *HostSession) offer(c *trace.Catalog) {
	if !reflect.DeepEqual(c, s.offers.catalogs[c.Server]) {
		s.offers.catalogs[c.Server] = c
		s.log.Note(trace.Note{Kind: trace.Offered, Server: c.Server, Catalog: c})
	}
}

// loadTools has the model load every deferred tool, and marks in the listed
// catalogs what it got. It returns nil if the session breaks.
func (s *HostSession) loadTools(ctx context.Context, listed []*trace.Catalog) []*trace.Catalog {
	if s.driver.Host != nil && !s.turn.Defers && s.listingsAtTurn < s.offers.listings {
		// Only another turn brings the newer tools, and a call of no tool does no harm.
		if !s.answer(ctx, 0, []model.Call{{Name: "mcpbench_next_turn", Arguments: "{}"}}) {
			return nil
		}
	}
	var found []model.Tool
	if s.turn.Defers {
		names, keywords := []string{cmp.Or(s.driver.program.ReadResource, "mcp")}, []string{}
		for _, c := range listed {
			for _, t := range c.Tools {
				names, keywords = append(names, s.predicted(c.Server, t.Name).FullName()), append(keywords, c.Server, t.Name)
			}
		}
		search := s.turn.Search(names, keywords)
		if !s.answer(ctx, 0, search) {
			return nil
		}
		out := s.turn.Outputs[search[0].ID]
		found = out.Found
		if out.Failed || search[0].Name == "" && found == nil {
			s.err = s.hostError("did not take the model's tool search: " + strings.Join(out.Texts, " "))
			return nil
		}
	}
	return s.identify(listed, append(found, s.turn.Tools...))
}
