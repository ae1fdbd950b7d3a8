package config

import "github.com/mcpbench/mcpbench/internal/doc"

// Store holds the settings of the trace database.
type Store struct {
	KeepRuns doc.At[int] `key:"keep_runs" help:"Of how many runs the simulated sessions are kept. The default is 5."`
}

// KeptRuns returns store.keep_runs from the files that RedactRules reads. The
// project's comes before the user's, and the user's before the organisation's.
func KeptRuns(dir, file string) (int, error) {
	runs := 5
	err := eachSetting(dir, file, "store", func(s Store) error {
		if !s.KeepRuns.Set() {
			return nil
		}
		if s.KeepRuns.V < 1 { // a zero could be meant as none or as all
			return s.KeepRuns.Pos.Errorf("keep_runs must be at least 1").Hintf("to keep all runs, give a large number")
		}
		runs = s.KeepRuns.V
		return nil
	})
	return runs, err
}
