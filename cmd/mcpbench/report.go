package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/result"
)

func reportCommand() *cobra.Command {
	var output reportFlags
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Merge saved results, and write them in any format",
		Long: `Merge results saved by "run --save" or "run --json", and render them in any format.

The files are all the shards of one run, or whole runs of different scenarios.
A missing, repeated or foreign shard is an error. The exit status is the one
that a single run of all the scenarios would have had.`,
		Example: `  mcpbench report shard-*.json --junit junit.xml --html report.html
  mcpbench report new.json --baseline main.json --markdown comment.md`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			if err := output.check(files...); err != nil {
				return err
			}
			run, err := result.Merge(files...)
			if err != nil {
				return err
			}
			return output.write(cmd, run)
		},
	}
	output.add(cmd)
	return cmd
}
