package host

import (
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Model says how a host presents tools and results to its model. The zero
// Model is the plain rendering: names of the form mcp__<server>__<tool>,
// nothing cut or deferred, and a result's text and structured content both
// passed on. Models can be compared.
type Model struct {
	// API is the model API that the host calls, if it always calls the same.
	API API
	// Rewrite is nil if the host keeps the plain names and schemas.
	Rewrite *Rewrite

	// MaxDescription is the length, in UTF-16 units, at which descriptions and
	// server instructions are cut. Zero is no limit, here and below.
	MaxDescription int
	// MaxLoaded takes its place for a deferred tool's description.
	MaxLoaded int
	// CutMark ends a text that was cut.
	CutMark string

	// Defers marks a host that sends definitions only when they are needed.
	Defers bool
	// ListsDeferred marks one that names the deferred tools up front.
	ListsDeferred bool

	// HidesAppTools marks a host that keeps a tool from the model if it is AppOnly.
	HidesAppTools bool

	// Declines marks a host that answers a server's questions itself, with no. If it
	// also Confirms, it says yes to one that asks for no input.
	Declines, Confirms bool

	Passes Parts
	// The host warns of a result above ResultWarning tokens, and cuts one above
	// ResultTokens tokens, ResultBytes bytes, ResultUnits UTF-16 units or ResultLines lines.
	ResultWarning, ResultTokens, ResultBytes, ResultUnits, ResultLines int
	// Tags is all that it puts around each text of a result that is no failure.
	Tags string
	// GuardsReads says that a setting stops, or asks about, the host's own tool for resources.
	GuardsReads bool
	// SparesFailures marks a host that holds no error to those limits.
	SparesFailures bool
	// CutNotice is the most tokens in which it tells the model of a cut.
	CutNotice int
}

// API names a model vendor's interface, which has its own rules for tools.
type API string

// The model APIs.
const (
	Anthropic API = "anthropic"
	OpenAI    API = "openai"
	Gemini    API = "gemini"
)

// Parts says which parts of a result reach the model.
type Parts uint8

// The ways to pass a result on.
const (
	// TextAndStructured passes both, and leaves images out of the total.
	TextAndStructured Parts = iota
	// StructuredFirst passes structured content in place of the text, and images as images.
	StructuredFirst
	// BlocksAsText passes every content block as text, even an image.
	BlocksAsText
	// TextOnly passes text and images, and never structured content.
	TextOnly
	// TextFirst passes structured content only where there is nothing else.
	TextFirst
)

// Cut returns a description, or a server's instructions, as the model gets it.
func (m Model) Cut(text string) string {
	if m.MaxDescription == 0 || len(text) <= m.MaxDescription {
		return text
	}
	units := 0
	for i, r := range text {
		units += utf16.RuneLen(r)
		if units > m.MaxDescription {
			return text[:i] + m.CutMark
		}
	}
	return text
}

// For returns the model as it applies to one tool.
func (m Model) For(server string, t trace.Tool) Model {
	if tune := m.Rewrites().Tune; tune != nil {
		m = tune(m, server, t)
	}
	if m.Defers && m.MaxLoaded > 0 {
		m.MaxDescription = m.MaxLoaded
	}
	return m
}

// AppOnly reports whether a tool's _meta keeps it for the server's own user
// interface, as MCP Apps has it.
func AppOnly(meta gjson.Result) bool {
	visibility := meta.Get("ui.visibility")
	return visibility.IsArray() && !visibility.Get(`#(=="model")`).Exists()
}
