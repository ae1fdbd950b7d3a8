package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A budgetSource is the flags that say what budget counts.
type budgetSource struct {
	files, hosts, profiles, agents []string
	sessions, urls, headers        []string
	name                           string
	locked                         bool
	run                            config.Flags

	lister budget.Lister
	// direct holds --allow and --deny where there is no configuration to check them.
	direct policy.Rules
	// redactor learns what each server is started with, for the reason why one failed.
	redactor *redact.Redactor
}

func (s *budgetSource) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&s.files, "config", nil, "configuration `FILE` in place of the project's own; repeat to compare")
	flags.StringSliceVar(&s.hosts, "host", nil, "count as the host `NAME` does; repeat to compare: "+strings.Join(hosts.Names(), ", "))
	flags.StringSliceVar(&s.profiles, "profile", nil, "count only the profile `NAME`; repeat to compare (default: all)")
	flags.StringSliceVar(&s.agents, "agent", nil, "count for the agent `NAME`; repeat to compare")
	layerFlags(cmd, &s.run)
	flags.StringArrayVar(&s.urls, "url", nil, "count the server at `URL`")
	headerFlag(cmd, &s.headers)
	nameFlag(cmd, &s.name)
	flags.BoolVar(&s.locked, "locked", false, "count the tools in mcpbench.lock, and start no server")
	flags.StringSliceVar(&s.sessions, "session", nil, "add the real use in a stored `SESSION` or a fixture")
}

// load lists the servers, returns the setups, and fills in the traces of opts.
func (s *budgetSource) load(cmd *cobra.Command, args []string, needsUse bool, opts *budget.Options) ([]budget.Setup, error) {
	var err error
	s.redactor, err = newRedactor(cmd, nil)
	if err != nil {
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
	opts.Sessions, err = s.loadUse(cmd, refs)
	if err != nil {
		return nil, err
	}
	plans, err := s.plan(cmd, len(named) > 0, opts.Sessions)
	if err != nil {
		return nil, err
	}
	progress := term.StartProgress(cmd.ErrOrStderr(), len(s.lister.Listings), "servers listed")
	err = s.lister.Run(cmd.Context(), progress.Add)
	progress.Close()
	if cmd.Context().Err() != nil {
		return nil, errors.New("interrupted before every server was listed")
	}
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
				return nil, diag.Errorf("two of the servers are named %q", l.Catalog.Server).Hintf("count them one at a time, or name them in a mcpbench.yaml")
			}
			c := budget.Narrow(l.Catalog, plan.Policy, plan.Host.Model)
			if c.Incomplete != "" {
				c.Incomplete = s.redactor.Text(c.Incomplete) + words.StderrTail(s.redactor.Text(l.Stderr()))
			}
			plan.Catalogs = append(plan.Catalogs, c)
		}
		setups[i] = plan.Setup
	}
	return setups, s.checkPatterns(setups[0].Catalogs)
}

// checkPatterns keeps a mistyped --allow from giving a count of zero.
func (s *budgetSource) checkPatterns(catalogs []*trace.Catalog) error {
	var names []string
	for _, c := range catalogs {
		names = append(names, c.Server)
	}
	for _, p := range s.direct.Patterns() {
		if !slices.ContainsFunc(names, p.Reaches) {
			return p.Pos.Errorf("the pattern %q matches no server", p).Suggest(p.Server(), names)
		}
	}
	return nil
}

// addServers gives the lister the command, URLs and fakes among the arguments,
// and returns the rest: sessions and fixtures.
func (s *budgetSource) addServers(cmd *cobra.Command, args []string) (recordings []string, err error) {
	dash := cmd.ArgsLenAtDash()
	if dash == len(args) {
		return nil, errors.New("no command follows --")
	}
	if dash >= 0 {
		argv := args[dash:]
		args = args[:dash]
		b, err := openCommand(s.name, argv)
		if err != nil {
			return nil, err
		}
		s.lister.AddBackend(b, config.Server{Name: cmp.Or(s.name, filepath.Base(argv[0]))})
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
				return nil, fmt.Errorf("%w\n  hint: %s was read as a fake; a configuration goes after --config", err, arg)
			}
		case ext == "" && !isSessionRef(arg):
			return nil, diag.Errorf("%q is not a URL, a fixture, a fake or a session", arg).Hintf("a command goes after --")
		default:
			recordings = append(recordings, arg)
		}
	}
	return recordings, s.addURLs()
}

func (s *budgetSource) addURLs() error {
	if len(s.headers) > 0 && len(s.urls) != 1 {
		return errors.New("--header needs exactly one URL") // a token goes to one server only
	}
	header, err := parseHeaders(s.headers)
	if err != nil {
		return err
	}
	for _, url := range s.urls {
		b, err := openURL(s.name, url, header)
		if err != nil {
			return err
		}
		s.redactor.URL(url)
		s.redactor.Header(header)
		s.lister.AddBackend(b, config.Server{Name: cmp.Or(s.name, "server")})
	}
	return nil
}

// loadUse loads the stored sessions and the fixtures that refs name.
func (s *budgetSource) loadUse(cmd *cobra.Command, refs []string) ([]*trace.Trace, error) {
	var traces []*trace.Trace
	var stored []string
	for _, ref := range ordered.Distinct(refs) {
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
	if slices.Contains(stored, "all") {
		// No agent chose the calls of a simulated session, so it is use only if it is asked for by name.
		sessions = slices.DeleteFunc(sessions, func(t *trace.Trace) bool { return t.Simulated })
	}
	return append(traces, sessions...), err
}
