// Package lock keeps mcpbench.lock: how each server of a project is reached,
// which tools it has, and what each host and profile does with them.
// docs/lock.md describes the file.
//
// A Lock is either read from the file or surveyed from the project as it is
// now. Compare tells how the second differs from the first.
package lock

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Lock describes a project. Everything in it is sorted by name.
type Lock struct {
	// Path is where the file is, or will be. Its folder is the project's root.
	Path   string
	Setups []*Setup
	// Unread pins what the hosts read of the project, and mcpbench does not.
	Unread []config.UnreadPart
	// Untracked holds the paths of the hooks' files of values that a survey left out, as git does not track them yet.
	Untracked []string

	// secretsBelow are those that a survey found in the hosts' files of subfolders.
	secretsBelow []Change
}

// A Setup is one configuration file, with the others that it draws on, under one host.
type Setup struct {
	// File is written with slashes, from the project's root or from ~.
	File    string
	Host    *host.Host
	Servers []*Server
	// Profiles has the default profile, each declared one, and each agent's rules.
	Profiles []*Profile
	// Redact holds the project's own rules of redaction, each as "key: value".
	Redact   []string
	Settings []config.Setting
	// Cuts holds, by unit, the sizes at which the host cuts a result. Zero is no cut.
	Cuts map[string]int

	pos diag.Pos
	// Only a survey has these. A file that cannot be loaded has an error and nothing else.
	config *config.Config
	err    error
	// fileHost names the host whose format the file has.
	fileHost string
}

// A Server is how a server is reached, and what it offers.
type Server struct {
	Name string
	// Reach is empty for a server that the user or the organisation declares.
	Reach                     []config.Value
	Off, Required             bool
	StartTimeout, CallTimeout time.Duration
	// IdleTimeout, if set, ends a call sooner when it shows no progress.
	IdleTimeout time.Duration
	// Catalog is nil if the tools are not known.
	Catalog *trace.Catalog
	Others  Others
	// Unlisted says why a survey could not list them.
	Unlisted string

	pos diag.Pos
}

// A Profile is what one policy does with each tool, and its limits.
type Profile struct {
	Name string
	// Decisions holds one for each tool that a server has, and for the patterns
	// that say what becomes of any other. A pattern may also stand for the server.
	Decisions []Decision
	Limits    policy.Limits

	pos    diag.Pos
	policy *policy.Policy // only in a survey
}

// A Decision is a policy's action for a tool.
type Decision struct {
	Server, Tool, Action string
	// By is the file that holds the deciding rule, if a file does.
	By string
}

// Root returns the project's root.
func (l *Lock) Root() string { return filepath.Dir(l.Path) }

// Title names the setup for a person.
func (s *Setup) Title() string { return s.Host.Title + " (" + s.File + ")" }

// Server returns the server with that name, or nil.
func (s *Setup) Server(name string) *Server {
	return find(s.Servers, func(server *Server) bool { return server.Name == name })
}

// Config returns what a surveyed setup was read from. It must not start a server.
func (s *Setup) Config() *config.Config { return s.config }

func (s *Setup) profile(name string) *Profile {
	return find(s.Profiles, func(p *Profile) bool { return p.Name == name })
}

func (l *Lock) setup(like *Setup) *Setup {
	return find(l.Setups, func(s *Setup) bool { return s.File == like.File && s.Host.Name == like.Host.Name })
}

// SetupAt returns the first setup of the file at a path, or an empty one.
func (l *Lock) SetupAt(path string) *Setup {
	return cmp.Or(find(l.Setups, func(s *Setup) bool { return s.File == l.relative(path) }), &Setup{})
}

// PathOf returns where a setup's file is.
func (l *Lock) PathOf(s *Setup) string { return l.absolute(s.File) }

func (l *Lock) absolute(file string) string {
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return machine.Home(rest)
	}
	return filepath.Join(l.Root(), file)
}

// Options returns those that load a setup.
func (l *Lock) Options(s *Setup) config.Options {
	opts := config.Options{Dir: l.Root(), File: l.PathOf(s)}
	if s.Host != host.Builtin {
		opts.Host = s.Host.Name
	}
	return opts
}

// SetupOf returns the setup whose file a configuration was read from, or nil.
func (l *Lock) SetupOf(cfg *config.Config) *Setup {
	for _, f := range cfg.Files {
		same := func(s *Setup) bool { return l.PathOf(s) == f.Path }
		if s := cmp.Or(find(l.Setups, func(s *Setup) bool { return same(s) && s.Host.Name == cfg.Host.Name }), find(l.Setups, same)); s != nil {
			return s
		}
	}
	return nil
}

// Catalog returns the locked tools of a configured server. It is Incomplete if
// the lock has none, or has those of a server that was reached otherwise.
func (l *Lock) Catalog(cfg *config.Config, server *config.Server) *trace.Catalog {
	locked, name := cmp.Or(l.SetupOf(cfg), &Setup{}).Server(server.Name), filepath.Base(l.Path)
	switch {
	case locked == nil || locked.Catalog == nil:
		return &trace.Catalog{Server: server.Name, Incomplete: name + " has no tools for this server"}
	case !sameReach(locked.Reach, cfg.WrittenWhole(server, locked.Reach)):
		return &trace.Catalog{Server: server.Name, Incomplete: "it is reached differently than " + name + " says"}
	}
	c := *locked.Catalog
	c.Server = server.Name
	return &c
}

// StandIn gives each live server of a configuration a stand-in that is made from the lock, but for those named.
func (l *Lock) StandIn(cfg *config.Config, except ...string) {
	for _, server := range cfg.Servers {
		if server.Live() && server.Scope != config.Scenario && !slices.Contains(except, server.Name) {
			server.Locked, server.Trusted = l.Catalog(cfg, server), true
		}
	}
}

func sameReach(a, b []config.Value) bool {
	return slices.EqualFunc(a, b, func(a, b config.Value) bool { return a.Key == b.Key && a.Text == b.Text })
}

func hostNamed(pos diag.Pos, name string) (*host.Host, error) {
	if h := hosts.Named(name); h != nil {
		return h, nil
	}
	return nil, pos.Errorf("there is no host %q", name).Suggest(name, hosts.Names())
}

func find[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

// Policy returns a surveyed setup's rules under a profile.
func (s *Setup) Policy(profile string) *policy.Policy { return s.profile(profile).policy }

// FirstFile returns the file that is read where none is named, or nothing.
func (l *Lock) FirstFile() string {
	if found := hosts.All.InRepository(l.Root()); len(found) > 0 {
		return found[0].File
	}
	return ""
}

// HostIsChosen reports whether a surveyed setup's host is another than its file's own.
func (s *Setup) HostIsChosen() bool { return s.fileHost != s.Host.Name }
