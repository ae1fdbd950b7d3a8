// Package config resolves a project's MCP servers and policy from mcpbench's
// own files and from those of agent hosts.
//
// It knows no host. Its caller gives it Formats, each of which reads one
// host's files through a Reader, and stages them through a Stager.
package config

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// Default names the profile and the agent that apply when none is chosen.
const Default = "default"

// Options say which configuration to load.
type Options struct {
	// Dir is where the search for files starts, and where a host would be
	// launched. The default is the working directory.
	Dir string
	// File, in any supported format, stands in place of the project's own. It
	// is trusted. A relative path is taken from the working directory.
	File string
	// Host names the host whose files and behaviour apply.
	Host string
	// Profile is the profile that will be chosen. A host may keep a file for each.
	Profile string
	// Fronted says that a real host stands in front, and does its own
	// asking. Unless Host is set, what no rule covers then goes by its class.
	Fronted bool

	// Inline is a scenario's part. Its servers add to the configured ones, or
	// swap how one is reached, and its policy narrows. With Inline servers and
	// neither File nor Host, there are no other servers.
	Inline *Spec
	// Live undoes Inline's swaps to a replay or a fake.
	Live bool

	Flags

	// AsDiscovered treats File as if it had only been discovered, so that its servers need a pin.
	AsDiscovered bool
	// ProjectOnly reads only the files that everyone who has the project shares,
	// and no variable. Its result must not start a server: it lacks the
	// organisation's rules.
	ProjectOnly bool

	// hostOnly reads what a host does, and none of mcpbench's own files.
	hostOnly bool
	// unwrapping passes over a broken file that has no wrapper.
	unwrapping bool
}

// Flags are the run's own layer. Enable and Disable name servers; the rest are patterns.
type Flags struct {
	Enable, Disable, Allow, Deny, Approve []string
}

// Rules returns what Allow and Deny say.
func (f Flags) Rules() (policy.Rules, error) {
	allow, badAllow := policy.FlagPatterns("--allow", f.Allow)
	deny, badDeny := policy.FlagPatterns("--deny", f.Deny)
	return policy.Rules{Allow: allow, Deny: deny.V}, errors.Join(badAllow, badDeny)
}

// A Config is the servers and rules of every layer, resolved.
type Config struct {
	Host *host.Host
	// Dir is the project's folder.
	Dir string
	// Servers are in the order of their files, disabled ones included.
	Servers []*Server
	// Redact holds the rules of every layer.
	Redact redact.Rules
	// Model is the lowest layer's, or nil.
	Model *Model
	// Files are all the files that were read, in order.
	Files []*File

	// source is what the configuration was loaded with.
	source           Options
	formats          Formats
	projectRedact    redact.Rules
	layers           []policy.Layer
	profiles, agents doc.Map[policy.Layer]
	// unknownAgentRules, if set, apply to a chosen agent that has no rules.
	// Without them, to choose one is a mistake.
	unknownAgentRules *policy.Layer
	defaultPrompt     policy.Prompt
	granted           []policy.Pattern
	unattended        bool

	findings []diag.Finding
	warnings []error
	// launchDir is where the host would be started, and namedFile the file that was asked for.
	launchDir, namedFile string
	// namedFileIgnored, if set, says why the real host would pass over that file.
	namedFileIgnored *diag.Diagnostic
	// patterns are the project's own, each of which must reach a server.
	patterns []policy.Pattern
	// sharedPatterns are the user's and the organisation's, and may be meant for another project.
	sharedPatterns []policy.Pattern
}

// Server returns the server with that name, or nil.
func (c *Config) Server(name string) *Server {
	if i := c.index(name); i >= 0 {
		return c.Servers[i]
	}
	return nil
}

func (c *Config) index(name string) int {
	return slices.IndexFunc(c.Servers, func(s *Server) bool { return s.Name == name })
}

// Names lists the servers' names.
func (c *Config) Names() []string {
	names := make([]string, len(c.Servers))
	for i, s := range c.Servers {
		names[i] = s.Name
	}
	return names
}

// Profiles lists the declared profiles or, if there are none, Default.
func (c *Config) Profiles() []string {
	if len(c.profiles) == 0 {
		return []string{Default}
	}
	return ordered.Distinct(c.profiles.Keys())
}

// Policy returns the policy as narrowed by a profile and an agent. An empty
// name means Default, which narrows nothing unless it is declared. The tools
// of a disabled server are denied.
func (c *Config) Policy(profile, agent string) (*policy.Policy, error) {
	var layers []policy.Layer
	for _, s := range c.Servers {
		if !s.Enabled {
			off := policy.Rules{Deny: []policy.Pattern{policy.Exact(s.off.Pos, s.Name, "")}}
			layers = append(layers, policy.Layer{Name: "the server is off (" + s.off.V + ")", Rules: off})
		}
	}
	profile, agent = cmp.Or(profile, Default), cmp.Or(agent, Default)
	ofProfile, ofAgent := layersNamed(c.profiles, profile), layersNamed(c.agents, agent)
	if ofProfile == nil && profile != Default {
		return nil, diag.Errorf("there is no profile %q", profile).Suggest(profile, c.Profiles())
	}
	if ofAgent == nil && agent != Default {
		if c.unknownAgentRules == nil {
			return nil, diag.Errorf("there is no agent %q", agent).Suggest(agent, append(ordered.Distinct(c.agents.Keys()), Default))
		}
		ofAgent = []policy.Layer{*c.unknownAgentRules}
	}
	p := policy.New(slices.Concat(layers, c.layers, ofProfile, ofAgent)...)
	p.Profile, p.Default, p.Granted, p.Unattended = profile, c.defaultPrompt, c.granted, c.unattended
	return p, nil
}

// layersNamed returns every one: a project cannot replace the user's profile.
func layersNamed(m doc.Map[policy.Layer], name string) (layers []policy.Layer) {
	for _, e := range m {
		if strings.EqualFold(e.Key, name) {
			layers = append(layers, e.V)
		}
	}
	return layers
}

// Agents lists the agents that have rules of their own.
func (c *Config) Agents() []string { return ordered.Distinct(c.agents.Keys()) }

// LaunchDir returns where the host would be started.
func (c *Config) LaunchDir() string { return cmp.Or(c.launchDir, c.Dir) }
