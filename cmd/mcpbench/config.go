package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/hosts"
)

// configFlags are the flags of every command that takes a configuration.
type configFlags struct {
	file, host, profile, agent string
	run                        config.Flags
	fronted, discovered        bool
}

// add declares all the flags.
func (f *configFlags) add(cmd *cobra.Command) {
	f.addSource(cmd)
	f.addNarrowing(cmd)
	cmd.Flags().StringSliceVar(&f.run.Approve, "approve", nil, "say yes ahead to calls of the tools that match the `PATTERN`")
}

// addNarrowing declares the flags that narrow the policy.
func (f *configFlags) addNarrowing(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.profile, "profile", "", "offer only the tools that the profile `NAME` allows")
	flags.StringVar(&f.agent, "agent", "", "also apply the rules for the agent `NAME`")
	layerFlags(cmd, &f.run)
}

// layerFlags adds the flags that choose servers and tools for one run.
func layerFlags(cmd *cobra.Command, run *config.Flags) {
	flags := cmd.Flags()
	flags.StringSliceVar(&run.Enable, "enable", nil, "enable the `SERVER` for this run")
	flags.StringSliceVar(&run.Disable, "disable", nil, "disable the `SERVER` for this run")
	flags.StringSliceVar(&run.Allow, "allow", nil, "offer only the tools that match a `PATTERN`, such as mcp.docs.*")
	flags.StringSliceVar(&run.Deny, "deny", nil, "hide the tools that match the `PATTERN`")
}

// addSource declares only the flags that choose the files.
func (f *configFlags) addSource(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "config", "", "read this `FILE`, mcpbench's or a host's, in place of the project's own configuration")
	cmd.Flags().StringVar(&f.host, "host", "", "use the files and rules of the host `NAME`: "+strings.Join(hosts.Names(), ", "))
}

func (f *configFlags) options() config.Options {
	return config.Options{File: f.file, Host: f.host, Profile: f.profile, Flags: f.run, Fronted: f.fronted, AsDiscovered: f.discovered}
}

// load resolves the configuration and prints its warnings. At a terminal it
// offers to pin the servers that are not trusted.
func (f *configFlags) load(cmd *cobra.Command) (*config.Config, error) {
	cfg, err := hosts.Load(f.options())
	if err != nil {
		return nil, err
	}
	for _, warning := range cfg.Warnings() {
		warn(warning)
	}
	return cfg, offerTrust(cmd, cfg)
}
