package drive

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

const (
	poll = 10 * time.Millisecond
	// A host that has not connected within firstContact of opening, or not
	// tried again within retryWindow, is taken to have given a server up.
	firstContact, retryWindow = 5 * time.Second, 1500 * time.Millisecond
	// uptake is what a host gets to pass a tool list on to its model.
	uptake = 300 * time.Millisecond
)

// offers is what the model has been offered.
type offers struct {
	// settled holds the servers whose first start is over, and surveyed how
	// many listings the catalogs follow.
	settled  map[string]bool
	surveyed int
	catalogs map[string]*trace.Catalog
	// tools holds the definitions by mcp.<server>.<tool>.
	tools map[string]model.Tool
}

func (s *Session) startLimit(server *config.Server) time.Duration {
	return server.StartTimeout * time.Duration(s.opts.Config.Host.StartAttempts)
}

// settle waits until the host has listed a server's tools, or given it up.
func (s *Session) settle(ctx context.Context, server *config.Server) {
	if s.offers.settled[server.Name] {
		return
	}
	for why := ""; ctx.Err() == nil; time.Sleep(poll) {
		switch v, now := s.watch.view(server.Name), s.clock.Now(); {
		case v.catalog != nil:
		case v.started == 0 && !server.Enabled:
			return // the host may yet start it
		case v.started == 0 && now > s.opened+firstContact && !s.othersStarting():
			why = "the host never connected to it"
		case v.started > 0 && now > v.started+s.startLimit(server)+retryWindow:
			why = fmt.Sprintf("no tool list within %v", server.StartTimeout)
		case v.started > 0 && (v.open == 0 || v.listing != nil) && now > v.active+retryWindow:
		default:
			continue
		}
		s.watch.giveUp(server.Name, s.clock.Now(), why)
		s.offers.settled[server.Name] = true
		return
	}
}

// othersStarting reports whether the host may be holding a server back for others.
func (s *Session) othersStarting() bool {
	return slices.ContainsFunc(s.opts.Config.Servers, func(server *config.Server) bool {
		v := s.watch.view(server.Name)
		return v.starting && v.open > 0 && s.clock.Now() < v.started+s.startLimit(server)+retryWindow
	})
}

// Catalogs waits for every server's start, and returns what the model is offered.
func (s *Session) Catalogs(ctx context.Context) (catalogs []*trace.Catalog) {
	s.prepare(ctx, s.opts.Config.Servers)
	for _, server := range s.opts.Config.Servers {
		if c := s.offers.catalogs[server.Name]; c != nil {
			catalogs = append(catalogs, c)
		}
	}
	return catalogs
}

// prepare waits for servers to start, and has the model look at what is new.
func (s *Session) prepare(ctx context.Context, servers []*config.Server) {
	if s.offers.settled == nil {
		s.offers = offers{settled: map[string]bool{}, catalogs: map[string]*trace.Catalog{}}
	}
	for _, server := range servers {
		if s.live() {
			s.settle(ctx, server)
		}
	}
	_, listings := s.watch.mark()
	if !s.live() || listings == s.offers.surveyed {
		return
	}
	s.offers.surveyed = listings
	var listed []*trace.Catalog
	for _, server := range s.opts.Config.Servers {
		if c := s.watch.view(server.Name).catalog; c != nil {
			listed = append(listed, c)
		}
	}
	catalogs := s.survey(ctx, listed)
	// A tool is not called hidden until the host has had time to offer it.
	if slices.ContainsFunc(catalogs, func(c *trace.Catalog) bool {
		return slices.ContainsFunc(c.Tools, func(t trace.Tool) bool { return t.Hidden })
	}) {
		time.Sleep(uptake)
		s.fresh = 0
		catalogs = s.survey(ctx, listed)
	}
	for _, c := range catalogs {
		s.offer(c)
	}
}

func (s *Session) offer(c *trace.Catalog) {
	if !reflect.DeepEqual(c, s.offers.catalogs[c.Server]) {
		s.offers.catalogs[c.Server] = c
		s.log.Note(trace.Note{Kind: trace.Offered, Server: c.Server, Catalog: c})
	}
}

// survey has the model load every deferred tool, and marks in the listed
// catalogs what it got. It returns nil if the session breaks.
func (s *Session) survey(ctx context.Context, listed []*trace.Catalog) []*trace.Catalog {
	if s.driver.Host != nil && !s.request.Defers && s.fresh < s.offers.surveyed {
		// Only another turn brings the newer tools, and a call of no tool does no harm.
		if !s.turn(ctx, 0, []model.Call{{Name: "mcpbench_next_turn", Arguments: "{}"}}) {
			return nil
		}
	}
	var found []model.Tool
	if s.request.Defers {
		names, keywords := []string{cmp.Or(s.driver.dialect.readResource, "mcp")}, []string{}
		for _, c := range listed {
			for _, t := range c.Tools {
				names, keywords = append(names, s.predicted(c.Server, t.Name).FullName()), append(keywords, c.Server, t.Name)
			}
		}
		search := s.request.Search(names, keywords)
		if !s.turn(ctx, 0, search) {
			return nil
		}
		out := s.request.Outputs[search[0].ID]
		if found = out.Found; out.Failed || search[0].Name == "" && found == nil {
			s.err = s.broke("did not take the model's tool search: " + strings.Join(out.Texts, " "))
			return nil
		}
	}
	return s.identify(listed, append(found, s.request.Tools...))
}

// predicted returns the name under which the host would offer a tool.
func (s *Session) predicted(server, tool string) model.Tool {
	naming := s.opts.Config.Host.Model
	name, _ := naming.ToolName(server, tool)
	if s.driver.dialect != &codex {
		return model.Tool{Name: name}
	}
	prefix, _ := naming.ToolName(server, "")
	return model.Tool{Namespace: strings.TrimSuffix(prefix, "__"), Name: strings.TrimPrefix(name, prefix)}
}

// identify finds, among the definitions that the model got, each listed tool.
func (s *Session) identify(listed []*trace.Catalog, sent []model.Tool) []*trace.Catalog {
	unclaimed := map[string]model.Tool{}
	for _, t := range sent {
		unclaimed[t.FullName()] = t
	}
	s.offers.tools = map[string]model.Tool{}
	for _, same := range s.likenesses() {
		for _, c := range listed {
			for _, t := range c.Tools {
				key := trace.ToolName(c.Server, t.Name)
				if _, done := s.offers.tools[key]; done {
					continue
				}
				if match, ok := unclaimed[same(c.Server, t, sent)]; ok {
					s.offers.tools[key] = match
					delete(unclaimed, match.FullName())
				}
			}
		}
	}
	// Unless every MCP tool on offer is known, none can be called hidden.
	stranger := ""
	for _, t := range sent {
		if _, left := unclaimed[t.FullName()]; left && strings.HasPrefix(t.FullName(), "mcp__") {
			stranger = "the model was offered " + t.FullName() + ", which matches no listed tool"
		}
	}
	if s.driver.Host == nil && len(s.offers.tools) == 0 && len(sent) > 0 {
		stranger = "none of the tools that the model was offered could be matched with a server's"
	}
	catalogs := make([]*trace.Catalog, len(listed))
	for i, c := range listed {
		catalogs[i] = s.asOffered(c, stranger)
	}
	return catalogs
}

func (s *Session) asOffered(listed *trace.Catalog, stranger string) *trace.Catalog {
	c := *listed
	c.Tools = slices.Clone(c.Tools)
	for i := range c.Tools {
		t := &c.Tools[i]
		sent, ok := s.offers.tools[trace.ToolName(c.Server, t.Name)]
		if t.Hidden = !ok; ok {
			t.Sent = fmt.Sprintf(`{"name":%s,"description":%s,"input_schema":%s}`,
				wire.Quote(sent.FullName()), wire.Quote(sent.Description), cmp.Or(sent.Schema, "{}"))
		} else if name := s.predicted(c.Server, t.Name).FullName(); slices.Contains(s.request.Deferred, name) {
			t.Hidden, c.Incomplete = false, "the host names "+name+" to the model, and its search did not load it"
		} else {
			c.Incomplete = cmp.Or(c.Incomplete, stranger)
		}
	}
	// A host may cut instructions short, so their start stands for them.
	const start = 64
	if opening := strings.TrimSpace(c.Instructions); !strings.Contains(s.request.Prose, opening[:min(len(opening), start)]) {
		c.Instructions = ""
	}
	return &c
}

// A likeness returns the full name under which a tool may have been sent.
type likeness func(server string, t trace.Tool, sent []model.Tool) string

// likenesses are tried in order, each over all tools. A known host's naming is
// known; any other agent's is guessed.
func (s *Session) likenesses() []likeness {
	naming := s.opts.Config.Host.Model
	exact := []likeness{
		func(server string, t trace.Tool, _ []model.Tool) string {
			name, _ := naming.DistinctName(server, t.Name)
			return name
		},
		func(server string, t trace.Tool, _ []model.Tool) string {
			return s.predicted(server, t.Name).FullName()
		},
	}
	if s.driver.Host != nil {
		return exact
	}
	first := func(fits func(server string, t trace.Tool, sent model.Tool) bool) likeness {
		return func(server string, t trace.Tool, sent []model.Tool) string {
			if i := slices.IndexFunc(sent, func(m model.Tool) bool { return fits(server, t, m) }); i >= 0 {
				return sent[i].FullName()
			}
			return ""
		}
	}
	return append(exact,
		first(func(server string, t trace.Tool, m model.Tool) bool {
			return strings.TrimPrefix(letters(m.FullName()), "mcp") == strings.TrimPrefix(letters(server+t.Name), "mcp")
		}),
		first(func(_ string, t trace.Tool, m model.Tool) bool { return letters(m.Name) == letters(t.Name) }),
		first(func(_ string, t trace.Tool, m model.Tool) bool {
			description := t.Get("description").Str
			return strings.HasSuffix(letters(m.Name), letters(t.Name)) || description != "" && strings.HasSuffix(m.Description, description)
		}),
	)
}

// letters reduces a name to what agents keep of it.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-.:/ ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
