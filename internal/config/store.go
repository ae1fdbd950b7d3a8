package config

import "github.com/mcpbench/mcpbench/internal/doc"

// DefaultKeptRuns applies where no file sets store.keep_runs.
const DefaultKeptRuns = 5

// Store holds the settings of the trace database.
type Store struct {
	KeepRuns doc.At[int] `key:"keep_runs" help:"Of how many runs the simulated sessions are kept. The default is 5."`
}

// KeptRuns returns the largest store.keep_runs in the files that RedactRules
// reads, or zero if none sets it.
func KeptRuns(dir, file string) (int, error) {
	runs := 0
	err := eachSetting(dir, file, "store", func(s Store) error {
		if !s.KeepRuns.Set() {
			return nil
		}
		if s.KeepRuns.V < 1 { // a zero could be meant as none or as all
			return s.KeepRuns.Pos.Errorf("keep_runs must be at least 1").Hintf("to keep all runs, give a large number")
		}
		runs = max(runs, s.KeepRuns.V)
		return nil
	})
	return runs, err
}
