package lock

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/gateway"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// ListOptions say which servers List starts.
type ListOptions struct {
	// Only, if set, chooses among them. The others keep the tools that they have.
	Only func(setup *Setup, server string) bool
	// Whole, if set, chooses those whose prompts and resources Update begins to hold.
	Whole func(setup *Setup, server string) bool
	// Trusted reports whether the user has named a file, so that its servers need no pin.
	Trusted func(path string) bool
	// Trust, if set, may pin the servers of a configuration that wait for it.
	Trust func(*config.Config) error
	// Workspace, if set, is the folder and the ports that a scenario's setup has prepared.
	Workspace *target.Workspace
}

func (o ListOptions) open(s *config.Server, on clock.Clock) (target.Backend, error) {
	if s.Live() {
		return target.OpenIn(s, o.Workspace)
	}
	return new(target.Loader).Open(s, on)
}

// List gives the servers of a survey the tools that they have now. It calls
// none. A server that cannot be listed says why in Unlisted.
func (l *Lock) List(ctx context.Context, opts ListOptions) error {
	for _, s := range l.Setups {
		if err := l.list(ctx, s, opts); err != nil {
			return err
		}
	}
	for _, s := range l.Setups {
		for _, server := range s.Servers {
			if g := l.gatewayOf(s, server); g != nil {
				server.take(g.catalog())
			}
		}
		s.decide(l)
	}
	return ctx.Err()
}

// Unlisted says of each server that List could not list why that is.
func (l *Lock) Unlisted() (all []*diag.Diagnostic) {
	for _, s := range l.Setups {
		for _, server := range s.Servers {
			pos := server.pos
			pos.Source = ""
			d := pos.Errorf("%s could not be listed: %s", server.Name, server.Unlisted)
			if server.Unlisted != "" && !slices.ContainsFunc(all, func(other *diag.Diagnostic) bool { return *other == *d }) {
				all = append(all, d)
			}
		}
	}
	return all
}

// Update returns the lock of the project as it is now, with its servers listed,
// and how that differs from l. A server that is not listed keeps its tools only
// if it is reached as before.
func (l *Lock) Update(ctx context.Context, opts ListOptions, named ...config.Options) (*Lock, []Change, error) {
	next := l.Survey(named...)
	if err := next.Err(); err != nil {
		return nil, nil, err
	}
	for _, s := range next.Setups {
		for _, server := range s.Servers {
			if was := cmp.Or(l.setup(s), &Setup{}).Server(server.Name); was != nil && !sameReach(was.Reach, server.Reach) {
				server.Catalog = nil
			}
		}
	}
	if err := next.holdOthers(ctx, opts); err != nil {
		return nil, nil, err
	}
	changes := l.Compare(next)
	next.Setups = slices.DeleteFunc(next.Setups, (*Setup).empty)
	return next, changes, nil
}

func (l *Lock) list(ctx context.Context, s *Setup, opts ListOptions) error {
	wanted := slices.DeleteFunc(slices.Clone(s.Servers), func(server *Server) bool {
		return server.Off || len(server.Reach) == 0 || l.gatewayOf(s, server) != nil || opts.Only != nil && !opts.Only(s, server.Name)
	})
	if len(wanted) == 0 {
		return nil
	}
	cfg, err := l.Startable(s, opts)
	if err != nil {
		return err
	}
	starts := map[string]bool{}
	for _, server := range wanted {
		server.Unlisted = obstacle(cfg.Server(server.Name), s.config.Server(server.Name))
		starts[server.Name] = server.Unlisted == ""
	}
	redactor, err := redact.New(cfg.Redact, slices.Concat(os.Environ(), target.Known(cfg)))
	if err != nil {
		return err
	}
	// Each server is listed whether or not another starts.
	lenient := *cfg.Host
	lenient.AllRequired, lenient.SerialStart = false, false
	cfg.Host = &lenient
	for _, server := range cfg.Servers {
		server.Required = false
	}
	_, err = harness.List(ctx, harness.Options{
		Config: cfg, Policy: policy.New(), Backend: opts.open, Start: func(name string) bool { return starts[name] },
		// Some servers have more tools for a client that can answer their questions. Where
		// it is not known which the host can, they are listed with all.
		Capabilities: gateway.Capabilities(), StandsForHost: true,
	}, func(h *harness.Harness) {
		for _, c := range h.Catalogs(ctx) {
			server, cleaner := s.Server(c.Server), l.cleaner(cfg.Server(c.Server), redactor)
			listed := cleaner.catalog(c, server)
			if len(server.Others) > 0 && listed.Incomplete == "" {
				listed.Incomplete = redactor.Text(server.listOthers(ctx, h.Session(ctx, c.Server), cleaner))
			}
			server.take(listed)
		}
	})
	if opts.Workspace != nil {
		opts.Workspace.Stop() // which frees its ports
	}
	return err
}

// Startable loads a setup with the user's and the organisation's layers, which
// hold credentials and may forbid a server.
func (l *Lock) Startable(s *Setup, opts ListOptions) (*config.Config, error) {
	source := l.Options(s)
	source.AsDiscovered = !opts.Trusted(source.File)
	if !s.HostIsChosen() {
		source.Host = "" // to name the host would bring in the user's own servers
	}
	for _, server := range s.Servers {
		if len(server.Reach) == 0 {
			source.Disable = append(source.Disable, server.Name) // nobody need have it
		}
	}
	cfg, err := hosts.Load(source)
	if err == nil && opts.Trust != nil {
		err = opts.Trust(cfg)
	}
	return cfg, err
}

// obstacle says why a server, as this user would start it, cannot show the tools
// of the one that the project declares.
func obstacle(own, declared *config.Server) string {
	switch {
	case own == nil:
		return "your own settings leave it out"
	case !own.Enabled:
		reason, pos := own.Off()
		return pos.String() + " turns it off: " + reason
	case own.Command.V != declared.Command.V || own.URL.V != declared.URL.V ||
		!slices.EqualFunc(own.Args, declared.Args, func(a, b config.Text) bool { return a.V == b.V }):
		return own.Pos.String() + " puts another server in its place"
	case !own.Trusted:
		return "it is not trusted: " + own.Distrust() + "; read its definition, then run mcpbench trust"
	}
	return ""
}

// take makes a listing the server's, if it is whole.
func (s *Server) take(c *trace.Catalog) {
	s.Unlisted = c.Incomplete
	if c.Incomplete == "" {
		sortTools(c)
		s.Catalog = c
	}
}
