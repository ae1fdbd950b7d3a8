package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/scenarios"
)

// A keySchema is the part of JSON Schema that scenarios.Schema uses.
type keySchema struct {
	Description, Pattern string
	Type                 any
	Enum, Required       []string
	AnyOf                []*keySchema
	Items                *keySchema
	Properties           map[string]*keySchema
	AdditionalProperties json.RawMessage
}

// values returns the schema of the values of a mapping whose keys are the user's names.
func (s *keySchema) values() *keySchema {
	var values keySchema
	if json.Unmarshal(s.AdditionalProperties, &values) != nil {
		return nil
	}
	return &values
}

// identity is the same for all the mappings that take the same keys.
func (s *keySchema) identity() (id string) {
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		id += key + s.Properties[key].Description
	}
	return id
}

// keyTables holds a heading for each kind of mapping: the first path that leads to it.
type keyTables struct {
	headings map[string]string
	queue    []*keySchema
}

func keysPage(t *testing.T) string {
	page := "# Keys\n\nThis page lists every key of the three kinds of YAML file: [`mcpbench.yaml`](#config), [scenarios](#scenario) and\n" +
		"[fakes](#fake). `mcpbench schema config`, `scenario` or `fake` prints the same as a JSON Schema for your editor.\n\n" +
		"A duration is written like `500ms` or `1m30s`. A list of one plain value may be written as that value.\n"
	tables := keyTables{headings: map[string]string{}}
	for _, file := range [][2]string{
		{"config", "The keys of `mcpbench.yaml`, and of the user's and the organisation's files. [Configuration](configuration.md) explains them."},
		{"scenario", "The keys of a `*.scenario.yaml` file. [Scenarios](scenarios.md) explains them."},
		{"fake", "The keys of a declared server. [Fakes](fakes.md) explains them."},
	} {
		var root keySchema
		require.NoError(t, json.Unmarshal(must(scenarios.Schema(file[0])), &root))
		tables.describe(file[0], &root)
		sections := map[string]string{}
		for ; len(tables.queue) > 0; tables.queue = tables.queue[1:] {
			heading := tables.headings[tables.queue[0].identity()]
			sections[heading] = tables.table(heading, tables.queue[0])
		}
		page += "\n## " + file[0] + "\n\n" + file[1] + "\n" + sections[file[0]]
		for _, heading := range slices.Sorted(maps.Keys(sections))[1:] {
			page += "\n### " + heading + "\n" + sections[heading]
		}
	}
	return page
}

func (k *keyTables) table(heading string, s *keySchema) string {
	keys := slices.Sorted(maps.Keys(s.Properties))
	for _, key := range keys { // a plain mapping names its table before a collection of them can
		if s.Properties[key].Properties != nil {
			k.describe(heading+"."+key, s.Properties[key])
		}
	}
	text := "\n| Key | Value | Meaning |\n|---|---|---|\n"
	for _, key := range keys {
		value := k.describe(heading+"."+key, s.Properties[key])
		if slices.Contains(s.Required, key) {
			value += " (required)"
		}
		text += fmt.Sprintf("| `%s` | %s | %s |\n", key, value, markdown(s.Properties[key].Description))
	}
	return text
}

// describe says what a value may be, and queues the table of a mapping that has none yet.
func (k *keyTables) describe(path string, s *keySchema) string {
	switch {
	case s.Properties != nil:
		if k.headings[s.identity()] == "" {
			k.headings[s.identity()], k.queue = path, append(k.queue, s)
		}
		return link("keys", k.headings[s.identity()])
	case s.Enum != nil:
		return "`" + strings.Join(s.Enum, "`, `") + "`"
	case s.AnyOf != nil && s.AnyOf[0].Items != nil:
		return k.describe(path, s.AnyOf[0])
	case s.AnyOf != nil:
		return k.describe(path, s.AnyOf[0]) + ", or " + k.describe(path, s.AnyOf[1])
	case s.Items != nil:
		return "list of " + k.describe(path, s.Items)
	case s.values() != nil:
		return "names, each with " + k.describe(path+".NAME", s.values())
	case strings.Contains(s.Pattern, "%"):
		return "percentage"
	case s.Pattern != "":
		return "duration"
	}
	return map[string]string{
		"<nil>": "any value", "object": "mapping", "boolean": "`true`, `false`", "integer": "whole number", "number": "number",
		"string": "text", "[string number boolean]": "text",
	}[fmt.Sprint(s.Type)]
}
