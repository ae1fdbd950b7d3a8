package drive

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

// predicted returns the name under which the host would offer a tool.
func (s *HostSession) predicted(server, tool string) model.Tool {
	naming := s.opts.Config.Host.Model
	name, _ := naming.ToolName(server, tool)
	if !s.driver.program.Namespaces {
		return model.Tool{Name: name}
	}
	prefix, _ := naming.ToolName(server, "")
	return model.Tool{Namespace: strings.TrimSuffix(prefix, "__"), Name: strings.TrimPrefix(name, prefix)}
}

// identify finds, among the definitions that the model got, each listed tool.
func (s *HostSession) identify(listed []*trace.Catalog, sent []model.Tool) []*trace.Catalog {
	unclaimed := map[string]model.Tool{}
	for _, t := range sent {
		unclaimed[t.FullName()] = t
	}
	s.offers.tools = map[string]model.Tool{}
	ranked := s.likeliestFirst(listed)
	for _, guess := range s.nameGuesses() {
		for _, t := range ranked {
			key := trace.ToolName(t.server, t.Name)
			if _, done := s.offers.tools[key]; done {
				continue
			}
			if match, ok := unclaimed[guess(t.server, t.Tool, sent)]; ok {
				s.offers.tools[key] = match
				delete(unclaimed, match.FullName())
			}
		}
	}
	// Unless every MCP tool on offer is known, none can be called hidden.
	unmatched := ""
	for _, t := range sent {
		if _, left := unclaimed[t.FullName()]; left && s.looksLikeMCP(t, listed) {
			unmatched = "the model was offered " + t.FullName() + ", which matches no listed tool"
		}
	}
	if s.driver.Host == nil && len(s.offers.tools) == 0 {
		unmatched = "the model was offered no tool that could be matched with a server's"
	}
	catalogs := make([]*trace.Catalog, len(listed))
	for i, c := range listed {
		catalogs[i] = s.asOffered(c, unmatched)
	}
	return catalogs
}

type listedTool struct {
	server string
	trace.Tool
}

// likeliestFirst returns the tools, with those last that the host should leave out, as another
// tool may have their name. Under a known host, that may be a tool of another server.
func (s *HostSession) likeliestFirst(listed []*trace.Catalog) (ranked []listedTool) {
	as := s.opts.Config.Host.Model
	rules, err := s.opts.Config.Policy("", "")
	var dropped []listedTool
	for _, c := range listed {
		var kept []listedTool
		for _, t := range c.Tools {
			if as.HidesAppTools && host.AppOnly(t.Get("_meta")) || as.DropsForSchema(t) || err == nil && rules.Decide(c.Server, t).Action == policy.Deny {
				dropped = append(dropped, listedTool{c.Server, t})
			} else {
				kept = append(kept, listedTool{c.Server, t})
			}
		}
		if as.Rewrites().KeepsLast {
			slices.Reverse(kept)
		}
		ranked = append(ranked, kept...)
		if s.driver.Host == nil {
			ranked, dropped = append(ranked, dropped...), nil
		}
	}
	return append(ranked, dropped...)
}

// looksLikeMCP tells a server's tool from the host's own by the start of its name.
func (s *HostSession) looksLikeMCP(t model.Tool, listed []*trace.Catalog) bool {
	ofServer := func(c *trace.Catalog) bool {
		return strings.HasPrefix(t.FullName(), s.opts.Config.Host.Model.FullName(c.Server, ""))
	}
	return strings.HasPrefix(t.FullName(), "mcp__") || s.driver.Host != nil && slices.ContainsFunc(listed, ofServer)
}

func (s *HostSession) asOffered(listed *trace.Catalog, unmatched string) *trace.Catalog {
	c := *listed
	c.Tools = slices.Clone(c.Tools)
	for i := range c.Tools {
		t := &c.Tools[i]
		sent, ok := s.offers.tools[trace.ToolName(c.Server, t.Name)]
		t.Hidden = !ok
		if ok {
			t.Sent = wire.Object("name", wire.Quote(sent.FullName()), "description", wire.Quote(sent.Description), "input_schema", cmp.Or(sent.Schema, "{}"))
		} else if name := s.predicted(c.Server, t.Name).FullName(); slices.Contains(s.turn.Deferred, name) && s.unoffered(c.Server, t.Name).FullName() == name {
			t.Hidden, c.Incomplete = false, "the host names "+name+" to the model, and its search did not load it"
		} else {
			c.Incomplete = cmp.Or(c.Incomplete, unmatched)
		}
	}
	// A host may cut instructions short, so their start stands for them.
	const start = 64
	if opening := strings.TrimSpace(c.Instructions); !strings.Contains(s.turn.Prose, opening[:min(len(opening), start)]) {
		c.Instructions = ""
	}
	return &c
}

// A nameGuess returns the full name under which a tool may have been sent.
type nameGuess func(server string, t trace.Tool, sent []model.Tool) string

// nameGuesses are tried in order, each over all tools. A known host's naming is
// known; any other agent's is guessed.
func (s *HostSession) nameGuesses() []nameGuess {
	naming := s.opts.Config.Host.Model
	exact := []nameGuess{
		func(server string, t trace.Tool, _ []model.Tool) string {
			name, _ := naming.DistinctName(server, t.Name)
			return name
		},
		func(server string, t trace.Tool, _ []model.Tool) string {
			return s.predicted(server, t.Name).FullName()
		},
	}
	if h := s.driver.Host; h != nil {
		// A server needs no telling apart from one that did not start.
		return append(exact,
			func(server string, t trace.Tool, _ []model.Tool) string {
				name, _ := h.Model.DistinctName(server, t.Name)
				return name
			},
			func(server string, t trace.Tool, _ []model.Tool) string {
				name, _ := h.Model.ToolName(server, t.Name)
				return name
			})
	}
	first := func(fits func(server string, t trace.Tool, sent model.Tool) bool) nameGuess {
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
