package host

import (
	"crypto/sha1"
	"encoding/hex"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// A Model says how a host presents tools and results to its model. The zero
// Model is the plain rendering: names of the form mcp__<server>__<tool>,
// nothing cut or deferred, and a result's text and structured content both
// passed on.
type Model struct {
	// API is the model API that the host calls, if it always calls the same.
	API    API
	Naming Naming
	// MaxDescription is the length, in UTF-16 units, at which descriptions and
	// server instructions are cut. Zero is no limit, here and below.
	MaxDescription int
	// MaxLoaded takes its place for a deferred tool's description.
	MaxLoaded int
	// MaxSchema marks a host that keeps only some keywords of a schema, and
	// trims one that is longer than this many bytes.
	MaxSchema int

	// Defers marks a host that sends definitions only when they are needed.
	Defers bool
	// ListsDeferred marks one that names the deferred tools up front.
	ListsDeferred bool

	Passes Parts
	// The host warns of a result above ResultWarning tokens, and cuts one above
	// ResultTokens tokens or ResultBytes bytes.
	ResultWarning, ResultTokens, ResultBytes int
}

// API names a model vendor's interface, which has its own rules for tools.
type API string

// The model APIs.
const (
	Anthropic API = "anthropic"
	OpenAI    API = "openai"
)

// Naming is a way to name a server's tool for the model.
type Naming uint8

// The namings.
const (
	// Prefixed is mcp__<server>__<tool>, with both parts as they are.
	Prefixed Naming = iota
	// Cleaned is Prefixed with _ for what model APIs refuse. Long names are dropped.
	Cleaned
	// Hashed is Cleaned with _ for - too. Long and colliding names end in a digest.
	Hashed
	// Dotted is mcp.<server>.<tool>, with the server in lower case.
	Dotted
	// Bare is the tool's own name.
	Bare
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
)

var (
	neocodeModel = Model{Naming: Dotted, Passes: BlocksAsText, ResultBytes: 64 << 10}
	claudeModel  = Model{
		API: Anthropic, Naming: Cleaned, MaxDescription: 4096, MaxLoaded: 16_384, Defers: true, ListsDeferred: true,
		Passes: StructuredFirst, ResultWarning: 10_000, ResultTokens: 25_000,
	}
	codexModel  = Model{API: OpenAI, Naming: Hashed, MaxSchema: 5000, Defers: true, Passes: StructuredFirst, ResultTokens: 10_000}
	dockerModel = Model{Naming: Bare}
)

// MaxName is the length of the longest name that a Cleaned or Hashed host sends.
const MaxName = 128

// ToolName returns the name under which the model sees a server's tool. It
// reports false if the host drops the tool for its name.
func (m Model) ToolName(server, tool string) (name string, ok bool) {
	switch m.Naming {
	case Cleaned:
		name = "mcp__" + clean(server, '-') + "__" + clean(tool, '-')
		return name, len(name) <= MaxName
	case Hashed:
		if name = "mcp__" + clean(server, '_') + "__" + clean(tool, '_'); len(name) > MaxName {
			name = withDigest(name, server, tool)
		}
		return name, true
	case Dotted:
		return "mcp." + strings.ToLower(strings.TrimSpace(server)) + "." + strings.TrimSpace(tool), true
	case Bare:
		return tool, true
	}
	return "mcp__" + server + "__" + tool, true
}

// DistinctName returns the name of a tool whose ToolName another tool shares.
// It reports false if the host has no way to tell the two apart.
func (m Model) DistinctName(server, tool string) (name string, ok bool) {
	name, _ = m.ToolName(server, tool)
	if m.Naming != Hashed {
		return name, false
	}
	return withDigest(name, server, tool), true
}

// clean writes _ for each UTF-16 unit that is not a letter, a digit or keep.
func clean(s string, keep rune) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == keep:
			b.WriteRune(r)
		case keep == '-':
			b.WriteString("__"[:utf16.RuneLen(r)])
		default:
			b.WriteByte('_')
		}
	}
	return b.String()
}

func withDigest(name, server, tool string) string {
	sum := sha1.Sum([]byte(strings.Join([]string{server, server, "", tool, tool}, "\x00")))
	suffix := "_" + hex.EncodeToString(sum[:6])
	return name[:min(len(name), MaxName-len(suffix))] + suffix
}

// Cut returns a description, or a server's instructions, as the model gets it.
func (m Model) Cut(text string) string {
	if m.MaxDescription == 0 || len(text) <= m.MaxDescription {
		return text
	}
	units := 0
	for i, r := range text {
		if units += utf16.RuneLen(r); units > m.MaxDescription {
			return text[:i] + "… [truncated]"
		}
	}
	return text
}

// For returns the model as it applies to one tool, whose _meta may exempt it
// from being deferred.
func (m Model) For(meta gjson.Result) Model {
	if m.API == Anthropic && meta.Get("anthropic/alwaysLoad").Type == gjson.True {
		m.Defers = false
	}
	if m.Defers && m.MaxLoaded > 0 {
		m.MaxDescription = m.MaxLoaded
	}
	return m
}
