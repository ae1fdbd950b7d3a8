package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// budgetSmall times the whole command on 100 tools, about 93 KB of definitions.
func budgetSmall(b *bench) []row {
	list := toolList(100)
	b.write("tools.json", list)
	b.write("tools.jsonl", budgetFixture(list, ""))
	var ours, theirs string
	m := b.medians(
		func() float64 {
			return timed(func() { ours = b.run(mcpbench("budget", "--json", "--name", "s", "tools.jsonl")...) })
		},
		func() float64 {
			return timed(func() { theirs = b.run(rig.Node(), rig.Script("gpt-tokenizer.mjs"), "tools.json") })
		},
	)
	ours, theirs = gjson.Get(ours, "profiles.0.tokens").Raw, strings.TrimSpace(theirs)
	expect(ours == theirs, "we count %s tokens, and the script %s", ours, theirs)
	return []row{{work: "count 100 tools, whole command", unit: seconds, ours: m[0], against: "gpt-tokenizer", theirs: m[1], atMost: 1.0 / 3}}
}

// budgetLarge checks that ten times the input takes about ten times as long.
func budgetLarge(b *bench) []row {
	const slack = 1.5 // for caches, and the logarithm in merging one long word
	random := rand.New(rand.NewPCG(1, 1))
	spaceless := func(alphabet string) func(int) string {
		return func(size int) string {
			text := make([]byte, size)
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			return budgetFixture(toolList(1), string(text))
		}
	}
	const lower = "abcdefghijklmnopqrstuvwxyz"
	var rows []row
	for _, work := range []struct {
		name, counted string
		size          int
		fixture       func(size int) string
	}{
		{"5,000 tools", "profiles.0.tokens", 5000, func(n int) string { return budgetFixture(toolList(n), "") }},
		{"a 10 MiB result of base64", "use.result_tokens", 10 << 20, spaceless(lower + strings.ToUpper(lower) + "0123456789+/")},
		{"a 10 MiB result of one word", "use.result_tokens", 10 << 20, spaceless(lower)},
	} {
		count := func(size int) func() float64 {
			file := strconv.Itoa(size) + ".jsonl"
			b.write(file, work.fixture(size))
			return func() float64 {
				return timed(func() {
					counted := gjson.Get(b.run(mcpbench("budget", "--json", file)...), work.counted).Int()
					expect(counted > int64(size/4), "only %d tokens in %s", counted, work.name)
				})
			}
		}
		m := b.medians(count(work.size), count(work.size/10))
		rows = append(rows, row{work: "count " + work.name, unit: seconds, ours: m[0], against: "a tenth of it", theirs: m[1], atMost: 10 * slack})
	}
	return rows
}

// toolList returns the result of a tools/list in which no two tools are alike.
func toolList(n int) string {
	words := strings.Fields(`the a of to in for with or and if by from each every page file issue branch comment
		repository label user team search list create update delete returns optional default maximum number
		identifier timestamp pagination cursor permissions (required) ISO-8601 e.g. URL, path. 100`)
	random := rand.New(rand.NewPCG(1, 1))
	prose := func(length int) string {
		text := make([]string, length)
		for i := range text {
			text[i] = words[random.IntN(len(words))]
		}
		return strings.Join(text, " ")
	}
	tools := make([]string, n)
	for i := range tools {
		properties := make([]string, 5)
		for j := range properties {
			properties[j] = fmt.Sprintf(`"field_%d":{"type":"string","description":%q}`, j, prose(12))
		}
		tools[i] = fmt.Sprintf(`{"name":"tool_%d","description":%q,"inputSchema":{"type":"object","properties":{%s},"required":["field_0"]}}`,
			i, prose(38), strings.Join(properties, ","))
	}
	return `{"tools":[` + strings.Join(tools, ",") + "]}"
}

// budgetFixture returns a fixture with a tool list and one call that returns text.
func budgetFixture(list, text string) string {
	return `{"format":"mcpbench-fixture","version":1}
{"request":{"method":"tools/list"}}
{"reply":{"result":` + list + `}}
{"request":{"method":"tools/call","params":{"name":"tool_0"}}}
{"reply":{"result":{"content":[{"type":"text","text":"` + text + `"}]}}}
`
}
