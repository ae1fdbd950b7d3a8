package codex

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

var toolModel = host.Model{
	API: host.OpenAI, Defers: true, HidesAppTools: true, Passes: host.StructuredFirst, ResultBytes: bytesFor(10_000), CutNotice: 10,
	Rewrite: &host.Rewrite{
		Name: naming{}.name, MaxName: maxName, DistinctName: naming{}.distinctName, Schema: trimSchema, DropsSchema: dropsSchema, Result: resultAsTold, Read: readAsTold, Unanswered: unanswered,
	},
}

const maxName = 128

// bytesFor returns how long a result may be under a limit in tokens. Codex takes
// a token for four bytes, allows a fifth more, and counts its own preamble.
func bytesFor(tokens int) int {
	const preamble = 40
	return max(tokens*4*6/5-preamble, 1)
}

// A naming knows the servers, as two of them may need telling apart.
type naming struct{ servers []string }

// safeName writes _ for each character that is neither a letter nor a digit.
func safeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || !host.IsNameRune(r) {
			return '_'
		}
		return r
	}, name)
}

func digest(parts ...string) string {
	sum := sha1.Sum([]byte(strings.Join(parts, "\x00")))
	return "_" + hex.EncodeToString(sum[:6])
}

func namespace(server string) string { return "mcp__" + strings.TrimPrefix(safeName(server), "mcp__") }

func (n naming) name(server, tool string) string {
	own := namespace(server)
	if slices.ContainsFunc(n.servers, func(other string) bool { return other != server && namespace(other) == own }) {
		own += digest(server, server, "")
	}
	return own + "__" + safeName(tool)
}

func (n naming) distinctName(server, tool string) string {
	name, suffix := n.name(server, tool), digest(server, server, "", tool, tool)
	return name[:min(len(name), maxName-len(suffix))] + suffix
}

// resultAsTold passes structured content alone, and any block but text or an image as its JSON.
func resultAsTold(c *trace.Call) string {
	if c.Error != "" {
		failure := gjson.Parse(c.Error)
		message := failure.Get("message").Str
		if data := failure.Get("data"); data.Type != gjson.Null {
			message += "(" + host.Reencode(data) + ")"
		}
		return wire.TextResult(fmt.Sprintf("tool call error: tool call failed for `%s/%s`\n\nCaused by:\n    Mcp error: %s: %s",
			c.Server, c.Target, failure.Get("code").Raw, message))
	}
	if structured := gjson.Get(c.Result, "structuredContent"); structured.Type != gjson.Null {
		return wire.Object("structuredContent", host.Reencode(structured))
	}
	var blocks []string
	for _, block := range gjson.Get(c.Result, "content").Array() {
		switch kind := block.Get("type").Str; {
		case kind == "text" && block.Get("text").Str == "":
		case kind == "audio": // it is passed on, left out or cut, by its format and its length
			blocks = append(blocks, host.Guess(wire.TextBlock("audio content omitted because its format is not supported; use wav, mp3, m4a, webm, or ogg"), ""))
		case kind == "image" && !host.IsWholeImage(block.Get("data").Str):
			const omitted = "image content omitted because it could not be processed"
			blocks = append(blocks, host.Guess(block.Raw, ""), wire.TextBlock(omitted))
		case kind == "text", kind == "image":
			blocks = append(blocks, block.Raw)
		default:
			blocks = append(blocks, wire.TextBlock(blockJSON(block)))
		}
	}
	return wire.Object("content", wire.Array(blocks...))
}

// adjustModel applies the limits on results, and tells apart the servers whose names Codex spells alike.
func adjustModel(r *config.Reader, files []*config.File, servers *doc.Node) {
	limit := func(n *doc.Node, otherwise int) int {
		if tokens, err := strconv.Atoi(textOf(n)); err == nil {
			return bytesFor(tokens)
		}
		return otherwise
	}
	for _, f := range files {
		r.Model.ResultBytes = limit(f.Root.Get("tool_output_token_limit"), r.Model.ResultBytes)
	}
	// Only the few that share a namespace are kept, as each tool's name is checked against them.
	sharing := map[string][]string{}
	for _, name := range r.EnabledNames() {
		sharing[namespace(name)] = append(sharing[namespace(name)], name)
	}
	var n naming
	for _, names := range sharing {
		if len(names) > 1 {
			n.servers = append(n.servers, names...)
		}
	}
	rewrite := r.Model.Rewrites()
	rewrite.Name, rewrite.DistinctName = n.name, n.distinctName
	rewrite.Tune = func(m host.Model, server string, t trace.Tool) host.Model {
		m.ResultBytes = limit(servers.Get(server).Get("tools").Get(t.Name).Get("output_token_limit"), m.ResultBytes)
		return m
	}
	r.Model.Rewrite = &rewrite
}

// unanswered is a host.Rewrite's Unanswered. Of a failed connection, Codex names every type in its transport.
func unanswered(c *trace.Call, _ []string) string {
	if c.Outcome == trace.Denied || c.Outcome == trace.Refused {
		return "MCP tool call cancelled: interactive approval is unavailable in exec mode: " + host.PlainName(c.Server, c.Target)
	}
	return c.Name() + strings.Repeat(host.UnknownCause, 4)
}
