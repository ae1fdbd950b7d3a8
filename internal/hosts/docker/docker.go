// Package docker is the Docker MCP Gateway, as its source describes it. The
// gateway keeps its profiles in a database, so only an exported file can be read.
package docker

import (
	"fmt"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// Format is all that mcpbench knows of the gateway.
var Format = &config.Format{
	Host: host.WithAssumedLimits(host.Host{
		Name: "docker", Title: "Docker MCP Gateway", Checked: "2bd20fe", Inherits: host.BasicEnv,
		Model:  host.Model{Rewrite: &host.Rewrite{Name: func(_, tool string) string { return tool }}},
		Syntax: &host.Syntax{File: "the profile's export", Comments: true, Write: profileTools},
	}),
	Recognise: recognise,
	Read:      read,
	Asks:      policy.Never,
}

func recognise(f *config.File) config.Match {
	servers := f.Root.Get("servers")
	isProfile := servers != nil && servers.Kind == doc.List && f.Root.Has("version", "id")
	return config.Certain.If(isProfile || f.Root.Has("registry"))
}

func profileTools(choices []host.Choice) string {
	var b strings.Builder
	for _, c := range choices {
		fmt.Fprintf(&b, "  - snapshot: {server: {name: %s}}\n    tools: %s\n", doc.Quote(c.Server), doc.QuoteList(c.Keep))
	}
	return "servers:\n" + b.String()
}
