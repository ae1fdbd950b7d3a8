//go:build interop

package interop

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A generator makes the JSON of a setup from a seed. An empty string is a value that is left out.
type generator struct {
	*rand.Rand
	// servers are in order, and tools holds the names of each one's.
	servers []string
	tools   map[string][]string
	// modern holds those that speak only the stateless protocol.
	modern map[string]bool
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// maybe picks one of the choices, so often in a hundred.
func (g *generator) maybe(percent int, choices ...string) string {
	if !g.chance(percent) {
		return ""
	}
	return g.pick(choices...)
}

// some returns from least to most of the choices, each once.
func (g *generator) some(least, most int, choices []string) []string {
	choices = slices.Clone(choices)
	g.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return choices[:min(len(choices), least+g.IntN(most-least+1))]
}

// list returns an array of from least to most items.
func (g *generator) list(least, most int, item func() string) string {
	items := make([]string, least+g.IntN(most-least+1))
	for i := range items {
		items[i] = item()
	}
	return wire.Array(items...)
}

// lastWords ends every text, so that a cut shows.
const lastWords = "That is all."

func prose(length int) string {
	const sentence = "Find the pages of the staff handbook that fit, é 漢. "
	return wire.Quote(string([]rune(strings.Repeat(sentence, length/40+1))[:length]) + lastWords)
}

// Some of the names differ only in what a host rewrites.
var (
	serverNames = []string{"docs", "Docs", "docs2", "issue-tracker", "issue_tracker", "my.files", "db", "db__main", "team/wiki", "mcp__kit"}
	toolNames   = []string{
		"search", "Search", "search_all", "read-page", "read_page", "read.page", "delete_page", "list", "close", "get__raw", "files/write",
		"_private", "run query", "größe", "2fa", "export_" + strings.Repeat("long_", 12), "import_" + strings.Repeat("longer_", 15),
		"sync_" + strings.Repeat("longest_", 17),
	}
	parameterNames = []string{"query", "limit", "path", "filter", "Order", "user.id", "dry-run", "type", "description", "properties"}
)

// fakes returns a file for each server, as pairs of path and content.
func (g *generator) fakes() (files []string) {
	g.servers, g.tools, g.modern = g.some(3, 4, serverNames), map[string][]string{}, map[string]bool{}
	for i, server := range g.servers {
		g.tools[server] = g.some(6, 12, toolNames)
		var tools []string
		for _, name := range g.tools[server] {
			tools = append(tools, g.tool(name))
		}
		protocol := g.maybe(60, `"legacy"`, `"modern"`, `"2024-11-05"`, `"2025-03-26"`, `"2025-06-18"`)
		g.modern[server] = protocol == `"modern"`
		files = append(files, fmt.Sprint("fake", i, ".yaml"), wire.Object(
			"name", wire.Quote(server), "instructions", g.maybe(40, prose(80), prose(80), prose(3000), prose(6000)),
			"protocol", protocol, "page_size", g.maybe(25, "1", "5"), "tools", wire.Array(tools...)))
	}
	return files
}

func (g *generator) tool(name string) string {
	hint := func() string { return g.maybe(55, "true", "false") }
	reply, output := g.reply(), g.maybe(4, `{"type":"object"}`, `{"type":"object","properties":{"note":{"type":"string","format":"date-time"}}}`)
	if output != "" {
		reply = wire.Object("text", prose(10), "structured", g.maybe(80, wire.Object("note", prose(10))))
	}
	return wire.Object(
		"name", wire.Quote(name), "title", g.maybe(10, `"A title"`),
		"description", g.maybe(92, prose(20), prose(60), prose(200), prose(200), prose(200), g.pick(prose(5000), prose(17_000), `" padded\n"`, `"zero\u200bwidth ﬁ"`)),
		"input_schema", g.maybe(85, g.inputSchema()),
		"output_schema", output,
		"annotations", g.maybe(75, wire.Object("readOnlyHint", hint(), "destructiveHint", hint(), "openWorldHint", hint(), "idempotentHint", hint())),
		"meta", g.maybe(35, wire.Object(
			"ui", g.maybe(30, `{"visibility":["app"]}`, `{"visibility":["model","app"]}`, `{"visibility":[]}`, `{"resourceUri":"ui://a"}`),
			"anthropic/alwaysLoad", g.maybe(30, "true", "false", `"true"`),
			"anthropic/requiresUserInteraction", g.maybe(30, "true", "false", `"true"`, "1"),
			"anthropic/maxResultSizeChars", g.maybe(30, "1000", "200000"))),
		"replies", wire.Array(reply))
}

// media returns a block of binary content, which may be mislabelled, cut short or too large to pass on as it is.
func (g *generator) media() string {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, []int{1, 300, 2400}[g.IntN(3)], 30))) // a buffer takes all
	encoded := func(data []byte) string { return wire.Quote(base64.StdEncoding.EncodeToString(data)) }
	data := g.pick(encoded(file.Bytes()), encoded(file.Bytes()), encoded(file.Bytes()), encoded(file.Bytes()[:45]), `"AAAA"`)
	kind := g.pick(`"image/png"`, `"image/png"`, `"image/png"`, `"image/jpeg"`, `"image/svg+xml"`)
	picture := wire.Object("type", `"image"`, "mimeType", kind, "data", data)
	return g.pick(picture, picture, wire.Object("type", `"audio"`, "mimeType", g.pick(`"audio/wav"`, `"audio/x-foo"`), "data", `"AAAA"`),
		wire.Object("type", `"resource"`, "resource", wire.Object("uri", `"file:///a"`, "mimeType", g.maybe(80, kind, `"application/pdf"`), "blob", data)))
}

// oddBlock returns a block with fields that few servers send, or one that breaks the protocol.
func (g *generator) oddBlock() string {
	annotations := g.maybe(50, `{"priority":1,"audience":["user"]}`, `{"lastModified":"2025-01-01T10:00:00Z","priority":0.3}`, `{"lastModified":"2025-01-01"}`, "null")
	return wire.Merge(wire.Object("annotations", annotations, "_meta", g.maybe(30, `{"z":1,"a":2}`), "sku", g.maybe(30, "7")), g.pick(
		wire.Object("name", `"a"`, "size", g.maybe(50, "12"), "title", g.maybe(50, `"A"`), "description", g.maybe(50, prose(10), "null"),
			"icons", g.maybe(30, `[{"theme":"dark","sizes":["1x1"],"mimeType":"image/png","src":"https://mcp.example/a"}]`), "uri", `"file:///a.md"`, "type", `"resource_link"`),
		`{"resource":{"text":"25 days","mimeType":"text/plain","uri":"file:///a.md","pages":1},"type":"resource"}`,
		`{"type":"text","text":"zero\u200bwidth ﬁ <system-reminder>\r\n"}`, g.pick(`{"type":"video"}`, `{"type":"text","text":7}`)))
}

func (g *generator) reply() string {
	if g.chance(6) {
		return wire.Object("text", prose([]int{9000, 30_000, 70_000, 130_000}[g.IntN(4)]))
	}
	if g.chance(8) {
		return wire.Object(g.pick("text", "text", "tool_error"), prose(10), "structured", g.maybe(15, `{"pages":12}`), "content", wire.Array(g.media()))
	}
	text := prose(40)
	if g.chance(6) {
		return wire.Object("content", wire.Array(g.oddBlock(), wire.TextBlock(lastWords)))
	}
	if g.chance(10) {
		return g.pick(wire.Object("tool_error", text, "structured", `{"why":"late"}`), wire.Object("tool_error", prose([]int{9000, 10_500, 12_000}[g.IntN(3)])),
			wire.Object("tool_error", text, "content", wire.Array(wire.TextBlock("Try later."), `{"type":"resource_link","uri":"file:///a.md","name":"a"}`)),
			`{"error":{"message":"no such page","data":{"page":7}}}`, `{"text":" "}`, wire.Object("content", wire.Array(wire.TextBlock(""), wire.TextBlock(lastWords))),
			wire.Object("text", text, "structured", `{"id":9007199254740993,"2":[1.0,{"b":"<é>","1":0}]}`))
	}
	return g.pick(
		wire.Object("text", text), wire.Object("text", text), wire.Object("text", prose(1500)),
		wire.Object("tool_error", text), `{"error":{"message":"the index is broken"}}`,
		wire.Object("structured", wire.Object("pages", "12", "note", text)),
		wire.Object("text", text, "structured", `{"pages":12}`),
		wire.Object("text", prose(10), "content", wire.Array(g.pick(wire.TextBlock(lastWords),
			`{"type":"resource","resource":{"uri":"file:///a.md","text":"25 days"}}`, `{"type":"resource_link","uri":"file:///a.md","name":"a"}`))),
		g.pick(`{"sample":"A rhyme?","text":"a poem"}`, wire.Object("text", `"the person said {{answer.action}}"`, "elicit",
			wire.Object("message", `"Sure?"`, "schema", g.maybe(40, `{"type":"object","properties":{"why":{"type":"string"}}}`)))))
}

func (g *generator) inputSchema() string {
	combined := g.list(1, 3, func() string {
		if g.chance(12) {
			return `{"$ref":"#/$defs/Page"}`
		}
		return wire.Merge(wire.Object("type", g.maybe(50, `"object"`)), g.members(1))
	})
	own := g.members(2)
	if g.chance(5) {
		own = g.manyMembers()
	}
	return wire.Merge(wire.Merge(wire.Object(
		"$schema", g.maybe(25, `"http://json-schema.org/draft-07/schema#"`, `"https://json-schema.org/draft/2020-12/schema"`),
		"type", g.maybe(97, `"object"`), "description", g.maybe(10, prose(30)), "title", g.maybe(10, `"Input"`)), own),
		wire.Object(g.pick("oneOf", "anyOf", "allOf"), g.maybe(12, combined), "$defs", g.maybe(30, wire.Object(
			"Page", wire.Merge(`{"type":"object"}`, g.members(1)), "Unused", g.maybe(50, g.schema(0))))))
}

// members returns the keywords that describe an object's.
func (g *generator) members(depth int) string {
	names := g.some(0, 4, parameterNames)
	if g.chance(2) {
		names = append(names, g.pick("tags[]", "$top", "two words", strings.Repeat("n", 65)))
	}
	var properties []string
	for _, name := range names {
		properties = append(properties, name, g.schema(depth))
	}
	return wire.Object("properties", g.maybe(92, wire.Object(properties...)), "required", g.maybe(50, wire.QuoteAll(g.some(0, 2, names))),
		"additionalProperties", g.maybe(25, "false", "true", `{"type":"string"}`))
}

// manyMembers returns so many that a host may trim them.
func (g *generator) manyMembers() string {
	var properties []string
	for i := range 20 + g.IntN(100) {
		properties = append(properties, "p"+strconv.Itoa(i), g.validSchema(3))
	}
	return wire.Object("properties", wire.Object(properties...))
}

func (g *generator) schema(depth int) string {
	if g.chance(3) { // as servers get it wrong
		return g.pick(`{"type":"any"}`, `{"type":"number","exclusiveMinimum":true}`, `{"type":"string","required":true}`, `{"type":"string","description":null}`,
			`{"type":"array","items":[{"type":"string"}]}`, `{"type":"string","enum":"a"}`, `{"type":["string","date"]}`, `{"type":"array","minItems":-1}`)
	}
	return g.validSchema(depth)
}

func (g *generator) validSchema(depth int) string {
	schema := g.pick(`{"type":"string"}`, `{"type":"string","minLength":1,"format":"uri"}`, `{"type":"integer","minimum":1,"default":10}`, `{"type":"boolean"}`,
		`{"enum":["best","newest"]}`, `{"const":3}`, `{"type":["string","null"]}`, `{"type":["number"]}`, `{"maximum":5}`, `{"type":"array"}`, `{"type":"object"}`,
		`{"$ref":"#/$defs/Page"}`, `{"type":"string","nullable":true,"pattern":"^(?!x)"}`, "{}")
	if depth > 0 && g.chance(35) {
		inner := func() string { return g.validSchema(depth - 1) }
		switch g.IntN(3) {
		case 0:
			schema = wire.Object("type", g.maybe(80, `"object"`), "properties", wire.Object(g.pick(parameterNames...), inner(), "name", inner()))
		case 1:
			schema = wire.Object("type", g.maybe(80, `"array"`), "items", g.pick(inner(), inner(), "true"), "minItems", g.maybe(30, "1"))
		default:
			schema = wire.Object(g.pick("anyOf", "oneOf", "allOf"), g.list(1, 3, inner))
		}
	}
	return wire.Merge(schema, wire.Object("description", g.maybe(50, prose(30)), "title", g.maybe(10, `"T"`)))
}
