// Command mcpbench is a test bench for the MCP setups of AI agents.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/oauth"
	"github.com/mcpbench/mcpbench/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	oauth.AwaitRefreshes()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		printError(err)
		os.Exit(exitCannotRun)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mcpbench",
		Short: "Record, replay and score the MCP setups of AI agents",
		Long: `Record, replay and score the MCP setups of AI agents.

Exit status: 0 all held, 1 a check failed, 2 could not run.`,
		Example:       "  mcpbench init && mcpbench run",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if number, ok := errors.AsType[*strconv.NumError](err); ok {
			want := map[string]string{"ParseBool": "true or false", "ParseFloat": "a number"}[number.Func]
			err = errors.New(strings.TrimSuffix(err.Error(), number.Error()) + "expected " + cmp.Or(want, "a whole number"))
		}
		return fmt.Errorf("%w\n  hint: see %s --help", err, cmd.CommandPath())
	})
	root.PersistentFlags().String("db", "", "trace database `FILE` (default: .mcpbench/traces.db at the project root)")
	root.AddCommand(
		wrapCommand(),
		unwrapCommand(),
		recordCommand(),
		serveCommand(),
		budgetCommand(),
		replayCommand(),
		initCommand(),
		schemaCommand(),
		runCommand(),
		fakeCommand(),
		bridgeCommand(),
		traceCommand(),
		uiCommand(),
		callCommand(),
		fuzzCommand(),
		retryCommand(),
		verifyCommand(),
		checkCommand(),
		lockCommand(),
		applyCommand(),
		trustCommand(),
		loginCommand(),
		logoutCommand(),
		reportCommand(),
	)
	return root
}
