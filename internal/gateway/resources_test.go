package gateway

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// library is a server whose texts all start with its name.
func library(name string) string {
	return `
page_size: 1
tools:
  - name: link
    annotations: {readOnlyHint: true}
    replies: [{content: [{type: resource_link, name: n, uri: "x://shared"}, {type: resource_link, name: n, uri: "x://` + name + `"}]}]
resources:
  - {uri: "x://shared", text: ` + name + `-SHARED}
  - {uri: "x://` + name + `", text: ` + name + `-OWN}
prompts: [{name: review, arguments: [{name: file}], text: "` + name + `-PROMPT {{args.file}}"}]`
}

func libraries(policy string) setup {
	return setup{
		servers: "{a: {fake: a.yaml}, b: {fake: b.yaml}}", policy: policy,
		files: map[string]string{"a.yaml": library("a") + "\nprotocol: legacy", "b.yaml": library("b") + "\nprotocol: modern"},
	}
}

func (p *peer) read(uri string) string {
	reply := p.do("resources/read", wire.Object("uri", wire.Quote(uri)))
	return reply.Get("result.contents.0.text").Str + reply.Get("error.message").Str
}

func TestAResourceKeepsItsURIUnlessAnotherServerHasItToo(t *testing.T) {
	inBothEras(t, libraries("{}"), func(t *testing.T, p *peer) {
		assert.True(t, p.hello.Get("capabilities.resources").Exists())
		links := p.call("b__link", "{}").Get("result.content.#.uri").Array()
		require.Len(t, links, 2)
		assert.Equal(t, "b-SHARED", p.read(links[0].Str))
		assert.Equal(t, "b-OWN", p.read(links[1].Str))
		assert.JSONEq(t, `["mcpbench://server/a/x://shared","x://a","mcpbench://server/b/x://shared","x://b"]`,
			p.do("resources/list", "").Get("result.resources.#.uri").Raw)
		assert.Contains(t, p.read("x://shared"), "several servers may have that resource")
		assert.Equal(t, links[0].Str, p.do("resources/read", wire.Object("uri", links[0].Raw)).Get("result.contents.0.uri").Str)
	})
}

func TestPromptsAreNamedLikeTools(t *testing.T) {
	inBothEras(t, libraries("{}"), func(t *testing.T, p *peer) {
		assert.JSONEq(t, `["a__review","b__review"]`, p.do("prompts/list", "").Get("result.prompts.#.name").Raw)
		got := p.do("prompts/get", `{"name":"b__review","arguments":{"file":"f"}}`)
		assert.Equal(t, "b-PROMPT f", got.Get("result.messages.0.content.text").Str)
		assert.EqualValues(t, -32602, p.do("prompts/get", `{"name":"review"}`).Get("error.code").Int())
		completed := p.do("completion/complete", `{"ref":{"type":"ref/prompt","name":"a__review"},"argument":{"name":"file","value":""}}`)
		assert.Equal(t, "[]", completed.Get("result.completion.values").Raw)
	})
}

func TestAServerWithNoToolOnOfferOffersNothingElse(t *testing.T) {
	for _, policy := range []string{"{deny: [mcp.a]}", "{deny: [mcp.a.link]}", "{allow: [mcp.b]}"} {
		inBothEras(t, libraries(policy), func(t *testing.T, p *peer) {
			assert.JSONEq(t, `["x://shared","x://b"]`, p.do("resources/list", "").Get("result.resources.#.uri").Raw)
			assert.JSONEq(t, `["b__review"]`, p.do("prompts/list", "").Get("result.prompts.#.name").Raw)
			for _, uri := range []string{"x://a", "x://shared", "mcpbench://server/a/x://a"} {
				assert.NotContains(t, p.read(uri), "a-", policy)
			}
			assert.True(t, p.do("prompts/get", `{"name":"a__review"}`).Get("error").Exists())
		})
	}
}

func TestReadsAndPromptsAreAuditedAndTheirResultsKeptOnlyIfToolsWouldBe(t *testing.T) {
	for _, c := range []struct {
		policy      string
		keep, wants bool
	}{{"{}", false, false}, {"{}", true, true}, {"{risk: {database: [mcp.a.link]}}", true, false}} {
		s := libraries(c.policy)
		s.keepResults = c.keep
		p := s.start(t, false)
		require.Equal(t, "a-OWN", p.read("x://a"))
		p.do("prompts/get", `{"name":"a__review","arguments":{"file":"f"}}`)
		p.close()
		calls := p.log.Calls()
		require.Len(t, calls, 2)
		assert.Equal(t, []string{trace.ReadResource, "x://a", trace.GetPrompt}, []string{calls[0].Method, calls[0].Target, calls[1].Method})
		assert.Equal(t, c.wants, strings.Contains(p.dump(), "a-OWN"), c)
		assert.Equal(t, c.wants, strings.Contains(p.dump(), "a-PROMPT"), c)
	}
}

func TestNoServerGetsTheReadsOfOneThatIsDownOrHidden(t *testing.T) {
	crashing := libraries("{}")
	crashing.faults = "[{server: a, tool: link, do: crash}]"
	for _, s := range []setup{crashing, libraries("{deny: [mcp.a]}")} {
		p := s.start(t, false)
		p.do("resources/list", "")
		p.call("a__link", "{}")
		for _, uri := range []string{"x://a", "mcpbench://server/a/x://shared"} {
			assert.Contains(t, p.read(uri), "no server that is up offers", uri)
		}
		assert.Empty(t, p.reached("x://a"))
	}
}
