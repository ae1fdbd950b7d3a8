package main

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/recorder"
)

type pruneFlags struct {
	olderThan    ageFlag
	maxSize      string
	dryRun, json bool
}

func tracePruneCommand() *cobra.Command {
	var f pruneFlags
	cmd := &cobra.Command{
		Use:   "prune [SESSION...]",
		Short: "Delete sessions by age, by size or by id",
		Long: `Delete sessions by age, by size or by id, and give their space back.
A session that is still being recorded is never deleted.`,
		Example: `  mcpbench trace prune --older-than 30d --dry-run
  mcpbench trace prune --max-size 500MB
  mcpbench trace prune s12`,
		RunE: withStoreOnly(f.run),
	}
	cmd.Flags().Var(&f.olderThan, "older-than", "delete the sessions that ended before this: 12h, 30d, 2w or a date")
	cmd.Flags().StringVar(&f.maxSize, "max-size", "", "delete the oldest sessions until the database fits in `SIZE`, such as 500MB")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would be deleted, and delete nothing")
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func (f *pruneFlags) run(cmd *cobra.Command, store *recorder.Store, args []string) error {
	pruning := recorder.Pruning{Before: f.olderThan.at, DryRun: f.dryRun}
	if f.maxSize != "" {
		size, err := humanize.ParseBytes(f.maxSize)
		// A bare 500 more likely means megabytes than "delete everything".
		if last := f.maxSize[len(f.maxSize)-1]; err != nil || '0' <= last && last <= '9' && size < 100_000 {
			return diag.Errorf("--max-size %q is not a size", f.maxSize).Hintf("give a number and a unit, such as 500MB or 2GiB")
		}
		pruning.MaxBytes = int64(min(max(size, 1), math.MaxInt64))
	} else if f.olderThan.at.IsZero() && len(args) == 0 {
		return diag.Errorf("say what to delete").Hintf("give --older-than 30d, --max-size 500MB or a session")
	}
	named, err := findSessions(store, args)
	if err != nil {
		return err
	}
	all := slices.ContainsFunc(args, func(ref string) bool { return strings.EqualFold(ref, "all") })
	for _, session := range named {
		if !all || !session.Live {
			pruning.Sessions = append(pruning.Sessions, session.ID)
		}
	}
	pruned, err := store.Prune(pruning)
	if errors.Is(err, recorder.ErrNotFound) && !cmd.Flags().Changed("db") {
		err = nil
	}
	if err != nil && len(pruned) == 0 {
		return err
	}
	return errors.Join(view.Pruned(cmd.OutOrStdout(), pruned, f.dryRun, f.json), err)
}
