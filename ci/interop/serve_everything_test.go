//go:build interop && unix

package interop

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// An everythingPlan is what use-everything.mjs reads.
type everythingPlan struct {
	Client       string          `json:"client"`
	Command      []string        `json:"command,omitempty"`
	URL          string          `json:"url,omitempty"`
	Prefix       string          `json:"prefix"`
	Capabilities json.RawMessage `json:"capabilities"`
}

func (w workspace) useEverything(p everythingPlan) map[string]gjson.Result {
	text, err := json.Marshal(p)
	require.NoError(w.t, err)
	return gjson.Parse(w.node(rig.Script("use-everything.mjs"), string(text))).Map()
}

func TestBothClientsUseThroughServeAllThatTheyUseDirectly(t *testing.T) {
	const asks = `"elicitation":{"form":{},"url":{}},"sampling":{}`
	for name, c := range map[string]struct {
		client, capabilities string
		overHTTP             bool
	}{
		"sdk":                  {"sdk", `{` + asks + `,"roots":{},"tasks":{"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}}}`, false},
		"sdk, bare, over HTTP": {"sdk", `{}`, true},
		"legacy over HTTP":     {"legacy", `{` + asks + `}`, true},
		"modern":               {"modern", `{` + asks + `,"roots":{}}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // the server mostly sleeps
			w := newWorkspace(t)
			w.write("notes.yaml", `resources: [{uri: "notes://a", text: a}]`)
			w.write("serve.yaml", "servers:\n  notes: {fake: notes.yaml}\n"+tracked("demo", npmServer("everything", "stdio")))
			p := everythingPlan{Client: c.client, Command: npmServer("everything", "stdio"), Capabilities: json.RawMessage(c.capabilities)}
			if c.client == "modern" {
				p.Client = "legacy" // which is all that the server speaks
			}
			var direct map[string]gjson.Result
			var meanwhile sync.WaitGroup
			directly := p
			meanwhile.Go(func() { direct = w.useEverything(directly) })

			args := []string{"serve", "--config", "serve.yaml", "--approve", "mcp.demo"}
			p.Client, p.Prefix, p.Command = c.client, "demo__", append([]string{rig.Bin("mcpbench")}, args...)
			if c.overHTTP {
				url, stop := w.listening(append(args, "--listen", ":0")...)
				defer stop()
				p.URL = url
			}
			served := w.useEverything(p)
			meanwhile.Wait()

			require.Greater(t, len(direct), 25)
			assert.ElementsMatch(t, slices.Collect(maps.Keys(direct)), slices.Collect(maps.Keys(served)))
			for use, got := range served {
				require.False(t, got.Get("failed").Exists(), "%s: %s", use, got)
				if !direct[use].Get("failed").Exists() {
					assert.JSONEq(t, direct[use].Raw, got.Raw, use)
				}
			}
		})
	}
}
