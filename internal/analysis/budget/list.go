package budget

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
)

// A Lister lists each distinct server once, for all the setups that need it.
// The zero value is ready.
type Lister struct {
	// Listings are the servers added so far.
	Listings []*Listing

	loader target.Loader
	known  map[string]*Listing
}

// A Listing is one server's tools. Its fields are set once the lister has run.
type Listing struct {
	Catalog *trace.Catalog
	// Trace shows how the tools were listed.
	Trace *trace.Trace

	server  config.Server
	backend target.Backend
	// capabilities are told to the server, and dir is its root. They are nil and empty until a host is given.
	capabilities *string
	dir          string
	// others list the same server for hosts with other capabilities, each after the one before.
	others  []*Listing
	isOther bool
}

// ForHost returns the listing of the same server to a host that is started in dir. A
// live server may have other tools for a host with other capabilities.
func (l *Lister) ForHost(listing *Listing, h *host.Host, dir string) *Listing {
	if listing.Catalog != nil || listing.backend.Conn.Backend != trace.Live {
		return listing
	}
	if listing.capabilities == nil {
		listing.capabilities, listing.dir = &h.Capabilities, dir
	}
	for _, known := range append([]*Listing{listing}, listing.others...) {
		if *known.capabilities == h.Capabilities {
			return known
		}
	}
	other := &Listing{server: listing.server, backend: listing.backend, capabilities: &h.Capabilities, dir: dir, isOther: true}
	listing.others, l.Listings = append(listing.others, other), append(l.Listings, other)
	return other
}

// Add takes a configured server, and starts nothing. It fails for a file that
// cannot be read and for a server that is not trusted.
func (l *Lister) Add(s *config.Server) (*Listing, error) {
	// What a server inherits varies with the host, and does not make it another server.
	launch, unlaunchable := s.Launch()
	launch.Env, launch.Known = nil, nil
	identity, err := json.Marshal([]any{s.Name, s.Replay, s.Fake, s.Locked, s.Transport, launch, unlaunchable != nil})
	if listing := l.known[string(identity)]; listing != nil || err != nil {
		return listing, err
	}
	var listing *Listing
	if s.Replay != "" {
		t, err := LoadFixture(s.Replay, s.Name)
		if err != nil {
			return nil, err
		}
		listing = &Listing{Catalog: CatalogsOf([]*trace.Trace{t})[0], Trace: t}
		l.Listings = append(l.Listings, listing)
	} else {
		b, err := l.loader.Open(s, clock.Real())
		if err != nil {
			return nil, err
		}
		listing = l.AddBackend(b, *s)
	}
	if l.known == nil {
		l.known = map[string]*Listing{}
	}
	l.known[string(identity)] = listing
	return listing, nil
}

// AddBackend takes a server that no configuration holds. If b.Conn gives it no
// name, it gets the one that it reports or, failing that, s.Name.
func (l *Lister) AddBackend(b target.Backend, s config.Server) *Listing {
	s.Enabled, s.Required, s.Transport = true, false, b.Conn.Transport
	s.StartTimeout = cmp.Or(s.StartTimeout, host.Builtin.StartTimeout)
	listing := &Listing{server: s, backend: b}
	l.Listings = append(l.Listings, listing)
	return listing
}

// LoadFixture reads a fixture as a session with the named server or, if name
// is empty, the recorded one. Unlike a replay, that shows every listing at once.
func LoadFixture(path, name string) (*trace.Trace, error) {
	fixture, err := replay.Load(path)
	if err != nil {
		return nil, err
	}
	t := fixture.Trace()
	t.Name = cmp.Or(name, fixture.Name(), "server")
	for _, conn := range t.Conns() {
		conn.Server = t.Name
	}
	return t, nil
}

// Run lists the servers in parallel, and tells done of each as it ends. A
// server that fails gets an incomplete catalog.
func (l *Lister) Run(ctx context.Context, done func(complete bool)) error {
	errs := make([]error, len(l.Listings))
	clock.Each(clock.Real(), len(l.Listings), func(i int) {
		if l.Listings[i].isOther {
			return // two of one server may want the same port or file
		}
		for _, listing := range append([]*Listing{l.Listings[i]}, l.Listings[i].others...) {
			if listing.Catalog == nil {
				errs[i] = errors.Join(errs[i], listing.list(ctx))
			}
			done(errs[i] == nil && listing.Catalog.Incomplete == "")
		}
	})
	return errors.Join(errs...)
}

// list behaves as our own host, but for the capabilities: every
// page is read, and one server's failure leaves the others alone.
func (l *Listing) list(ctx context.Context) (err error) {
	once := *host.Builtin
	once.Restart, once.Capabilities = host.Never, *cmp.Or(l.capabilities, new(""))
	l.Trace, err = harness.List(ctx, harness.Options{
		Config: &config.Config{Host: &once, Dir: l.dir, Servers: []*config.Server{&l.server}}, Policy: policy.New(), StandsForHost: true,
		Backend: func(*config.Server, clock.Clock) (target.Backend, error) { return l.backend, nil },
	}, func(h *harness.Harness) {
		l.Catalog = h.Catalogs(ctx)[0]
		if l.Catalog.Incomplete == "" && l.backend.Conn.Backend == trace.Live {
			// A second listing shows an order that changes, and tools that come late.
			h.Relist()
			if again := h.Catalogs(ctx)[0]; again.Incomplete == "" && size(again) > size(l.Catalog) {
				l.Catalog = again
			}
		}
	})
	if err == nil && l.backend.Conn.Server == "" {
		l.takeReportedName()
	}
	return err
}

// Stderr returns what the server last wrote to its standard error, unredacted.
func (l *Listing) Stderr() string {
	var text []byte
	for i := 0; l.Trace != nil && i < len(l.Trace.Events); i++ {
		if e := &l.Trace.Events[i]; e.Open != nil {
			text = nil
		} else if e.Frame.Kind == wire.Stderr {
			text = append(text, e.Frame.Data...)
		}
	}
	return string(text)
}

func (l *Listing) takeReportedName() {
	name := l.server.Name
	for _, call := range l.Trace.Requests(trace.ClientSide) {
		name = cmp.Or(call.Server, name)
	}
	l.Catalog.Server = name
	for _, c := range l.Trace.Catalogs() {
		c.Server = name
	}
}

// Narrow returns the catalog with the tools that the policy denies, or that the host keeps from its model, hidden too.
func Narrow(c *trace.Catalog, p *policy.Policy, m host.Model) *trace.Catalog {
	narrowed := *c
	narrowed.Tools = slices.Clone(c.Tools)
	for i, t := range c.Tools {
		narrowed.Tools[i].Hidden = t.Hidden || p.Decide(c.Server, t).Action == policy.Deny || m.HidesAppTools && host.AppOnly(t.Get("_meta"))
	}
	return &narrowed
}
