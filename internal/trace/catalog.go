package trace

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Catalog is one listing of a server's tools, over all its pages.
type Catalog struct {
	Server       string `json:"server"`
	Version      string `json:"version,omitempty"`
	Instructions string `json:"instructions,omitempty"`
	Tools        []Tool `json:"tools"`
	// Repeated holds the tools, up to maxRepeated, that were left out because an earlier one has their name.
	Repeated []Tool `json:"-"`
	// Incomplete says why tools may be missing. It is empty if none are.
	Incomplete string `json:"incomplete,omitempty"`
}

const maxRepeated = 1000

// A Tool is a definition, and what the harness or host made of it.
type Tool struct {
	// Name is the server's name for the tool.
	Name string `json:"name"`
	// Definition is the tool's JSON as the server sent it.
	Definition json.RawMessage `json:"definition"`
	// Hidden marks a tool that the model is not offered.
	Hidden bool `json:"hidden,omitempty"`
	// Dropped marks a hidden one that no rule denies: an imitated host leaves it out for its definition.
	Dropped bool `json:"dropped,omitempty"`
	// Sent is the compact JSON of the name, description and input schema that
	// the model gets, where a host alters them.
	Sent string `json:"sent,omitempty"`
}

// Get returns a field of the definition, by gjson path.
func (t Tool) Get(path string) gjson.Result { return wire.JSON(t.Definition).Get(path) }

// ReadOnly reports whether the server says that the tool changes nothing.
func (t Tool) ReadOnly() bool { return t.Get("annotations.readOnlyHint").Type == gjson.True }

// Destructive applies the protocol's default: a tool that writes may destroy,
// unless it says otherwise.
func (t Tool) Destructive() bool {
	return !t.ReadOnly() && t.Get("annotations.destructiveHint").Type != gjson.False
}

// Tool returns the tool of that name or, if none is listed, one without a definition.
func (c *Catalog) Tool(name string) Tool {
	for _, t := range c.Tools {
		if t.Name == name {
			return t
		}
	}
	return Tool{Name: name}
}

// AddPage adds the tools of a tools/list result, each name once, and returns
// the cursor of the next page, if there is one.
func (c *Catalog) AddPage(result string) (cursor string, more bool) {
	listed := make(map[string]bool, len(c.Tools))
	for _, t := range c.Tools {
		listed[t.Name] = true
	}
	if !c.addTools(result, listed) {
		return "", false
	}
	if late := gjson.Get(result, "_meta."+StartingKey); late.Type == gjson.String {
		c.Incomplete = StillStarting + late.Str
	}
	return nextCursor(result)
}

// StartingKey, in the _meta of a listing by mcpbench serve, names the servers
// that it did not wait for. The catalog is then incomplete, for the reason StillStarting.
const (
	StartingKey   = "mcpbench/starting"
	StillStarting = "these servers behind it were still starting, and are not marked required: "
)

// addTools adds the tools that are not yet listed, and reports whether the
// result is a list of tools.
func (c *Catalog) addTools(result string, listed map[string]bool) bool {
	tools := gjson.Get(result, "tools")
	if !tools.IsArray() {
		c.Incomplete = "the tools/list result has no tools array"
		return false
	}
	for _, t := range tools.Array() {
		if name := t.Get("name").Str; !listed[name] {
			listed[name] = true
			c.Tools = append(c.Tools, Tool{Name: name, Definition: json.RawMessage(t.Raw)})
		} else if len(c.Repeated) < maxRepeated {
			c.Repeated = append(c.Repeated, Tool{Name: name, Definition: json.RawMessage(t.Raw)})
		}
	}
	return true
}

func nextCursor(result string) (cursor string, more bool) {
	next := gjson.Get(result, "nextCursor")
	return next.Str, next.Type == gjson.String
}

// Catalogs returns every listing in the trace, in order: what the harness
// offered or, in a recording, what the client fetched.
func (t *Trace) Catalogs() []*Catalog {
	var all []*Catalog
	if t.Origin != Recorded {
		for _, n := range t.Notes(Offered) {
			all = append(all, n.Catalog)
		}
		return all
	}
	t.derive(Hooks{Paged: func(p *Page) {
		if p.Catalog != nil && p.First {
			all = append(all, p.Catalog)
		}
	}})
	return all
}
