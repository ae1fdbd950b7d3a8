package budget

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Key tells one setup from another, in a report and in a baseline.
type Key struct {
	// Config is set only where several configuration files are compared.
	Config  string `json:"config,omitempty"`
	Profile string `json:"profile"`
	Agent   string `json:"agent,omitempty"`
}

// A Profile is the cost of one setup.
type Profile struct {
	// Name is the profile's name or, in a comparison, what sets it apart.
	Name string `json:"name"`
	Key
	Host string `json:"host"`
	// Tokens is the full cost, which gates judge.
	Tokens int `json:"tokens"`
	Parts
	// Incomplete marks a cost that lacks some server's tools.
	Incomplete bool `json:"incomplete,omitempty"`
	// Share is Tokens over the context window.
	Share float64 `json:"window_share"`
	// UpFront is what a conversation starts with under the host, and
	// ServeDefer what it starts with behind serve --defer.
	UpFront    int `json:"up_front_tokens"`
	ServeDefer int `json:"serve_defer_tokens"`
	// Claude is for those models, and is nil unless the count is in o200k.
	Claude *Estimate `json:"claude_estimate,omitempty"`
	// Servers and Tools are heaviest first.
	Servers []Server `json:"servers"`
	Tools   []Tool   `json:"tools"`

	setup Setup
}

// Parts split a cost. They add up to it.
type Parts struct {
	Names        int `json:"name_tokens"`
	Descriptions int `json:"description_tokens"`
	Schemas      int `json:"schema_tokens"`
	Instructions int `json:"instruction_tokens,omitempty"`
}

func (p *Parts) add(q Parts) {
	*p = Parts{p.Names + q.Names, p.Descriptions + q.Descriptions, p.Schemas + q.Schemas, p.Instructions + q.Instructions}
}

// A Server is the cost of one server's exposed tools and instructions.
type Server struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
	Parts
	// Tools counts the tools that the model gets, and Hidden the others.
	Tools  int `json:"tools"`
	Hidden int `json:"hidden"`
	// Incomplete says why tools may be missing.
	Incomplete string `json:"incomplete,omitempty"`
}

// A Tool is the cost of one definition.
type Tool struct {
	// Name is mcp.<server>.<tool>.
	Name   string `json:"name"`
	Server string `json:"server"`
	Tokens int    `json:"tokens"`
	Parts
	// Parameters counts the properties of the input schema.
	Parameters int `json:"parameters"`
}

// measure counts a setup. It leaves Share to the caller.
func measure(c *tokens.Counter, s Setup) *Profile {
	p := &Profile{Name: s.Profile, Key: s.Key, Host: s.Host.Name, Servers: []Server{}, Tools: []Tool{}, setup: s}
	for _, catalog := range s.Catalogs {
		cost := c.Catalog(s.Host.Model, catalog)
		server := Server{
			Name: catalog.Server, Tokens: cost.Total, Incomplete: catalog.Incomplete,
			Parts: Parts{Instructions: cost.Instructions},
		}
		for i, t := range cost.Tools {
			if t.Total == 0 {
				server.Hidden++
				continue
			}
			tool := Tool{
				Name: trace.ToolName(server.Name, catalog.Tools[i].Name), Server: server.Name, Tokens: t.Total,
				Parts:      Parts{Names: t.Name, Descriptions: t.Description, Schemas: t.Schema},
				Parameters: parameters(catalog.Tools[i]),
			}
			server.Tools++
			server.add(tool.Parts)
			p.Tools = append(p.Tools, tool)
		}
		if slices.Contains(s.AlwaysLoaded, server.Name) {
			cost.UpFront = cost.Total
		}
		p.add(server.Parts)
		p.Tokens, p.UpFront = p.Tokens+cost.Total, p.UpFront+cost.UpFront
		p.Incomplete = p.Incomplete || server.Incomplete != ""
		p.Servers = append(p.Servers, server)
	}
	slices.SortFunc(p.Servers, func(a, b Server) int { return cmp.Or(b.Tokens-a.Tokens, cmp.Compare(a.Name, b.Name)) })
	slices.SortFunc(p.Tools, func(a, b Tool) int { return cmp.Or(b.Tokens-a.Tokens, cmp.Compare(a.Name, b.Name)) })

	p.ServeDefer = c.Catalog(s.Host.Model, deferred(s.Catalogs)).Total
	if c == tokens.O200k && p.Tokens > 0 {
		p.Claude = claudeEstimate(p.Tokens)
	}
	return p
}

// deferred returns what serve --defer offers in place of the catalogs.
func deferred(catalogs []*trace.Catalog) *trace.Catalog {
	var sections []string
	for _, c := range catalogs {
		if c.Instructions != "" && exposesAny(c) {
			sections = append(sections, "## "+c.Server+"__*\n\n"+c.Instructions)
		}
	}
	gateway := &trace.Catalog{Server: "mcpbench", Instructions: strings.Join(sections, "\n\n")}
	for _, definition := range []string{host.SearchTool, host.CallTool} {
		gateway.Tools = append(gateway.Tools, trace.Tool{Name: gjson.Get(definition, "name").Str, Definition: []byte(definition)})
	}
	return gateway
}

func exposesAny(c *trace.Catalog) bool {
	return slices.ContainsFunc(c.Tools, func(t trace.Tool) bool { return !t.Hidden })
}

func parameters(t trace.Tool) int {
	n := 0
	if properties := t.Get("inputSchema.properties"); properties.IsObject() {
		properties.ForEach(func(_, _ gjson.Result) bool { n++; return true })
	}
	return n
}

// items yields the name and cost of all that adds up to Tokens.
func (p *Profile) items() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, t := range p.Tools {
			if !yield(t.Name, t.Tokens) {
				return
			}
		}
		for _, s := range p.Servers {
			if s.Instructions > 0 && !yield(instructionsName(s.Name), s.Instructions) {
				return
			}
		}
	}
}

func instructionsName(server string) string { return "mcp." + server + " (instructions)" }

// exposed yields each tool that the policy offers, with its server.
func exposed(catalogs []*trace.Catalog) iter.Seq2[string, trace.Tool] {
	return func(yield func(string, trace.Tool) bool) {
		for _, c := range catalogs {
			for _, t := range c.Tools {
				if !t.Hidden && !yield(c.Server, t) {
					return
				}
			}
		}
	}
}
