package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
)

func fakeCommand() *cobra.Command {
	var listen string
	var faults faultFlags
	cmd := &cobra.Command{
		Use:   "fake FILE",
		Short: "Run a made-up server that a YAML file declares",
		Example: `  mcpbench fake fakes/mail.yaml
  mcpbench fake fakes/mail.yaml --listen :8080
  mcpbench fake fakes/mail.yaml --fault '{tool: send, call: 2, do: crash}'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			spec, err := fakes.Load(args[0])
			if err := errors.Join(err, faults.parse(listen)); err != nil {
				return err
			}
			c := clock.Real()
			return exitAs(serveMCP(cmd, listen, faults.wrap(spec.Server(c).Dial, c)))
		},
	}
	listenFlag(cmd, &listen)
	faults.add(cmd)
	return cmd
}
