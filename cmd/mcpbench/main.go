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
		Short: "A test bench for MCP servers, and for the MCP setups of AI agents",
		Long: `A test bench for MCP servers, and for the MCP setups of AI agents.

A command exits with 0 if all is well, 1 if a check failed, and 2 if it could not run.`,
		Example: `  mcpbench init -- python server.py && mcpbench run   # test your own server
  mcpbench trust && mcpbench init && mcpbench run     # test the servers that your agent uses
  mcpbench wrap && mcpbench ui                        # watch your agent's calls`,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetUsageFunc(printUsage)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if number, ok := errors.AsType[*strconv.NumError](err); ok {
			want := map[string]string{"ParseBool": "true or false", "ParseFloat": "a number"}[number.Func]
			err = errors.New(strings.TrimSuffix(err.Error(), number.Error()) + "expected " + cmp.Or(want, "a whole number"))
		}
		return fmt.Errorf("%w\n  hint: see %s --help", err, cmd.CommandPath())
	})
	root.PersistentFlags().String("db", "", "use the store of recorded sessions in `FILE` (default: .mcpbench/traces.db at the project root)")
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
