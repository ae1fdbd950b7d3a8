package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/backend"
	"github.com/mcpbench/mcpbench/internal/budget"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/transport"
	"github.com/mcpbench/mcpbench/reports"
)

// A budgetSource is the flags that say what budget counts.
type budgetSource struct {
	files, hosts, profiles, agents []string
	sessions, urls, headers        []string
	name                           string
	run                            config.Flags

	lister budget.Lister
	// redactor learns what each server is started with, for the reason why one failed.
	redactor *redact.Redactor
}

func (s *budgetSource) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&s.files, "config", nil, "configuration `FILE` in place of the project's own; repeat to compare")
	flags.StringSliceVar(&s.hosts, "host", nil, "count as the host `NAME` does; repeat to compare: "+strings.Join(host.Names(), ", "))
	flags.StringSliceVar(&s.profiles, "profile", nil, "count only the profile `NAME`; repeat to compare (default: all)")
	flags.StringSliceVar(&s.agents, "agent", nil, "count for the agent `NAME`; repeat to compare")
	flags.StringSliceVar(&s.run.Enable, "enable", nil, "count as if the `SERVER` were enabled")
	flags.StringSliceVar(&s.run.Disable, "disable", nil, "count as if the `SERVER` were disabled")
	flags.StringSliceVar(&s.run.Allow, "allow", nil, "count only the tools that match a `PATTERN`, such as mcp.docs.*")
	flags.StringSliceVar(&s.run.Deny, "deny", nil, "leave out the tools that match the `PATTERN`")
	flags.StringArrayVar(&s.urls, "url", nil, "count the server at `URL`")
	flags.StringArrayVar(&s.headers, "header", nil, "send the `HEADER` to a URL, as in 'Authorization: Bearer ...'")
	flags.StringVar(&s.name, "name", "", "give the server the `NAME` that it has in your configuration (default: the name it reports)")
	flags.StringSliceVar(&s.sessions, "session", nil, "add the real use in a stored `SESSION` or a fixture")
}

// A plannedSetup waits for its servers to be listed.
type plannedSetup struct {
	budget.Setup
	policy   *policy.Policy
	listings []*budget.Listing
}

// load lists the servers, returns the setups, and fills in the traces of opts.
func (s *budgetSource) load(cmd *cobra.Command, args []string, needsUse bool, opts *budget.Options) ([]budget.Setup, error) {
	var err error
	if s.redactor, err = newRedactor(cmd, nil); err != nil {
		return nil, err
	}
	named, err := s.addServers(cmd, args)
	if err != nil {
		return nil, err
	}
	refs := slices.Concat(named, s.sessions)
	if needsUse && len(refs) == 0 {
		refs = []string{"all"}
	}
	if opts.Sessions, err = s.loadUse(cmd, refs); err != nil {
		return nil, err
	}
	plans, err := s.plan(cmd, len(named) > 0, opts.Sessions)
	if err != nil {
		return nil, err
	}
	progress := reports.StartProgress(cmd.ErrOrStderr(), len(s.lister.Listings), "servers listed")
	err = s.lister.Run(cmd.Context(), progress.Add)
	progress.Close()
	if err != nil {
		return nil, err
	}
	for _, l := range s.lister.Listings {
		opts.Listings = append(opts.Listings, l.Trace)
	}
	setups := make([]budget.Setup, len(plans))
	for i, plan := range plans {
		for _, l := range plan.listings {
			if slices.ContainsFunc(plan.Catalogs, func(c *trace.Catalog) bool { return c.Server == l.Catalog.Server }) {
				return nil, diag.Pos{}.Errorf("two of the servers are named %q", l.Catalog.Server).Hintf("count them one at a time, or name them in a mcpbench.yaml")
			}
			c := budget.Narrow(l.Catalog, plan.policy)
			c.Incomplete = s.redactor.Text(c.Incomplete)
			plan.Catalogs = append(plan.Catalogs, c)
		}
		setups[i] = plan.Setup
	}
	return setups, nil
}

// addServers gives the lister the command, URLs and fakes among the arguments,
// and returns the rest: sessions and fixtures.
func (s *budgetSource) addServers(cmd *cobra.Command, args []string) (recordings []string, err error) {
	if dash := cmd.ArgsLenAtDash(); dash == len(args) {
		return nil, errors.New("no command follows --")
	} else if dash >= 0 {
		argv := args[dash:]
		args = args[:dash]
		s.lister.AddBackend(backend.Backend{
			Conn: trace.Conn{Server: s.name, Backend: trace.Live, Transport: "stdio"},
			Dial: transport.Process{Argv: argv, Env: os.Environ()}.Dial,
		}, config.Server{Name: cmp.Or(s.name, filepath.Base(argv[0]))})
		s.redactor.Argv(argv)
	}
	for _, arg := range args {
		switch ext := strings.ToLower(filepath.Ext(arg)); {
		case strings.Contains(arg, "://"):
			s.urls = append(s.urls, arg)
		case ext == ".json" || ext == ".toml" || filepath.Base(arg) == "mcpbench.yaml":
			s.files = append(s.files, arg)
		case ext == ".yaml" || ext == ".yml":
			name := cmp.Or(s.name, strings.TrimSuffix(filepath.Base(arg), filepath.Ext(arg)))
			if _, err := s.lister.Add(&config.Server{Name: name, Fake: arg, Transport: "stdio", Trusted: true}); err != nil {
				return nil, err
			}
		default:
			recordings = append(recordings, arg)
		}
	}
	for _, url := range s.urls {
		remote, err := remoteOf(url, s.headers)
		if err != nil {
			return nil, err
		}
		s.redactor.URL(url)
		s.redactor.Header(remote.Header)
		s.lister.AddBackend(backend.Backend{
			Conn: trace.Conn{Server: s.name, Backend: trace.Live, Transport: "http"}, Dial: remote.Dial,
		}, config.Server{Name: cmp.Or(s.name, "server")})
	}
	return recordings, nil
}

// loadUse loads the stored sessions and the fixtures that refs name.
func (s *budgetSource) loadUse(cmd *cobra.Command, refs []string) ([]*trace.Trace, error) {
	var traces []*trace.Trace
	var stored []string
	for _, ref := range unique(refs) {
		if filepath.Ext(ref) == "" && filepath.Base(ref) == ref {
			stored = append(stored, ref)
			continue
		}
		t, err := budget.LoadFixture(ref, s.name)
		if err != nil {
			return nil, err
		}
		traces = append(traces, t)
	}
	if len(stored) == 0 {
		return traces, nil
	}
	sessions, err := loadSessions(cmd, stored)
	slices.SortFunc(sessions, func(a, b *trace.Trace) int { return cmp.Compare(a.ID, b.ID) })
	return append(traces, slices.CompactFunc(sessions, func(a, b *trace.Trace) bool { return a.ID == b.ID })...), err
}

// plan chooses between a configuration and what the arguments name. Sessions
// supply the tools only where no configuration is asked for.
func (s *budgetSource) plan(cmd *cobra.Command, namesSessions bool, sessions []*trace.Trace) ([]plannedSetup, error) {
	asksConfig := len(s.files)+len(s.profiles)+len(s.agents)+len(s.run.Enable)+len(s.run.Disable) > 0
	switch direct := len(s.lister.Listings) > 0; {
	case direct && asksConfig:
		return nil, errors.New("--config, --profile, --agent, --enable and --disable apply to a configuration, not to a command, a URL or a fake")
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
	var rules policy.Rules
	var errs []error
	for texts, patterns := range map[*[]string]*[]policy.Pattern{&s.run.Allow: &rules.Allow.V, &s.run.Deny: &rules.Deny} {
		for _, text := range *texts {
			p, err := policy.ParsePattern(text)
			*patterns, errs = append(*patterns, p), append(errs, err)
		}
	}
	if len(s.run.Allow) > 0 {
		rules.Allow.Pos.File = "--allow"
	}
	var plans []plannedSetup
	for _, name := range orBlank(s.hosts) {
		h := host.Named(cmp.Or(name, host.Builtin.Name))
		if h == nil {
			errs = append(errs, diag.Pos{}.Errorf("there is no host %q", name).Suggest(name, host.Names()))
		}
		setup := budget.Setup{Key: budget.Key{Profile: config.Default}, Host: h}
		plans = append(plans, plannedSetup{setup, policy.New(policy.Layer{Rules: rules}), listings})
	}
	return plans, errors.Join(errs...)
}

func (s *budgetSource) planConfigured(cmd *cobra.Command) ([]plannedSetup, error) {
	var plans []plannedSetup
	files := orBlank(s.files)
	for _, file := range files {
		for _, hostName := range orBlank(s.hosts) {
			// A profile is loaded by itself, as Codex keeps a file for each.
			for _, profile := range orBlank(s.profiles) {
				flags := configFlags{file: file, host: hostName, profile: profile, run: s.run}
				cfg, err := flags.load(cmd)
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

// planOne plans for each agent under key's profile, or under all if it has none.
func (s *budgetSource) planOne(cfg *config.Config, key budget.Key) ([]plannedSetup, error) {
	if len(cfg.Servers) == 0 {
		return nil, errors.New("the configuration has no servers, so there is nothing to count")
	}
	s.redactor = s.redactor.With(backend.Known(cfg)...)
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
			if key.Agent = agent; agent == config.Default {
				key.Agent = ""
			}
			plan := plannedSetup{Setup: budget.Setup{Key: key, Host: cfg.Host}, policy: p}
			for _, server := range cfg.Servers {
				if !p.Needs(server.Name) {
					plan.Withheld = append(plan.Withheld, server.Name)
					continue
				}
				listing, err := s.lister.Add(server)
				if err != nil {
					return nil, err
				}
				plan.listings = append(plan.listings, listing)
			}
			plans = append(plans, plan)
		}
	}
	return plans, nil
}

// orBlank returns the distinct values of a flag or, if it has none, one empty value.
func orBlank(values []string) []string {
	if len(values) == 0 {
		return []string{""}
	}
	return unique(values)
}

func unique(values []string) (distinct []string) {
	for _, v := range values {
		if !slices.Contains(distinct, v) {
			distinct = append(distinct, v)
		}
	}
	return distinct
}
