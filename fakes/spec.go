// Package fakes provides MCP servers that are declared in a file, and faults
// that break any server on purpose. docs/fakes.md and docs/faults.md describe
// the files.
//
// In a test, [Load] a file, then use [Spec.Client] or [Spec.Handler]. The other
// names serve the mcpbench command, and may change.
package fakes

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// File is the form of a fake's file.
type File struct {
	Pos          diag.Pos
	Name         string         `key:"name" help:"The name that the server reports. The default is the file's."`
	Version      string         `key:"version" help:"The version that the server reports."`
	Instructions string         `key:"instructions" help:"What the server tells the model about itself."`
	Protocol     string         `key:"protocol" enum:"legacy,modern,2024-11-05,2025-03-26,2025-06-18,2025-11-25,2026-07-28" help:"Speak only this era or revision. The default is all of them."`
	PageSize     doc.At[int]    `key:"page_size" help:"How many items a page of a list holds. The default is all."`
	Tools        []toolDecl     `key:"tools" help:"The server's tools."`
	Resources    []resourceDecl `key:"resources" help:"The server's resources."`
	Prompts      []promptDecl   `key:"prompts" help:"The server's prompts."`
}

type toolDecl struct {
	Name         doc.At[string] `key:"name,required" help:"The tool's name."`
	Title        string         `key:"title" help:"A name for people."`
	Description  string         `key:"description" help:"What the model is told of the tool."`
	InputSchema  *doc.Node      `key:"input_schema" help:"The JSON Schema of the arguments."`
	OutputSchema *doc.Node      `key:"output_schema" help:"The JSON Schema of the structured result."`
	Annotations  *doc.Node      `key:"annotations" help:"Hints such as readOnlyHint and destructiveHint."`
	Meta         *doc.Node      `key:"meta" help:"The definition's _meta."`
	Unlisted     bool           `key:"unlisted" help:"The tool does not exist until a reply's add_tools names it."`
	Replies      []replyDecl    `key:"replies" help:"The first reply that fits the call answers it."`
}

type resourceDecl struct {
	URI         doc.At[string] `key:"uri,required" help:"The resource's URI, such as file:///notes.md."`
	Name        string         `key:"name" help:"The resource's name. The default is its URI."`
	Description string         `key:"description" help:"What the resource holds."`
	MimeType    string         `key:"mime_type" help:"The type of the contents."`
	Text        doc.At[string] `key:"text" help:"The contents, as text."`
	Blob        doc.At[string] `key:"blob" help:"The contents, in base64."`
	After       time.Duration  `key:"after" help:"How long a read takes."`
}

type promptDecl struct {
	Name        doc.At[string] `key:"name,required" help:"The prompt's name."`
	Description string         `key:"description" help:"What the prompt is for."`
	Arguments   []argumentDecl `key:"arguments" help:"The prompt's arguments."`
	Text        doc.At[string] `key:"text" help:"The text of one user message."`
	Messages    []*doc.Node    `key:"messages" help:"The messages, as the protocol writes them."`
	After       time.Duration  `key:"after" help:"How long getting the prompt takes."`
}

type argumentDecl struct {
	Name        string `key:"name,required" help:"The argument's name." json:"name"`
	Description string `key:"description" help:"What the argument means." json:"description,omitempty"`
	Required    bool   `key:"required" help:"The prompt fails without this argument." json:"required,omitempty"`
}

// A Spec is a declared server. It never changes, so goroutines may share it.
type Spec struct {
	protocol                  string
	pageSize                  int
	tools, resources, prompts collection
	// changes says that some reply alters the tool list.
	changes  bool
	identity server.Identity
	// meta is what a modern result gains.
	meta string
}

// An item is a tool, a resource or a prompt.
type item struct {
	name, definition string
	unlisted         bool
	required         []string // arguments
	replies          []*reply
}

type collection struct {
	items  []*item
	byName map[string]*item
}

func (c *collection) add(name doc.At[string], it *item) error {
	switch {
	case name.V == "":
		return name.Pos.Errorf("this cannot be empty")
	case c.byName[name.V] != nil:
		return name.Pos.Errorf("%q is declared twice", name.V).Hintf("remove or rename one of them")
	case c.byName == nil:
		c.byName = map[string]*item{}
	}
	it.name, c.byName[name.V], c.items = name.V, it, append(c.items, it)
	return nil
}

// Load reads a fake's file, and reports every mistake in it as a diagnostic.
func Load(path string) (*Spec, error) {
	var f File
	if err := doc.LoadYAML(path, &f); err != nil {
		return nil, err
	}
	s := &Spec{protocol: f.Protocol, pageSize: f.PageSize.V}
	var errs []error
	if f.Tools == nil && f.Resources == nil && f.Prompts == nil {
		errs = append(errs, diag.Pos{File: path, Line: 1}.Errorf("the fake declares nothing").
			Hintf("list its tools, resources or prompts; a server without any has `tools: []`"))
	}
	if f.PageSize.Set() && f.PageSize.V < 1 {
		errs = append(errs, f.PageSize.Pos.Errorf("page_size must be at least 1"))
	}
	names := make([]string, len(f.Tools))
	for i := range f.Tools {
		names[i] = f.Tools[i].Name.V
	}
	for i := range f.Tools {
		errs = append(errs, s.addTool(&f.Tools[i], names))
	}
	for i := range f.Resources {
		errs = append(errs, s.addResource(&f.Resources[i]))
	}
	for i := range f.Prompts {
		errs = append(errs, s.addPrompt(&f.Prompts[i]))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	base, _, _ := strings.Cut(filepath.Base(path), ".")
	s.identify(cmp.Or(f.Name, base), f.Version, f.Instructions)
	return s, nil
}

// StandIn returns a server that offers a catalog's definitions byte for byte,
// and on which every call succeeds.
func StandIn(c *trace.Catalog) *Spec {
	s := &Spec{}
	for _, t := range c.Tools {
		// A nameless or repeated tool cannot be told apart, so it is left out.
		_ = s.tools.add(doc.At[string]{V: t.Name}, &item{definition: string(t.Definition), replies: justOK})
	}
	s.identify(c.Server, c.Version, c.Instructions)
	return s
}

func (s *Spec) identify(name, version, instructions string) {
	offers := func(c *collection) string {
		if len(c.items) == 0 {
			return ""
		}
		return "{}"
	}
	tools := "{}"
	if s.changes {
		tools = `{"listChanged":true}`
	}
	s.identity = server.Identity{
		Info:         wire.Object("name", wire.Quote(cmp.Or(name, "fake")), "version", wire.Quote(cmp.Or(version, "1.0.0"))),
		Capabilities: wire.Object("prompts", offers(&s.prompts), "resources", offers(&s.resources), "tools", tools),
		Instructions: wire.Optional(instructions),
	}
	s.meta = wire.Object("_meta", s.identity.Meta())
}

// speaksModern and speaksLegacy say which eras the fake is pinned to, if any.
func (s *Spec) speaksModern() bool {
	return s.protocol == "" || s.protocol == "modern" || mcp.IsModernProtocol(s.protocol)
}

func (s *Spec) speaksLegacy() bool { return s.protocol == "" || !s.speaksModern() }

func (s *Spec) addTool(d *toolDecl, tools []string) error {
	it := &item{unlisted: d.Unlisted, replies: justOK, definition: wire.Object(
		"name", wire.Quote(d.Name.V), "title", wire.Optional(d.Title), "description", wire.Optional(d.Description),
		"inputSchema", cmp.Or(nodeJSON(d.InputSchema), `{"type":"object","properties":{}}`),
		"outputSchema", nodeJSON(d.OutputSchema), "annotations", nodeJSON(d.Annotations), "_meta", nodeJSON(d.Meta),
	)}
	errs := []error{s.tools.add(d.Name, it), mappings(d.InputSchema, d.OutputSchema, d.Annotations, d.Meta)}
	if len(d.Replies) > 0 {
		it.replies = make([]*reply, len(d.Replies))
	}
	for i := range d.Replies {
		r := &d.Replies[i]
		it.replies[i], errs = r.compile(), append(errs, r.check(tools))
		s.changes = s.changes || len(r.AddTools)+len(r.RemoveTools) > 0
		if i > 0 && d.Replies[i-1].When == nil && !d.Replies[i-1].Times.Set() {
			errs = append(errs, r.Pos.Errorf("this reply is never used: the one before it answers every call").
				Hintf("give that one a `when`, or `times: 1` to use the replies in turn"))
		}
	}
	return errors.Join(errs...)
}

func (s *Spec) addResource(d *resourceDecl) error {
	uri, mime := wire.Quote(d.URI.V), wire.Optional(d.MimeType)
	key, value := "text", d.Text.V
	if d.Blob.Set() {
		key, value = "blob", d.Blob.V
	}
	contents := wire.Object("contents", "["+wire.Object("uri", uri, "mimeType", mime, key, wire.Quote(value))+"]")
	err := s.resources.add(d.URI, &item{
		definition: wire.Object("uri", uri, "name", cmp.Or(wire.Optional(d.Name), uri), "description", wire.Optional(d.Description), "mimeType", mime),
		replies:    []*reply{{after: d.After, result: contents}},
	})
	if d.Text.Set() && d.Blob.Set() {
		return d.Blob.Pos.Errorf("a resource has text or a blob, not both")
	}
	return err
}

func (s *Spec) addPrompt(d *promptDecl) error {
	if d.Text.Set() == (d.Messages != nil) {
		return d.Name.Pos.Errorf("the prompt %q needs either text or messages", d.Name.V)
	}
	messages := "[" + wire.Object("role", `"user"`, "content", wire.TextBlock(d.Text.V)) + "]"
	if d.Messages != nil {
		messages = nodeJSON(&doc.Node{Kind: doc.List, Items: d.Messages})
	}
	var arguments []byte
	if len(d.Arguments) > 0 {
		arguments, _ = json.Marshal(d.Arguments) // strings and booleans always encode
	}
	it := &item{
		definition: wire.Object("name", wire.Quote(d.Name.V), "description", wire.Optional(d.Description), "arguments", string(arguments)),
		replies:    []*reply{{after: d.After, template: true, result: wire.Object("description", wire.Optional(d.Description), "messages", messages)}},
	}
	for _, a := range d.Arguments {
		if a.Required {
			it.required = append(it.required, a.Name)
		}
	}
	return errors.Join(s.prompts.add(d.Name, it), mappings(d.Messages...))
}

// mappings refuses the nodes that are given and are not mappings.
func mappings(nodes ...*doc.Node) error {
	var errs []error
	for _, n := range nodes {
		if n != nil && n.Kind != doc.Object {
			errs = append(errs, n.Pos.Errorf("expected %v, found %v", doc.Object, n.Kind))
		}
	}
	return errors.Join(errs...)
}

func nodeJSON(n *doc.Node) string {
	if n == nil {
		return ""
	}
	return string(n.JSON())
}
