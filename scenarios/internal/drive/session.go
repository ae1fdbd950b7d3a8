package drive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/spawn"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

// Options are the parts of one session.
type Options struct {
	// Prompt is what the agent is asked to do.
	Prompt string
	// Stdout, if set, also gets what the agent prints there.
	Stdout io.Writer
	Config *config.Config
	// Policy, if set, has what it hides kept from the agent.
	Policy *policy.Policy
	// Clock is a real one, and Write takes the session's events.
	Clock clock.Clock
	Write func(trace.Event)
	// Backend says what stands behind an enabled server.
	Backend func(*config.Server, clock.Clock) (target.Backend, error)
	Faults  []fault.Rule
	Seed    int64
	// Patience, if set, is how long the agent may take over a turn once a fault has fired.
	Patience time.Duration
	// Results are the Texts of the calls that worked in an earlier session, which the agent may have kept.
	Results []string
}

const (
	// hostGrace is what a host gets for its own work, beyond its servers' limits.
	hostGrace = time.Minute
	// exitGrace is what it gets to exit.
	exitGrace = 15 * time.Second
	// ownModelLimit is what an agent with its own model gets for its whole task.
	ownModelLimit = 15 * time.Minute
)

const scriptedPrompt = "Run the mcpbench scenario."

// A HostSession is one run of a host. Its methods are called one at a time.
type HostSession struct {
	driver   *Driver
	opts     Options
	root     string
	notes    []string
	clock    clock.Clock
	observer *observer
	log      *trace.Log
	faults   *fault.Injector
	// faulted is closed when the first fault fires.
	faulted chan struct{}

	endpoint *model.Endpoint
	// turn is the host's request that waits for the script's answer.
	turn *model.Request
	// openedAt is when the first came, and listingsAtTurn how many listings the latest followed.
	openedAt       time.Duration
	listingsAtTurn int
	lastCallID     int
	offers         offers
	// claimed holds the RequestEvent of each call on the wire that was a step's.
	claimed map[int]bool
	// results holds the text of each call that worked, as the server and as the agent gave it.
	results []string
	// aborted says why the host would not start, and err why the session broke.
	aborted string
	err     error

	exited  chan struct{}
	exitErr error
	output  outputTail

	mu sync.Mutex
	// active holds the steps of the turn under way.
	active []*activeStep
}

// Run starts the host, gives the session to script once the host has called
// its model, and returns notes for the reader. An agent with its own model
// runs to its end, and script is not called.
func (d *Driver) Run(ctx context.Context, opts Options, script func(*HostSession)) (notes []string, err error) {
	s := newHostSession(d, opts)
	err = s.run(ctx, script)
	return s.notes, err
}

func newHostSession(d *Driver, opts Options) *HostSession {
	s := &HostSession{
		driver: d, opts: opts, clock: opts.Clock, observer: newObserver(opts.Config.Servers, opts.Write),
		endpoint: model.NewEndpoint(), exited: make(chan struct{}), faulted: make(chan struct{}), claimed: map[int]bool{}, results: slices.Clone(opts.Results),
		offers: offers{settled: map[string]bool{}, catalogs: map[string]*trace.Catalog{}},
	}
	s.log = trace.NewLog(s.clock, s.observer.write)
	fired := sync.OnceFunc(func() { close(s.faulted) })
	s.faults = fault.NewInjector(opts.Faults, opts.Seed, s.clock, func(n trace.Note) {
		s.log.Note(n)
		fired()
	})
	return s
}

func (s *HostSession) run(ctx context.Context, script func(*HostSession)) error {
	root, err := os.MkdirTemp("", "mcpbench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	// Hosts key their settings by the real path of a project.
	s.root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	r := newRouter(serving, s)
	defer r.serving.Wait()
	defer stopServing()

	l := launch{prompt: cmp.Or(s.opts.Prompt, scriptedPrompt)}
	hostName := ""
	if s.driver.Host != nil {
		hostName = s.driver.Host.Name
	}
	l.stage, err = s.opts.Config.Stage(s.root, hostName, r.route)
	if err != nil {
		return err
	}
	r.mirror = l.stage.Mirror
	if s.opts.Policy == nil { // the stage's notes say that none applies
		s.notes = l.stage.Notes
	}
	l.url, err = s.serveModel(serving)
	if err != nil {
		return err
	}
	if err := r.listen(); err != nil {
		return err
	}

	running, stopHost := context.WithCancel(ctx)
	defer stopHost()
	cmd := s.driver.command(running, l)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &s.output, &s.output, exitGrace/3
	if s.opts.Stdout != nil {
		cmd.Stdout = io.MultiWriter(&s.output, s.opts.Stdout)
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := spawn.Start(cmd); err != nil {
		return err
	}
	go func() {
		s.exitErr = cmd.Wait()
		close(s.exited)
	}()
	defer func() {
		stopHost()
		<-s.exited
		s.awaitServers()
	}()
	if s.driver.OwnModel {
		return s.awaitTask(ctx)
	}
	s.awaitFirstTurn(ctx)
	if s.err == nil {
		script(s)
		s.finish(ctx)
	}
	return s.err
}

func (s *HostSession) serveModel(ctx context.Context) (url string, err error) {
	socket, err := httpx.Listen(":0")
	if err != nil {
		return "", err
	}
	prefix := "/" + rand.Text()
	mux := http.NewServeMux()
	mux.Handle(prefix+"/", s.endpoint)
	mux.HandleFunc("POST "+prefix+approvalPath, s.serveApproval)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: hostGrace}
	context.AfterFunc(ctx, func() { server.Close() })
	go server.Serve(socket) //nolint:errcheck // a host that cannot reach it is reported
	return "http://" + socket.Addr().String() + prefix, nil
}

func (s *HostSession) awaitTask(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(ownModelLimit):
		s.failExit("was still running after %v", ownModelLimit)
	case <-s.exited:
		s.checkExit()
	}
	s.checkConnected()
	return nil
}

// checkExit is called once the agent has exited.
func (s *HostSession) checkExit() {
	if errors.Is(s.exitErr, exec.ErrWaitDelay) { // its status was 0
		s.remark("%s exited, and left a process running", s.driver.Name())
	} else if s.exitErr != nil {
		s.failExit("failed (%v)", s.exitErr)
	}
}

// awaitServers lets the servers end as the host told them to.
func (s *HostSession) awaitServers() {
	deadline := s.clock.Now() + time.Second
	for _, server := range s.opts.Config.Servers {
		for server.Transport == "stdio" && s.observer.status(server.Name).Open > 0 && s.clock.Now() < deadline {
			time.Sleep(poll)
		}
	}
}

// An AgentError says that the agent ended or hung before its script did. Its
// first line says which, and the rest is what the agent printed last.
type AgentError struct{ text string }

func (e *AgentError) Error() string { return e.text }

// hostError returns the error for what the host did, with the last that it printed.
func (s *HostSession) hostError(what string) error {
	said := s.output.String()
	if said != "" {
		said = "\n  it printed:\n    " + strings.ReplaceAll(said, "\n", "\n    ")
	}
	return &AgentError{s.driver.Name() + " " + what + said}
}
