package scenarios

import (
	"errors"
	"fmt"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// Options say how to run. Those named after a flag of mcpbench run do what it
// does, and the zero value runs scenarios as they are written.
type Options struct {
	// Config is a configuration file, and Host, Profile and Agent are names. Each
	// replaces what the scenarios say.
	Config, Host, Profile, Agent string
	// Enable and Disable name servers to switch on or off for this run.
	Enable, Disable []string
	// Allow, Deny and Approve are patterns, such as mcp.docs.*, of the tools to
	// offer, to hide and to call unasked.
	Allow, Deny, Approve []string
	// Repeat is how often the steps run, after Warmup rounds that are not
	// measured, and Concurrency how many rounds run at once.
	Repeat, Warmup, Concurrency int

	// Filter is a regular expression for the names and files to run.
	Filter string
	// Shard, written "i/n", runs only that share of the files.
	Shard string
	// Jobs is how many scenarios run at once. By default simulated ones use
	// every core, and live ones run alone so that they disturb no timing.
	Jobs int
	// ReuseServers shares one process among the scenarios that have the same server entry.
	ReuseServers bool

	// Live uses the configured servers in place of the stand-ins. Update records
	// the fixtures afresh from those, and then runs as usual. A server that they make
	// live gets only calls to read-only tools, unless AllowWrites is set or Confirm agrees.
	Live, Update, AllowWrites bool
	// Sweep also tries every fault on every server.
	Sweep bool
	// Drive has a real agent perform the scenarios: "claude", "codex", or a
	// command as docs/drive.md describes. The agent reaches each stdio server
	// through the mcpbench program, which is at Program or else on the PATH.
	Drive, Program string
	// Traces are stored sessions, from the Load method of a recorder.Store, by
	// which each scenario's expect is scored. Nothing then runs.
	Traces []*trace.Trace

	// Baseline is an earlier result, for the latency regression check.
	Baseline *Result
	// Brief leaves out of the result, which is faster, the payloads, the coverage
	// and the token counts that no check needs.
	Brief bool

	// Confirm, if set, puts a question about a write to the user, one at a time.
	Confirm func(question string) bool
	// Trust, if set, is given a configuration with servers that must be pinned
	// before they may start. An error ends the run, and so does a server that is
	// needed and still not pinned.
	Trust func(*Config) error
	// Warn, if set, is given what the configurations want their user to know.
	Warn func(error)
	// Loaded, if set, is given the files that the scenarios read, and the folders of their servers' scripts.
	Loaded func(paths []string)
	// Started, if set, is told how many scenarios will run, counting each cell of
	// a matrix, and Finished the verdict of each. Several may finish at once.
	Started  func(total int)
	Finished func(name string, passed bool)
	// Asking, if set, is told the trial and turn each time that a model is asked.
	Asking func(where string)
	// OpenSink, if set, is called as a scenario's session begins, and returns
	// where its events go. Several sessions may be open at once.
	OpenSink func(Session, *Redactor) Sink
}

// A Config is the servers and rules that a scenario runs under. Its Untrusted
// method lists the servers that wait to be pinned, as by mcpbench trust, and
// the Pin method of each pins it.
type Config = config.Config

func (o *Options) flags() config.Flags {
	return config.Flags{Enable: o.Enable, Disable: o.Disable, Allow: o.Allow, Deny: o.Deny, Approve: o.Approve}
}

// check refuses options that contradict each other, since to drop either would
// pass off one kind of run as another.
func (o *Options) check() error {
	errs := []error{scenario.Repeat{Times: o.Repeat, Warmup: o.Warmup, Concurrency: o.Concurrency}.Check()}
	set := map[string]bool{
		"Traces": len(o.Traces) > 0, "Drive": o.Drive != "", "Live": o.Live, "Update": o.Update,
		"Sweep": o.Sweep, "Host": o.Host != "", "Shard": o.Shard != "",
	}
	for _, pair := range [][2]string{
		{"Traces", "Live"}, {"Traces", "Update"}, {"Traces", "Sweep"}, {"Traces", "Drive"},
		{"Drive", "Update"}, {"Drive", "Host"}, {"Update", "Shard"},
	} {
		if set[pair[0]] && set[pair[1]] {
			errs = append(errs, fmt.Errorf("the option %s does not go with %s", pair[0], pair[1]))
		}
	}
	return errors.Join(errs...)
}
