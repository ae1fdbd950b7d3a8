package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/scenarios"
)

func schemaCommand() *cobra.Command {
	kinds := scenarios.SchemaKinds()
	return &cobra.Command{
		Use:   "schema " + strings.Join(kinds, "|"),
		Short: "Print the JSON Schema of a kind of YAML file, for editors",
		Example: `  mcpbench schema scenario > scenario.schema.json

  Then begin a scenario with:
  # yaml-language-server: $schema=scenario.schema.json`,
		ValidArgs: kinds,
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := scenarios.Schema(args[0])
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
}
