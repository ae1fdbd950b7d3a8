package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/reports"
)

// The exit statuses.
const (
	exitFailed    = 1 // a check failed
	exitCannotRun = 2
)

// exitStatus is an error that ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// printReport prints a report, drawn or as JSON, and gives the exit status.
func printReport[T any](cmd *cobra.Command, report T, passed, asJSON bool, draw func(io.Writer, T) error) error {
	err := context.Cause(cmd.Context()) // after an interrupt the report would mislead
	switch {
	case err != nil:
	case asJSON:
		err = reports.JSON(cmd.OutOrStdout(), report)
	default:
		err = draw(cmd.OutOrStdout(), report)
	}
	if err == nil && !passed {
		return exitStatus(exitFailed)
	}
	return err
}

// exitAs passes on the exit status of a server that was served without an error.
func exitAs(exit wire.Exit, err error) error {
	if err == nil && exit.Code != 0 {
		return exitStatus(exit.Code)
	}
	return err
}
