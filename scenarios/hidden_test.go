package scenarios_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios"
)

var sessions = flag.Int("sessions", 12, "how many sessions the test of redaction makes up")

type object = map[string]any

func toJSON(v any) string { return string(must(json.Marshal(v))) }

// A planter makes up sessions with secrets and look-alikes, and checks on them.
type planter struct{ *rand.Rand }

func pick[T any](p planter, choices ...T) T { return choices[p.IntN(len(choices))] }

func (p planter) letters(n int, from string) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = from[p.IntN(len(from))]
	}
	return string(text)
}

// value returns a key, and a secret or something that looks like one.
func (p planter) value() (key string, value any) {
	const mixed = "abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ0123456789"
	planted := pick(p,
		[2]any{"api_key", "k3y-" + p.letters(16, mixed)}, [2]any{"note", "ghp_" + p.letters(36, mixed)},
		[2]any{"password", p.letters(6, mixed) + `9"\ü` + p.letters(6, mixed)}, [2]any{"password", 10_000_000 + p.IntN(80_000_000)},
		[2]any{"token", "WETH"}, [2]any{"password", "Forgot your password?"}, [2]any{"version", "1.2.3"}, [2]any{"tokens", p.IntN(999)},
	)
	return planted[0].(string), planted[1]
}

// reply returns a fake's reply that holds a value, and the text of that reply.
func (p planter) reply(key string, value any) (reply object, text string) {
	data := object{key: value, "id": 7, "items": []any{object{"name": "a", key: value}, object{"name": "b"}}}
	switch p.IntN(6) {
	case 0:
		return object{"structured": data}, toJSON(data)
	case 1:
		text = toJSON(data)
	case 2:
		text = toJSON(object{"id": 7, "body": toJSON(data)})
	case 3:
		text = "Result: " + toJSON(data)
	case 4: // as Python writes it
		text = pick(p, "", "Result: ") + strings.ReplaceAll(toJSON(data), "ü", `\u00fc`)
	default:
		text = fmt.Sprintf("Signed in.\n%s=%v\nItem 7 is ready.", key, value)
	}
	return object{"text": text}, text
}

// want returns one assertion, which may or may not hold.
func (p planter) want(key string, value any, text string) object {
	runes := []rune(text)
	from := p.IntN(len(runes))
	part := pick(p, string(runes[from:min(len(runes), from+1+p.IntN(12))]), string(runes[from:]), fmt.Sprint(value),
		"REDACTED", p.letters(1, "0123456789abcdef"), `"`+key+`":"`, "absent", "{{value}}")
	quoted := regexp.QuoteMeta(part)
	root := pick(p, "$.json", "$.structuredContent")
	some := pick[any](p, value, fmt.Sprint(value), 7, "a", []any{"a"}, []any{value, value}, "{{value}}")
	rule := pick(p, object{"type": pick(p, "string", "integer", "object")}, object{"maxLength": 20}, object{"minLength": 21},
		object{"pattern": "^[A-Z]"}, object{"const": value}, object{"not": object{"const": value}}, object{"minimum": 1000})
	return pick(p,
		object{"contains": part}, object{"not_contains": part}, object{"equals": pick(p, text, part)},
		object{"matches": pick(p, quoted, "^"+quoted, quoted+"$", `\b`+quoted+`\b`, `[A-Z]{8}`, `\d{8}`, `=$`)},
		object{"json": object{root + pick(p, ".id", "."+key, ".."+key, ".items[0].name", ".items[?@."+key+"=="+toJSON(value)+"].name"): some}},
		object{"json": object{root + ".id": 7}},
		object{"schema": object{"required": []string{"id"}, "properties": object{pick(p, key, "id"): rule}}},
	)
}

// session returns a fake, and a scenario that calls it and the tracker.
func (p planter) session() (fake, scenario object) {
	var tools, steps []any
	key, value := p.value()
	capture := object{"value": pick(p, "$.structuredContent."+key, "$.structuredContent.items[?@."+key+"].name", "$.structuredContent.id")}
	tools = append(tools, object{"name": "login", "replies": []any{object{"structured": object{key: value, "id": 7, "items": []any{object{"name": "a", key: value}}}}}})
	steps = append(steps, object{"call": "mcp.docs.login", "capture": capture})
	first := value
	for i := range 12 {
		if i > 0 { // the first holds the captured value
			key, value = p.value()
		}
		name := fmt.Sprint("get", i)
		reply, text := p.reply(key, value)
		tool := object{"name": name, "replies": []any{reply}}
		if reply["structured"] != nil && p.IntN(3) == 0 {
			tool["output_schema"] = object{"type": "object", "properties": object{pick(p, key, "id"): object{"type": pick(p, "string", "integer")}}}
		}
		args := pick(p, object{}, object{key: value}, object{key: fmt.Sprint(value)}) // with it, the server echoes a secret
		tools = append(tools, tool)
		for range 4 {
			steps = append(steps, object{"call": "mcp.docs." + name, "args": args, "expect": p.want(key, value, text)})
		}
	}
	steps = append(steps, object{"call": "mcp.tracker.list", "args": pick(p, object{}, object{"q": "open"}, object{"q": first}, object{"q": "{{value}}"})})
	rule := pick(p, object{"matches": pick(p, "^k3y-", "^[A-Z]", `^\d+$`, ".")}, object{"one_of": []any{value, "WETH"}}, object{"under": "."})
	rule["tool"], rule["argument"] = pick(p, "mcp.docs", "mcp.tracker"), pick(p, key, "q")
	return object{"tools": tools}, object{"steps": steps, "expect": object{
		"budget": object{"result": 30 + p.IntN(90), "total": 2000 + p.IntN(2000)},
		"policy": object{"no_secret_crossing": true, "arguments": []any{rule}},
	}}
}

func TestRedactionChangesNoVerdictButForWantOfEvidence(t *testing.T) {
	write(t)
	judge := func(scenario, docs object, opts scenarios.Options) []result.Check {
		scenario["servers"] = object{"docs": docs, "tracker": object{"fake": "tracker.yaml"}}
		require.NoError(t, os.WriteFile("test.scenario.yaml", []byte(toJSON(scenario)), 0o600))
		opts.Brief = true
		run, err := scenarios.Run(t.Context(), opts)
		require.NoError(t, err)
		require.Empty(t, run.Scenarios[0].Error)
		return run.Scenarios[0].Checks
	}
	counts := map[string]int{}
	compare := func(seed uint64, live, other []result.Check) {
		require.Len(t, other, len(live))
		for i, check := range other {
			switch {
			case strings.HasPrefix(check.Actual, "no evidence") && strings.Contains(check.Actual, "text that is hidden"):
				counts["hidden"]++
			case assert.Equal(t, live[i].Passed, check.Passed, "seed %d: %s: %s\nlive: %s\nredacted: %s", seed, check.Name, check.Expected, live[i].Actual, check.Actual):
				counts[fmt.Sprint(check.Passed)]++
			}
		}
	}
	owner, stranger := t.TempDir(), t.TempDir()
	for seed := range uint64(*sessions) {
		fake, scenario := planter{rand.New(rand.NewPCG(seed, 15))}.session()
		require.NoError(t, os.WriteFile("docs.yaml", []byte(toJSON(fake)), 0o600))
		t.Setenv("XDG_STATE_HOME", owner)
		kept := &trace.Trace{}
		var redactor *scenarios.Redactor
		live := judge(scenario, object{"fake": "docs.yaml"}, scenarios.Options{OpenSink: func(s scenarios.Session, r *scenarios.Redactor) scenarios.Sink {
			redactor = r
			return keepIn(kept)(s, r)
		}})
		stored := redactor.Trace(kept)
		must(must(replay.FromTraces([]*trace.Trace{stored}, "docs")).Save("docs.jsonl"))

		replayed := judge(scenario, object{"replay": "docs.jsonl"}, scenarios.Options{})
		compare(seed, live, replayed)
		scored := judge(scenario, object{"replay": "docs.jsonl"}, scenarios.Options{Traces: []*trace.Trace{stored}})
		compare(seed, live[len(live)-len(scored):], scored)

		t.Setenv("XDG_STATE_HOME", stranger)
		for i, check := range judge(scenario, object{"replay": "docs.jsonl"}, scenarios.Options{}) {
			assert.Equal(t, replayed[i].Passed, check.Passed, "seed %d, under another key: %s", seed, check.Name)
		}
	}
	all := counts["true"] + counts["false"] + counts["hidden"]
	t.Log(counts)
	assert.Greater(t, counts["true"], all/4, "many pass alike")
	assert.Greater(t, counts["false"], all/4, "many fail alike")
	assert.Greater(t, counts["hidden"], all/20, "secrets were hidden")
}
