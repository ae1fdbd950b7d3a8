package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/recorder"
)

func traceScrubCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "scrub [SESSION...]",
		Short: "Redact stored sessions again, with today's rules",
		Long: `Redact stored sessions again, with today's rules and the secrets in this
environment. The old bytes are left nowhere in the database or its WAL.
Without a session, all are scrubbed.`,
		Example: `  mcpbench trace scrub
  LEAKED_SECRET=hunter2hunter2 mcpbench trace scrub s12`,
		RunE: withStoreOnly(func(cmd *cobra.Command, store *recorder.Store, refs []string) error {
			if len(refs) == 0 {
				refs = []string{"all"}
			}
			redactor, err := newRedactor(cmd, nil)
			if err != nil {
				return err
			}
			sessions, err := findSessions(store, refs)
			if err != nil {
				return err
			}
			changed, err := store.Scrub(sessions, redactor)
			if err != nil {
				return fmt.Errorf("not everything was scrubbed:\n%w", err)
			}
			return view.Scrubbed(cmd.OutOrStdout(), len(sessions), changed, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
