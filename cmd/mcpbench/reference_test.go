package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

var writeReference = flag.Bool("write-reference", false, "write docs/commands.md and docs/keys.md")

func TestTheReferenceIsCurrent(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "") // it changes a default
	for name, text := range map[string]string{"docs/commands.md": commandsPage(), "docs/keys.md": keysPage(t)} {
		text = "<!-- Written from the code by `make docs`. Edit the code, not this page. -->\n" + text
		if *writeReference {
			require.NoError(t, os.WriteFile("../../"+name, []byte(text), 0o600))
		}
		stored := strings.ReplaceAll(string(must(os.ReadFile("../../"+name))), "\r\n", "\n")
		require.Equal(t, strings.Split(text, "\n"), strings.Split(stored, "\n"), "%s is stale: run make docs", name)
	}
}

func commandsPage() string {
	var page strings.Builder
	root := rootCommand()
	page.WriteString("# Commands\n\nThis page lists every command and flag, as `mcpbench COMMAND --help` does. The [glossary](glossary.md) explains\n" +
		"the words. A command exits with 0 if all is well, 1 if a check failed, and 2 if it could not run.\n")
	for _, s := range commandSections(root) {
		fmt.Fprintf(&page, "\n| %s | |\n|---|---|\n", s.title)
		for _, cmd := range s.items {
			fmt.Fprintf(&page, "| %s | %s |\n", link("`"+cmd.Name()+"`", cmd.Name()), markdown(cmd.Short))
		}
	}
	page.WriteString("\nEvery command takes `--help` and the flags below. `mcpbench --version` prints the version, and\n" +
		"`mcpbench completion --help` says how to set up your shell's completion.\n")
	writeFlags(&page, root)
	for _, cmd := range shownCommands(root)[1:] {
		heading := strings.Repeat("#", len(strings.Fields(cmd.CommandPath()))) + strings.TrimPrefix(cmd.CommandPath(), root.Name())
		fmt.Fprintf(&page, "\n%s\n\n`%s`\n\n%s\n\n```sh\n%s\n```\n", heading, usageLine(cmd), markdown(cmp.Or(cmd.Long, cmd.Short+".")),
			regexp.MustCompile(`(?m)^  `).ReplaceAllString(cmd.Example, ""))
		writeFlags(&page, cmd)
	}
	return page.String()
}

func writeFlags(page *strings.Builder, cmd *cobra.Command) {
	for _, s := range flagSections(cmd) {
		rows := ""
		for _, f := range s.items {
			if cmd.InheritedFlags().Lookup(f.Name) == nil {
				rows += flagRow(f)
			}
		}
		if rows != "" {
			fmt.Fprintf(page, "\n| %s | |\n|---|---|\n%s", s.title, rows)
		}
	}
}

func flagRow(f *pflag.Flag) string {
	name, meaning, _ := strings.Cut(strings.TrimSpace(flagLines(0, f)), "   ")
	return fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(name, "|", `\|`), markdown(meaning))
}

// markdown keeps plain text from being read as markup.
var markdown = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "__", `\_\_`, "$", `\$`).Replace

// link leads to a heading of the same page.
func link(text, heading string) string { return "[" + text + "](#" + anchor(heading) + ")" }
