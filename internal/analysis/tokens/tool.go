package tokens

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Cost is the tokens of one definition. Each part includes its key and
// punctuation, so the three add up to Total.
type Cost struct {
	Name, Description, Schema, Total int
	// UpFront is what a conversation starts with: Total, unless the host defers the tool.
	UpFront int
}

type toolKey struct {
	model                          host.Model
	server, name, definition, sent string
	// collides marks a tool whose name another of the server's shares.
	collides bool
}

// maxCached bounds the bytes of the definitions whose costs a Counter caches.
const maxCached = 64 << 20

// Tool returns the cost of {"name":...,"description":...,"input_schema":...}
// as the host sends it, which is nothing if the host drops the tool. It counts
// t.Sent if that is set, and ignores t.Hidden.
func (c *Counter) Tool(m host.Model, server string, t trace.Tool) Cost {
	return c.cachedTool(m, server, t, false)
}

func (c *Counter) cachedTool(m host.Model, server string, t trace.Tool, collides bool) Cost {
	c.mu.Lock()
	cost, known := c.tools[toolKey{m, server, t.Name, string(t.Definition), t.Sent, collides}]
	c.mu.Unlock()
	if known {
		return cost
	}
	cost = c.tool(m, server, t, collides)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tools == nil || c.cachedBytes > maxCached {
		c.tools, c.cachedBytes = map[toolKey]Cost{}, 0
	}
	c.tools[toolKey{m, server, t.Name, string(t.Definition), t.Sent, collides}] = cost
	c.cachedBytes += len(t.Definition) + len(t.Sent)
	return cost
}

func (c *Counter) tool(m host.Model, server string, t trace.Tool, collides bool) Cost {
	name, ok := m.ToolName(server, t.Name)
	if collides {
		name, _ = m.DistinctName(server, t.Name)
	}
	m = m.For(server, t)
	description, schema := m.Cut(m.Description(t)), m.Schema(t.Get("inputSchema").Raw)
	if t.Sent != "" {
		sent := gjson.Parse(t.Sent)
		name, description, schema = sent.Get("name").Str, sent.Get("description").Str, sent.Get("input_schema").Raw
	} else if !ok || m.DropsForSchema(t) {
		return Cost{}
	}
	// Both vocabularies split text between punctuation and a word, so counting
	// these three gives exactly the count of the whole.
	schemaCost := func(schema string) int { return c.Text(`input_schema":` + compact(cmp.Or(schema, "{}")) + "}") }
	cost := Cost{
		Name:        c.Text(`{"name":` + wire.Quote(name) + `,"`),
		Description: c.Text(`description":` + wire.Quote(description) + `,"`),
		Schema:      schemaCost(schema),
	}
	// A catalog does not say which era its server speaks, so the higher count is taken.
	if modern := m.Rewrites().ModernSchema; modern != nil && t.Sent == "" {
		if other := modern(t.Get("inputSchema").Raw); other != schema {
			cost.Schema = max(cost.Schema, schemaCost(other))
		}
	}
	cost.Total = cost.Name + cost.Description + cost.Schema
	switch {
	case !m.Defers:
		cost.UpFront = cost.Total
	case m.ListsDeferred:
		cost.UpFront = c.Text(name + "\n")
	}
	return cost
}

// A CatalogCost is the tokens of what one server offers.
type CatalogCost struct {
	// Tools holds a cost for each tool of the catalog, in its order. That of a
	// hidden tool is zero.
	Tools []Cost
	// Instructions is zero if the server exposes no tool.
	Instructions int
	// Total is the tools and the instructions, and UpFront what of them a
	// conversation starts with.
	Total, UpFront int
}

// Catalog returns the cost of a server's exposed tools and instructions.
func (c *Counter) Catalog(m host.Model, catalog *trace.Catalog) CatalogCost {
	cost := CatalogCost{Tools: make([]Cost, len(catalog.Tools))}
	colliding := collisions(m, catalog)
	for i, t := range catalog.Tools {
		if !t.Hidden {
			cost.Tools[i] = c.cachedTool(m, catalog.Server, t, colliding[t.Name])
			cost.Total += cost.Tools[i].Total
			cost.UpFront += cost.Tools[i].UpFront
		}
	}
	if cost.Total == 0 {
		return cost
	}
	cost.Instructions = c.Text(m.Cut(catalog.Instructions))
	cost.Total += cost.Instructions
	cost.UpFront += cost.Instructions
	if m.Defers && !m.ListsDeferred {
		cost.UpFront += c.Text(catalog.Server + "\n")
	}
	return cost
}

// collisions returns the tools that the host must give distinct names. It names them before it drops any.
func collisions(m host.Model, catalog *trace.Catalog) map[string]bool {
	if m.Rewrites().DistinctName == nil {
		return nil
	}
	colliding, owners := map[string]bool{}, map[string]string{}
	for _, t := range catalog.Tools {
		if t.Hidden && !t.Dropped {
			continue
		}
		name, _ := m.ToolName(catalog.Server, t.Name)
		if owner, taken := owners[name]; taken && owner != t.Name {
			colliding[owner], colliding[t.Name] = true, true
		}
		owners[name] = t.Name
	}
	return colliding
}

// JSON returns the count of a JSON value, such as a call's arguments, in
// compact form.
func (c *Counter) JSON(value string) int { return c.Text(compact(value)) }

// compact removes the spaces and needless escapes from JSON, and keeps the
// order of keys and the digits of numbers. What is not JSON stays as it is.
func compact(value string) string {
	out := jsontext.Value(value)
	if out.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return value
	}
	return string(out)
}
