package drive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

// Options are the parts of one session.
type Options struct {
	// Name names the trace, and Prompt is what the agent is asked to do.
	Name, Prompt string
	Config       *config.Config
	// Backend says what stands behind an enabled server.
	Backend func(*config.Server, clock.Clock) (target.Backend, error)
	// Skipped are the servers that the host is expected to leave out by accident.
	Skipped []*config.Server
	Faults  []fault.Rule
	Seed    int64
}

const (
	// patience is what a host gets for its own work, beyond its servers' limits.
	patience = time.Minute
	// exitGrace is what it gets to exit.
	exitGrace = 15 * time.Second
	// ownModelLimit is what an agent with its own model gets for its whole task.
	ownModelLimit = 15 * time.Minute
)

const scriptedPrompt = "Run the mcpbench scenario."

// A Session is one run of a host. Its methods are called one at a time.
type Session struct {
	driver *Driver
	opts   Options
	root   string
	notes  []string
	clock  clock.Clock
	watch  *watch
	log    *trace.Log
	faults *fault.Injector

	endpoint *model.Endpoint
	// request is the one that waits for the script's answer.
	request *model.Request
	// opened is when the first came, and fresh how many listings the latest followed.
	opened time.Duration
	fresh  int
	ids    int
	offers offers
	// aborted says why the host would not start, and err why the session broke.
	aborted string
	err     error

	exited  chan struct{}
	exitErr error
	output  tail

	mu     sync.Mutex
	flight []*step
}

// Run starts the host, gives the session to script once the host has called
// its model, and returns the trace, whole or not, with notes for the reader.
// An agent with its own model runs to its end, and script is not called.
func (d *Driver) Run(ctx context.Context, opts Options, script func(*Session)) (*trace.Trace, []string, error) {
	t := &trace.Trace{Session: trace.Session{Origin: trace.Driven, Name: opts.Name, Started: time.Now()}}
	if d.OwnModel {
		t.Origin = trace.Recorded // what its model was offered cannot be seen
	}
	s := &Session{driver: d, opts: opts, clock: clock.Real(), watch: newWatch(t), endpoint: model.NewEndpoint(), exited: make(chan struct{})}
	s.log = trace.NewLog(s.clock, s.watch.write)
	s.faults = fault.NewInjector(opts.Faults, opts.Seed, s.clock, s.log.Note)
	for _, server := range opts.Skipped { // its absence is no saving
		reason, _ := server.Off()
		s.watch.giveUp(server.Name, 0, reason)
	}
	err := s.run(ctx, script)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	t.Duration = s.clock.Now()
	if t.Close(); err != nil {
		t.Incomplete = err.Error()
	}
	return t, s.notes, err
}

func (s *Session) run(ctx context.Context, script func(*Session)) (err error) {
	if s.root, err = os.MkdirTemp("", "mcpbench"); err != nil {
		return err
	}
	defer os.RemoveAll(s.root)
	// Hosts key their settings by the real path of a project.
	if s.root, err = filepath.EvalSymlinks(s.root); err != nil {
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
	if l.stage, err = s.opts.Config.Stage(s.root, hostName, r.route); err != nil {
		return err
	}
	s.notes, r.mirror = l.stage.Notes, l.stage.Mirror
	if l.url, err = s.serveModel(serving); err != nil {
		return err
	}
	if err := r.listen(); err != nil {
		return err
	}

	running, stopHost := context.WithCancel(ctx)
	defer stopHost()
	cmd := s.driver.command(running, l)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &s.output, &s.output, exitGrace/3
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := cmd.Start(); err != nil {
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
	if s.open(ctx); s.err == nil {
		script(s)
		s.finish(ctx)
	}
	return s.err
}

func (s *Session) serveModel(ctx context.Context) (url string, err error) {
	socket, err := httpx.Listen(":0")
	if err != nil {
		return "", err
	}
	prefix := "/" + rand.Text()
	mux := http.NewServeMux()
	mux.Handle(prefix+"/", s.endpoint)
	mux.HandleFunc("POST "+prefix+approvalPath, s.serveApproval)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: patience}
	context.AfterFunc(ctx, func() { server.Close() })
	go server.Serve(socket) //nolint:errcheck // a host that cannot reach it is reported
	return "http://" + socket.Addr().String() + prefix, nil
}

func (s *Session) awaitTask(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(ownModelLimit):
		return s.broke(fmt.Sprintf("was still running after %v", ownModelLimit))
	case <-s.exited:
	}
	if s.exitErr != nil {
		return s.broke(fmt.Sprintf("failed (%v)", s.exitErr))
	}
	return nil
}

// awaitServers lets the servers end as the host told them to.
func (s *Session) awaitServers() {
	deadline := s.clock.Now() + time.Second
	for _, server := range s.opts.Config.Servers {
		for server.Transport == "stdio" && s.watch.view(server.Name).open > 0 && s.clock.Now() < deadline {
			time.Sleep(poll)
		}
	}
}

// broke returns the error for what the host did, with the last that it printed.
func (s *Session) broke(what string) error {
	said := s.output.String()
	if said != "" {
		said = "\n  it printed:\n    " + strings.ReplaceAll(said, "\n", "\n    ")
	}
	return errors.New(s.driver.Name() + " " + what + said)
}

// open waits for the host's first request.
func (s *Session) open(ctx context.Context) {
	limit := patience
	for _, server := range s.opts.Config.Servers {
		limit = max(limit, patience+s.startLimit(server))
	}
	err := s.await(ctx, limit, func(r *model.Request) bool {
		// An agent may first ask its model for something else, such as a title.
		_, listings := s.watch.mark()
		return s.driver.Host != nil || len(r.Tools) > 0 || listings == 0
	})
	if err == nil {
		s.opened = s.clock.Now()
		s.log.Note(trace.Note{Kind: trace.Opened})
		return
	}
	for _, server := range s.opts.Config.Servers {
		if v := s.watch.view(server.Name); server.Required && v.started > 0 && v.catalog == nil && errors.Is(err, errExited) {
			s.watch.giveUp(server.Name, s.clock.Now(), "the host gave up on it")
			s.aborted = fmt.Sprintf("the required server %s failed, so nothing starts: %s", server.Name, s.watch.view(server.Name).failure)
			s.log.Note(trace.Note{Kind: trace.Aborted, Server: server.Name, Text: s.aborted})
			return
		}
	}
	s.err = s.broke(fmt.Sprintf("never called the scripted model: %v", err))
}

var errExited = errors.New("it exited")

// await takes the host's next request that is wanted, and dismisses the others.
func (s *Session) await(ctx context.Context, limit time.Duration, wanted func(*model.Request) bool) error {
	expired := time.NewTimer(limit)
	defer expired.Stop()
	for {
		select {
		case r := <-s.endpoint.Requests():
			s.log.Note(trace.Note{Kind: trace.ModelRequest, Data: r.Body})
			if wanted(r) {
				s.request = r
				return nil
			}
			r.Answer()
		case <-s.exited:
			return fmt.Errorf("%w (%w)", errExited, cmp.Or(s.exitErr, errors.New("exit status 0")))
		case <-expired.C:
			return fmt.Errorf("it sent no request for %v", limit)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// turn has the model make calls, which it gives their ids, and reports whether
// the host came back with their outputs.
func (s *Session) turn(ctx context.Context, limit time.Duration, calls []model.Call) bool {
	for i := range calls {
		s.ids++
		calls[i].ID = fmt.Sprint("call_mcpbench_", s.ids)
	}
	_, s.fresh = s.watch.mark()
	s.request.Answer(calls...)
	s.request = nil
	err := s.await(ctx, limit+patience, func(r *model.Request) bool {
		_, ok := r.Outputs[calls[0].ID]
		return ok
	})
	if err != nil {
		s.err = s.broke(fmt.Sprintf("did not come back to the scripted model: %v", err))
	}
	return err == nil
}

// live reports whether the host waits for the script.
func (s *Session) live() bool { return s.request != nil && s.err == nil }

func (s *Session) finish(ctx context.Context) {
	if s.Catalogs(ctx); !s.live() {
		return
	}
	s.request.Answer()
	_ = s.await(ctx, exitGrace, func(*model.Request) bool { return false }) // one that lingers is stopped
}
