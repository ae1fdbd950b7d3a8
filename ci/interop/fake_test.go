//go:build interop

package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func TestTheOfficialClientUsesAFake(t *testing.T) {
	w := newWorkspace(t)
	w.write("docs.yaml", `
page_size: 1
tools:
  - name: count
    output_schema: {type: object, properties: {n: {type: integer}}, required: [n]}
    replies: [{structured: {n: "{{args.n}}"}, progress: 2, after: 30ms}]
  - {name: delete, replies: [{elicit: {message: Sure?}, text: "{{answer.action}}"}]}
resources: [{uri: "file:///leave.md", text: 25 days}]
prompts: [{name: review, text: Review it.}]
`)
	args := []string{"fake", "docs.yaml", "--fault", "tool: count, do: drip, for: 50ms"}
	url, stop := w.listening(append(args, "--listen", ":0")...)
	defer stop()
	for _, era := range []string{"legacy", "modern"} {
		for _, p := range []plan{{Command: append([]string{rig.Bin("mcpbench")}, args...)}, {URL: url}} {
			p.Era, p.Accept, p.Calls = era, true, []clientCall{
				{Tool: "count", Args: map[string]any{"n": 7}, Progress: true},
				{Tool: "delete"},
				{Method: "resources/read", Params: map[string]any{"uri": "file:///leave.md"}},
				{Method: "prompts/get", Params: map[string]any{"name": "review"}},
			}
			answers := w.client(p).Get("answers")
			assert.JSONEq(t, `[7,"accept","25 days","Review it."]`,
				answers.Get("[0.result.structuredContent.n,1.result.content.0.text,2.result.contents.0.text,3.result.messages.0.content.text]").Raw,
				"%s %s: %s", era, p.URL, answers.Raw)
		}
	}
}
