package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/snapshot"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
)

// An Export is a stored session, or a part of one, that is to become a scenario.
type Export struct {
	// Trace is redacted, and Calls are those of its calls that become steps.
	Trace *trace.Trace
	Calls []*trace.Call
	// Context counts the first calls that only prepare for the others, and so are
	// expected to end as they did. All others are expected to work.
	Context int
	// OneCall says that the scenario is about the last call. Unless History is set,
	// Write keeps only those of the others that it depends on.
	OneCall, History bool
	// Live holds, by server, a connection that the user recorded themselves.
	Live map[string]trace.Conn
	// Config is the project's, if it has one, and Named how it was chosen.
	Config *config.Config
	Named  config.Options
	Ignore []string

	own      map[string]bool
	catalogs map[string]*trace.Catalog
}

// Write writes the scenario to path, and beside it a fixture for each server.
// The scenario names the project's configuration if that has all the servers,
// and otherwise one of its own with the recorded commands. It replays other
// people's servers. The project's own it runs, and holds to snapshots.
func (e *Export) Write(path string) ([]File, error) {
	if exists(path) {
		return nil, diag.Pos{File: path}.Errorf("the scenario already exists").
			Hintf("choose another name with -o, or refresh its fixtures with run --update")
	}
	if _, err := canon.ParseIgnore(e.Ignore); err != nil {
		return nil, err
	}
	names, configured := e.names()
	e.findOwn(names, configured)
	if e.OneCall && !e.History {
		e.keepNeeded()
	}
	// Calls that have their answers need no more of a session, which may still be going on.
	if e.OneCall && !slices.ContainsFunc(e.Calls, func(c *trace.Call) bool { return c.Result+c.Error == "" && c.Outcome != trace.Timeout }) {
		e.Trace.Incomplete = ""
	}
	dir, base := filepath.Dir(path), strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), ".scenario")
	if i := slices.IndexFunc(e.Calls, (*trace.Call).Withheld); i >= 0 {
		return nil, diag.Errorf("the result of %s was not stored, so it cannot be replayed", e.Calls[i].Name()).
			Hintf("store the session with --capture full")
	}
	snapshots, err := e.snapshots(dir)
	if err != nil {
		return nil, err
	}
	live := slices.ContainsFunc(e.servers(), e.RunsLive)
	if live && exists(snapshot.PathFor(path)) {
		return nil, diag.Pos{File: snapshot.PathFor(path)}.Errorf("the file already exists").Hintf("choose another name with -o, or remove it")
	}
	fixtures, swaps, err := e.fixtures(dir, base, names, configured)
	if err != nil {
		return nil, err
	}

	var files []File
	scenario, imitated := mapping("name", e.title(names)), host.Builtin
	if configured {
		var only []string
		var used []*config.Server
		for _, server := range e.servers() {
			only, used = append(only, policy.Literal("mcp."+names[server])), append(used, e.Config.Server(names[server]))
		}
		file, hostName := configKeys(dir, e.Config, e.Named, used)
		scenario = scenario.With("config", node(file)).With("host", node(hostName)).With("policy", mapping("allow", only))
		imitated = e.Config.Host
	} else if own := e.ownConfig(dir, names); own != nil {
		file, err := create(freePath(dir, base+".config", ".yaml"), "# The servers as they were recorded.\n"+own.YAML())
		if err != nil {
			return nil, err
		}
		files, scenario = append(files, file), scenario.With("config", node(filepath.Base(file.Path)))
	}
	for _, f := range fixtures {
		if _, err := f.fixture.Save(f.Path); err != nil {
			return nil, err
		}
		files = append(files, f.File)
	}
	if snapshots != "" {
		file, err := create(snapshot.PathFor(path), snapshots)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	scenario = scenario.With("servers", swaps).With("steps", e.steps(names, configured))
	if !live { // a test of the project's code fails only for what that code answers
		scenario = scenario.With("expect", e.limits(imitated.Model, names))
	}
	file, err := create(path, scenario.YAML())
	return append(files, file), err
}

// freePath returns the path of no file, as one that is there may be another scenario's.
func freePath(dir, name, ext string) string {
	return filepath.Join(dir, distinct(name, func(name string) bool { return exists(filepath.Join(dir, name+ext)) })+ext)
}

type fixtureFile struct {
	File
	fixture *replay.Fixture
}

// fixtures returns one for each server, and the scenario's entries for those that it replays.
func (e *Export) fixtures(dir, base string, names map[string]string, configured bool) (files []fixtureFile, swaps *doc.Node, _ error) {
	trimmed, plain := e.trimmed(), plainNames(slices.Sorted(maps.Values(names)))
	for _, server := range e.servers() {
		fixture, err := replay.FromTraces([]*trace.Trace{trimmed}, server)
		if err == nil {
			fixture, err = fixture.Ignoring(e.Ignore...)
		}
		if err != nil {
			return nil, nil, err
		}
		file := File{Path: freePath(dir, base+"."+plain[names[server]], ".jsonl")}
		swap := mapping("replay", filepath.Base(file.Path))
		if configured {
			fixture = fixture.Stamped(func(conn trace.Conn) string { return target.ReachThen(e.Config, conn) })
		} else {
			swap = e.withTimeout(swap, server)
		}
		if e.own[server] {
			file.Note = "which is only for verify and replay: the scenario runs the server itself"
		} else {
			swaps = swaps.With(names[server], swap)
		}
		files = append(files, fixtureFile{file, fixture})
	}
	return files, swaps, nil
}

func (e *Export) servers() (servers []string) {
	for _, c := range e.Calls {
		if !slices.Contains(servers, c.Server) {
			servers = append(servers, c.Server)
		}
	}
	return servers
}

// names gives each server its name in the scenario, and reports whether the
// project's configuration has them all.
func (e *Export) names() (names map[string]string, configured bool) {
	if e.Config == nil {
		return plainNames(e.servers()), false
	}
	names = map[string]string{}
	for _, server := range e.servers() {
		s := cmp.Or(target.Behind(e.Config, e.Live[server]), e.Config.Server(server))
		if s == nil || !s.Enabled || slices.Contains(slices.Collect(maps.Values(names)), s.Name) {
			return plainNames(e.servers()), false
		}
		names[server] = s.Name
	}
	return names, true
}

func (e *Export) title(names map[string]string) string {
	last := *e.Calls[len(e.Calls)-1]
	last.Server = names[last.Server]
	if e.Context == len(e.Calls)-1 {
		return last.Name() + " works"
	}
	return fmt.Sprintf("%d calls recorded on %s work", len(e.Calls), e.Trace.Started.Format(time.DateOnly))
}

// trimmed returns the trace without the calls that are no steps. One of them
// could be the same request, and its answer would be replayed first.
func (e *Export) trimmed() *trace.Trace {
	type requestKey struct {
		conn int
		id   string
		at   time.Duration
	}
	kept := map[requestKey]bool{}
	for _, c := range e.Calls {
		kept[requestKey{c.Conn, c.RequestID, 0}], kept[requestKey{c.Conn, c.RequestID, c.Start}] = true, true
	}
	// The round trips of one call stay or go together, under the first of them.
	requests := slices.DeleteFunc(e.Trace.Requests(trace.ServerSide), func(c *trace.Call) bool { return !trace.IsCall(c.Method) })
	latest, first, keep := map[string]int{}, make([]int, len(requests)), make([]bool, len(requests))
	for i, c := range requests {
		if _, seen := latest[c.Name()]; !seen || !c.Continues() {
			latest[c.Name()] = i
		}
		// A host may use an id twice; the harness, whose times differ from the tap's, never does.
		key := requestKey{c.Conn, c.RequestID, c.Start}
		if e.Trace.Origin != trace.Recorded {
			key.at = 0
		}
		first[i] = latest[c.Name()]
		keep[first[i]] = keep[first[i]] || kept[key]
	}
	dropped := map[int]bool{}
	for i, c := range requests {
		if !keep[first[i]] {
			dropped[c.RequestEvent], dropped[c.ReplyEvent] = true, true
		}
	}
	t := &trace.Trace{Session: e.Trace.Session}
	for i, event := range e.Trace.Events {
		if !dropped[i] {
			t.Events = append(t.Events, event)
		}
	}
	return t
}

// ownConfig returns a configuration with the recorded commands, or nil if there are none.
func (e *Export) ownConfig(dir string, names map[string]string) *doc.Node {
	// A secret becomes a variable, so that no server is started with its placeholder.
	var servers *doc.Node
	for _, server := range e.servers() {
		switch conn := e.Live[server]; {
		case conn.URL != "":
			servers = servers.With(names[server], mapping("url", withVariables(conn.URL, variableOf), "transport", conn.Transport))
		case len(conn.Command) > 0:
			argv := make([]string, len(conn.Command))
			for i, arg := range conn.Command {
				if e.own[server] {
					arg = fromDir(conn.Dir, arg)
				}
				argv[i] = withVariables(arg, variableOf)
			}
			if strings.ContainsAny(argv[0], `/\`) && !filepath.IsAbs(argv[0]) {
				argv[0] = "./" + project.Relative(dir, filepath.Join(conn.Dir, argv[0]))
			}
			entry := mapping("command", argv[0], "args", argv[1:], "workdir", project.Relative(dir, conn.Dir))
			if e.own[server] {
				entry = e.withTimeout(entry, server)
			}
			servers = servers.With(names[server], entry)
		}
	}
	return mapping("servers", servers)
}
