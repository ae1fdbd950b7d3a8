package tokens

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestTextCountsAsTiktokenDoes(t *testing.T) {
	// The counts are those of encode_ordinary in tiktoken 1.0.22.
	for _, c := range []struct {
		text          string
		o200k, cl100k int
	}{
		{"", 0, 0},
		{"Search the handbook.", 4, 4},
		{"漢字を検索する 😀", 6, 10},
		{"<|endoftext|> and <|endofprompt|>", 15, 14},
		{"a\x7fb\x7f\x7f {\x7f}", 8, 8},
		{"one\r\n\r\n  two \n \n\tthree   ", 8, 8},
		{"I'LL say they've 1234567", 9, 10},
		{strings.Repeat("a", 20000), 2500, 2500},
		{strings.Repeat("漢", 5000), 5000, 10000},
	} {
		assert.Equal(t, c.o200k, O200k.Text(c.text), "%.40q", c.text)
		assert.Equal(t, c.cl100k, CL100k.Text(c.text), "%.40q", c.text)
	}
}

func model(name string) host.Model { return hosts.Named(name).Model }

func tool(name, rest string) trace.Tool {
	return trace.Tool{Name: name, Definition: []byte(`{"name":` + wire.Quote(name) + rest + "}")}
}

func TestToolCountsOnlyWhatTheModelGets(t *testing.T) {
	sent := tool("find", `, "title": "Find", "outputSchema": {"type": "object"},
		"inputSchema": { "z": 9007199254740993, "a": [1.50, "\u6f22\/\u003c"] }, "description": "\u6f22 <b>\n"`)
	want := `{"name":"mcp__docs__find","description":"漢 <b>\n","input_schema":{"z":9007199254740993,"a":[1.50,"漢/<"]}}`
	assert.Equal(t, O200k.Text(want), O200k.Tool(host.Model{}, "docs", sent).Total)

	bare := O200k.Text(`{"name":"mcp__docs__find","description":"","input_schema":{}}`)
	assert.Equal(t, bare, O200k.Tool(host.Model{}, "docs", tool("find", "")).Total)

	sent.Sent = `{"name":"find","description":"short","input_schema":{}}`
	assert.Equal(t, O200k.Text(sent.Sent), O200k.Tool(host.Model{}, "docs", sent).Total)
}

func TestPartsAddUpToTheCountOfTheWhole(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("aZs 1'\",/\\\n_.漢\u0301")))
	rapid.Check(t, func(t *rapid.T) {
		name, description := text.Draw(t, "name"), wire.Quote(text.Draw(t, "description"))
		schema := `{"title":` + wire.Quote(text.Draw(t, "title")) + "}"
		whole := `{"name":` + wire.Quote("mcp__s__"+name) + `,"description":` + description + `,"input_schema":` + schema + "}"
		for _, c := range []*Counter{O200k, CL100k} {
			cost := c.Tool(host.Model{}, "s", tool(name, `,"description":`+description+`,"inputSchema":`+schema))
			require.Equal(t, c.Text(whole), cost.Name+cost.Description+cost.Schema)
			require.Equal(t, c.Text(whole), cost.Total)
		}
	})
}

func TestHostsCutDropAndDefer(t *testing.T) {
	wordy := tool("find", `,"description":"`+strings.Repeat("word ", 4000)+`"`)
	plain, claude := O200k.Tool(host.Model{}, "s", wordy), O200k.Tool(model("claude"), "s", wordy)
	assert.Greater(t, plain.Description, 4000)
	assert.InDelta(t, 16384/5, claude.Description, 15)
	assert.Equal(t, plain.Total, plain.UpFront)
	assert.Equal(t, O200k.Text("mcp__s__find\n"), claude.UpFront)
	assert.Zero(t, O200k.Tool(model("codex"), "s", wordy).UpFront)
	assert.Zero(t, O200k.Tool(model("claude"), "s", tool(strings.Repeat("x", 140), "")))

	eager := O200k.Tool(model("claude"), "s", tool("find", `,"_meta":{"anthropic/alwaysLoad":true}`))
	assert.Equal(t, eager.Total, eager.UpFront)
}

func TestInstructionsCountOnlyBesideAnExposedTool(t *testing.T) {
	c := &trace.Catalog{Server: "s", Instructions: "Search first.", Tools: []trace.Tool{tool("a", ""), tool("b", "")}}
	c.Tools[1].Hidden = true
	cost := O200k.Catalog(host.Model{}, c)
	assert.Equal(t, O200k.Tool(host.Model{}, "s", c.Tools[0]).Total+O200k.Text("Search first."), cost.Total)
	assert.Zero(t, cost.Tools[1])
	c.Tools[0].Hidden = true
	assert.Zero(t, O200k.Catalog(host.Model{}, c).Total)
}

func TestCountsAreTheSameFromManyGoroutines(t *testing.T) {
	want := O200k.Text(`{"name":"mcp__busy__t","description":"","input_schema":{}}`)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { assert.Equal(t, want, O200k.Tool(host.Model{}, "busy", tool("t", "")).Total) })
	}
	wg.Wait()
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

func TestResultPartsAreApartAndTotalledByHost(t *testing.T) {
	structured := `{"rows":"` + strings.Repeat("row ", 2000) + `"}`
	result := `{"content":[{"type":"text","text":"two thousand rows"},{"type":"image","mimeType":"image/png","data":"` +
		noise(100_000) + `"}],"structuredContent":` + structured + "}"
	text, rows := O200k.Text("two thousand rows"), O200k.Text(structured)

	plain := O200k.Result(host.Model{}, result)
	assert.Equal(t, []int{text, rows, 4784, text + rows}, []int{plain.Text, plain.Structured, plain.Images, plain.Total})
	assert.False(t, plain.Base64 || plain.Cut)
	assert.Equal(t, rows+4784, O200k.Result(model("claude"), result).Total)
	assert.True(t, O200k.Result(model("neocode"), result).Cut, "it passes the image on as text")
}

func TestImagesAreEstimatedFromTheirPixels(t *testing.T) {
	for size, want := range map[image.Point]int{{200, 200}: 64, {1920, 1080}: 2691, {5152, 56}: 92, {2400, 2400}: 4784} {
		var data bytes.Buffer
		require.NoError(t, png.Encode(&data, image.NewGray(image.Rectangle{Max: size})))
		result := `{"content":[{"type":"image","data":"` + base64.StdEncoding.EncodeToString(data.Bytes()) + `"}]}`
		assert.Equal(t, want, O200k.Result(model("claude"), result).Total, size)
	}
}

func TestBase64InTextOrStructuredContentIsFlagged(t *testing.T) {
	assert.True(t, O200k.Result(host.Model{}, `{"structuredContent":{"png":"`+noise(600)+`"}}`).Base64)
	assert.True(t, O200k.Result(host.Model{}, `{"content":[{"type":"text","text":"data:image/png;base64,`+noise(600)+`"}]}`).Base64)
	assert.False(t, O200k.Result(host.Model{}, `{"content":[{"type":"text","text":"`+strings.Repeat("ab12", 300)+`"}]}`).Base64)
}

func TestEveryShapeOfResultIsCounted(t *testing.T) {
	const link = `{"type":"resource_link","uri":"file:///a"}`
	for result, text := range map[string]string{
		`{"contents":[{"uri":"a","text":"a page"},{"uri":"b","blob":"AAAA"}]}`:       "a page",
		`{"messages":[{"role":"user","content":{"type":"text","text":"a prompt"}}]}`: "a prompt",
		`{"content":[{"type":"resource","resource":{"uri":"a","text":"embedded"}}]}`: "embedded",
		`{"content":[{"type":"audio","data":"AAAA"}],"structuredContent":null}`:      "",
		`{"content":[` + link + `]}`:  link,
		`{"content":"not a list"}`:    `"not a list"`,
		`{"toolResult": "old style"}`: `{"toolResult":"old style"}`,
	} {
		assert.Equal(t, O200k.Text(text), O200k.Result(host.Model{}, result).Total, result)
	}
}

func TestResultAboveTheHostsCapIsMarked(t *testing.T) {
	result := `{"content":[{"type":"text","text":"` + strings.Repeat("word ", 9800) + `"}]}`
	assert.True(t, O200k.Result(model("codex"), result).Cut)
	assert.False(t, O200k.Result(model("claude"), result).Cut)
	assert.True(t, O200k.Result(model("claude"), wire.TextResult(strings.Repeat("w", 50_001))).Cut)
	assert.False(t, O200k.Result(model("claude"), wire.TextResult(strings.Repeat("wörd ", 10_000))).Cut, "characters count, not bytes")
}

func TestCollidingNamesAreCountedWithTheirDigests(t *testing.T) {
	codex := hosts.Named("codex").Model
	catalog := &trace.Catalog{Server: "f", Tools: []trace.Tool{{Name: "a-b"}, {Name: "a_b"}, {Name: "c"}}}
	for i := range catalog.Tools {
		catalog.Tools[i].Definition = []byte(`{"inputSchema":{}}`)
	}
	for i, cost := range O200k.Catalog(codex, catalog).Tools {
		name, _ := codex.DistinctName("f", catalog.Tools[i].Name)
		if i == 2 {
			name = "mcp__f__c"
		}
		assert.Equal(t, O200k.Text(`{"name":"`+name+`","description":"","input_schema":`+codex.Schema("{}")+"}"), cost.Total, name)
	}
	catalog.Tools[1].Hidden = true
	assert.Equal(t, O200k.Tool(codex, "f", catalog.Tools[0]), O200k.Catalog(codex, catalog).Tools[0])
}
