package main

import (
	"sync"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// withReaches notes how each of the project's files reaches the one server that is
// being recorded, so that a fixture is stale even if a file changes before the export.
func withReaches(cmd *cobra.Command, write func(trace.Event)) func(trace.Event) {
	var once sync.Once
	var reach map[string]string
	return func(e trace.Event) {
		if e.Open != nil && !e.Open.Configured {
			once.Do(func() { reach = reachesOf(cmd, *e.Open) })
			e.Open = new(*e.Open)
			e.Open.Reach = reach
		}
		write(e)
	}
}

func reachesOf(cmd *cobra.Command, conn trace.Conn) map[string]string {
	root := project.RootOr(projectFlag(cmd))
	sources := []config.Options{{Dir: root, ProjectOnly: true}}
	for _, found := range hosts.All.InProject(root) {
		sources = append(sources, config.Options{Dir: root, File: found.File, Host: found.Host, AsDiscovered: true, ProjectOnly: true})
	}
	for _, source := range sources {
		cfg, _ := hosts.Load(source) // one that cannot be read has no entry
		target.NoteReach(&conn, target.StandsFor(cfg, conn))
	}
	return conn.Reach
}
