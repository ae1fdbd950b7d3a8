package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A plannedSetup waits for its servers to be listed.
type plannedSetup struct {
	budget.Setup
	listings []*budget.Listing
}

// plan chooses between a configuration and what the arguments name. Sessions
// supply the tools only where no configuration is asked for.
func (s *budgetSource) plan(cmd *cobra.Command, namesSessions bool, sessions []*trace.Trace) ([]plannedSetup, error) {
	asksConfig := len(s.files)+len(s.profiles)+len(s.agents)+len(s.run.Enable)+len(s.run.Disable) > 0 || s.locked
	switch direct := len(s.lister.Listings) > 0; {
	case direct && asksConfig:
		return nil, errors.New("--config, --profile, --agent, --enable, --disable and --locked apply to a configuration, not to a command, a URL or a fake")
	case direct && !namesSessions:
		return s.planDirect(nil)
	case namesSessions && !asksConfig:
		return s.planDirect(sessions)
	}
	plans, err := s.planConfigured(cmd)
	if errors.Is(err, config.ErrNotFound) && len(sessions) > 0 && !asksConfig {
		return s.planDirect(sessions)
	}
	return plans, err
}

func (s *budgetSource) planDirect(sessions []*trace.Trace) ([]plannedSetup, error) {
	listings := slices.Clone(s.lister.Listings)
	for _, c := range budget.CatalogsOf(sessions) {
		listings = append(listings, &budget.Listing{Catalog: c})
	}
	if len(listings) == 0 {
		return nil, errors.New("the sessions hold no server")
	}
	rules, err := s.run.Rules()
	s.direct = rules
	dir, noDir := os.Getwd()
	errs := []error{err, noDir}
	var plans []plannedSetup
	for _, name := range orBlank(s.hosts) {
		h := hosts.Named(cmp.Or(name, host.Builtin.Name))
		if h == nil {
			errs = append(errs, diag.Errorf("there is no host %q", name).Suggest(name, hosts.Names()))
			continue
		}
		setup := budget.Setup{Key: budget.Key{Profile: config.Default}, Host: h, Policy: policy.New(policy.Layer{Rules: s.direct})}
		plan := plannedSetup{Setup: setup}
		for _, listing := range listings {
			plan.listings = append(plan.listings, s.lister.ForHost(listing, h, dir))
		}
		plans = append(plans, plan)
	}
	return plans, errors.Join(errs...)
}

func (s *budgetSource) planConfigured(cmd *cobra.Command) ([]plannedSetup, error) {
	var plans []plannedSetup
	files := orBlank(s.files)
	for _, file := range files {
		for _, hostName := range orBlank(s.hosts) {
			// A profile is loaded by itself, as a host may keep a file for each.
			for _, profile := range orBlank(s.profiles) {
				flags := configFlags{file: file, host: hostName, profile: profile, run: s.run}
				cfg, err := s.loadConfig(cmd, flags)
				if err != nil {
					return nil, err
				}
				key := budget.Key{Profile: profile}
				if len(files) > 1 {
					key.Config = filepath.ToSlash(filepath.Clean(file))
				}
				more, err := s.planOne(cfg, key)
				if err != nil {
					return nil, err
				}
				plans = append(plans, more...)
			}
		}
	}
	return plans, nil
}

// loadConfig gives the servers stand-ins from the lock, if that was asked for.
func (s *budgetSource) loadConfig(cmd *cobra.Command, flags configFlags) (*config.Config, error) {
	if !s.locked {
		return flags.load(cmd)
	}
	opts := flags.options()
	opts.ProjectOnly = true
	cfg, err := hosts.Load(opts)
	if err != nil {
		return nil, err
	}
	l, err := lock.Load(filepath.Join(project.RootOr(cfg.Dir), project.LockName))
	if err == nil {
		l.StandIn(cfg)
	}
	return cfg, err
}

// planOne plans for each agent under key's profile, or under all if it has none.
func (s *budgetSource) planOne(cfg *config.Config, key budget.Key) ([]plannedSetup, error) {
	// A skipped server goes on, to fail with its own reason.
	if len(s.run.Disable) == 0 && !slices.ContainsFunc(cfg.Servers, func(s *config.Server) bool { return s.Enabled || s.Skipped }) {
		return nil, diag.Errorf("the configuration has no servers that are enabled, so there is nothing to count").Hintf("see mcpbench check")
	}
	s.redactor = s.redactor.With(target.Known(cfg)...)
	profiles := []string{key.Profile}
	if key.Profile == "" {
		profiles = cfg.Profiles()
	}
	var plans []plannedSetup
	for _, key.Profile = range profiles {
		for _, agent := range orBlank(s.agents) {
			p, err := cfg.Policy(key.Profile, agent)
			if err != nil {
				return nil, err
			}
			key.Agent = agent
			if agent == config.Default {
				key.Agent = ""
			}
			plan := plannedSetup{Setup: budget.Setup{Key: key, Host: cfg.Host, Policy: p, Dir: cfg.Dir}}
			if cfg.Host != host.Builtin {
				plan.Enforcement, _ = cfg.Enforcement(key.Profile, agent) // the policy was made above
			}
			if err := s.addNeeded(&plan, cfg); err != nil {
				return nil, err
			}
			plans = append(plans, plan)
		}
	}
	return plans, nil
}

func (s *budgetSource) addNeeded(plan *plannedSetup, cfg *config.Config) error {
	for _, server := range cfg.Servers {
		switch {
		case server.Skipped:
			why, _ := server.Off()
			plan.listings = append(plan.listings, &budget.Listing{Catalog: &trace.Catalog{Server: server.Name, Incomplete: why}})
		case plan.Policy.Needs(server.Name):
			listing, err := s.lister.Add(server)
			if err != nil {
				return err
			}
			plan.listings = append(plan.listings, s.lister.ForHost(listing, cfg.Host, cfg.LaunchDir()))
		default:
			plan.Withheld = append(plan.Withheld, server.Name)
		}
		if server.AlwaysLoad {
			plan.AlwaysLoaded = append(plan.AlwaysLoaded, server.Name)
		}
	}
	return nil
}

// orBlank returns the distinct values of a flag or, if it has none, one empty value.
func orBlank(values []string) []string {
	if len(values) == 0 {
		return []string{""}
	}
	return ordered.Distinct(values)
}
