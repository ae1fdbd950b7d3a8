package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// helpWidth is the column at which the description of a flag wraps.
const helpWidth = 100

// commandGroups gives the order and the headings of the commands in the help.
var commandGroups = []struct{ title, names string }{
	{"Test a setup", "init run budget report"},
	{"Watch your agent", "wrap ui trace retry unwrap record"},
	{"Try a server", "call fuzz verify"},
	{"Stand in for a server", "replay fake"},
	{"Govern servers", "check trust lock apply serve login logout"},
}

// commonFlags names the flags that a command's help shows first, in their order.
var commonFlags = map[string]string{
	"apply":        "host profile dry-run",
	"budget":       "profile host max locked session suggest",
	"call":         "server url env allow-writes json",
	"check":        "explain profile host offline",
	"fuzz":         "server url env allow-writes cases seed",
	"init":         "url env server",
	"lock":         "check live skip",
	"login":        "url scope no-browser",
	"record":       "name url listen",
	"replay":       "listen fault ignore",
	"report":       "junit html markdown baseline",
	"retry":        "arg history allow-writes server",
	"run":          "verbose filter watch live update sweep profile host junit html",
	"serve":        "profile listen defer",
	"trace calls":  "failed follow server tool since grep summary",
	"trace export": "output scenario server",
	"verify":       "server url ignore skip-writes allow-writes",
	"wrap":         "host dry-run",
}

// A section is a heading of the help, and what is listed under it.
type section[T any] struct {
	title string
	items []T
}

// commandSections returns the subcommands. Those in no group come last.
func commandSections(cmd *cobra.Command) []section[*cobra.Command] {
	rest := slices.DeleteFunc(slices.Clone(cmd.Commands()), func(sub *cobra.Command) bool { return !sub.IsAvailableCommand() })
	if cmd.HasParent() {
		return []section[*cobra.Command]{{"Commands", rest}}
	}
	var sections []section[*cobra.Command]
	for _, group := range commandGroups {
		var named []*cobra.Command
		named, rest = pick(rest, group.names, (*cobra.Command).Name)
		sections = append(sections, section[*cobra.Command]{group.title, named})
	}
	return append(sections, section[*cobra.Command]{"Other commands", rest})
}

// flagSections returns a command's flags, with the common ones first.
func flagSections(cmd *cobra.Command) []section[*pflag.Flag] {
	var all []*pflag.Flag
	for _, set := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		set.VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && flag.Name != "help" {
				all = append(all, flag)
			}
		})
	}
	common, rest := pick(all, commonFlags[strings.TrimPrefix(cmd.CommandPath(), "mcpbench ")], func(flag *pflag.Flag) string { return flag.Name })
	if len(common) == 0 {
		return []section[*pflag.Flag]{{"Flags", rest}}
	}
	return []section[*pflag.Flag]{{"Common flags", common}, {"Other flags", rest}}
}

// pick takes the named items out of all, in the order of the names.
func pick[T any](all []T, names string, nameOf func(T) string) (picked, rest []T) {
	for name := range strings.FieldsSeq(names) {
		if i := slices.IndexFunc(all, func(item T) bool { return nameOf(item) == name }); i >= 0 {
			picked = append(picked, all[i])
			all = slices.Delete(all, i, i+1)
		}
	}
	return picked, all
}

// flagLines describes the flags, wrapped at the width unless it is 0.
func flagLines(width int, flags ...*pflag.Flag) string {
	set := pflag.FlagSet{}
	for _, flag := range flags {
		set.AddFlag(flag)
	}
	return set.FlagUsagesWrapped(width)
}

func usageLine(cmd *cobra.Command) string {
	if cmd.HasAvailableSubCommands() {
		return cmd.CommandPath() + " COMMAND"
	}
	// The flags' place is before the dashes, after which all is the server's command.
	before, command, found := strings.Cut(cmd.UseLine(), " [-- COMMAND...] [flags]")
	if found {
		command = " [flags] [-- COMMAND...]"
	}
	return before + command
}

// printUsage prints the part of the help that follows the description.
func printUsage(cmd *cobra.Command) error {
	parts := []string{"Usage:\n  " + usageLine(cmd) + "\n"}
	add := func(title, lines string) {
		if strings.TrimSpace(lines) != "" {
			parts = append(parts, title+":\n"+lines)
		}
	}
	add("Examples", cmd.Example+"\n")
	for _, s := range commandSections(cmd) {
		var lines strings.Builder
		for _, sub := range s.items {
			fmt.Fprintf(&lines, "  %-*s %s\n", sub.NamePadding(), sub.Name(), sub.Short)
		}
		add(s.title, lines.String())
	}
	for _, s := range flagSections(cmd) {
		add(s.title, flagLines(helpWidth, s.items...))
	}
	if cmd.HasAvailableSubCommands() {
		parts = append(parts, "For more about a command, run: "+usageLine(cmd)+" --help\n")
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), strings.Join(parts, "\n"))
	return err
}
