package config

import "github.com/mcpbench/mcpbench/internal/doc"

// Store holds the settings of the trace database.
type Store struct {
	KeepRuns doc.At[int] `key:"keep_runs" help:"Of how many runs the simulated sessions are kept. The default is 5."`
}
