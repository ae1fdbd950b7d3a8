package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shownCommands returns a command and all below it, in the order of the help.
func shownCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, s := range commandSections(cmd) {
		for _, sub := range s.items {
			all = append(all, shownCommands(sub)...)
		}
	}
	return all
}

func TestEveryCommandShowsAnExampleOfItself(t *testing.T) {
	for _, cmd := range shownCommands(rootCommand()) {
		assert.Contains(t, cmd.Example, cmd.CommandPath())
	}
}

func TestTheHelpOrdersOnlyWhatExists(t *testing.T) {
	root := rootCommand()
	for i, group := range commandGroups {
		assert.Len(t, commandSections(root)[i].items, len(strings.Fields(group.names)), group.title)
	}
	for path, names := range commonFlags {
		cmd, _, err := root.Find(strings.Fields(path))
		require.NoError(t, err)
		assert.Len(t, flagSections(cmd)[0].items, len(strings.Fields(names)), path)
	}
}

func TestTheHelpPutsCommonThingsFirst(t *testing.T) {
	for args, want := range map[string]string{
		"--help":       `(?s)Test a setup:\n  init .*\n  run .*Watch your agent:\n  wrap .*Other commands:\n.*  schema .*--version`,
		"run --help":   `(?s)Common flags:\n  -v, --verbose .*--junit .*Other flags:\n.*--agent .*--db `,
		"help call":    `mcpbench call \[TOOL \[NAME=VALUE...\]\] \[flags\] \[-- COMMAND...\]\n`,
		"trace --help": `(?s)Commands:\n  calls .*  show `,
	} {
		var out strings.Builder
		root := rootCommand()
		root.SetOut(&out)
		root.SetArgs(strings.Fields(args))
		require.NoError(t, root.Execute())
		assert.Regexp(t, want, out.String())
	}
}
