package stdio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Process is a server that speaks stdio.
type Process struct {
	Argv []string
	Dir  string
	// Env is the server's whole environment. Its PATH finds the command.
	Env []string
	// Partial passes on output as it arrives, not in whole lines, and so sets
	// no limit on a line's length.
	Partial bool
}

// Dial starts the server in a process group of its own, which ends with the
// connection, or with this program however that ends.
//
// An orderly End closes the server's input; if it stays, it gets SIGTERM and
// then SIGKILL. An End that names a signal releases any blocked send.
func (p Process) Dial(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	c, err := p.start()
	if err != nil {
		return nil, err
	}
	if !p.Partial {
		toClient = wholeLines(toClient, func() { c.abort(stream.ErrTooLarge) })
	}
	go c.run(ctx, toClient)
	return c.send, nil
}

// A child is a running Process.
type child struct {
	cmd            *exec.Cmd
	group          *group
	stdin          *os.File
	stdout, stderr *outputPipe
	debt           debt

	writing sync.Mutex
	input   lineWriter

	// closed, signals and failure tell the supervisor to end the server.
	closed    chan struct{}
	closeOnce sync.Once
	signals   chan string
	failure   chan error
}

func (p Process) start() (_ *child, err error) {
	if len(p.Argv) == 0 {
		return nil, errors.New("the server has no command")
	}
	if _, err := os.Stat(cmp.Or(p.Dir, ".")); err != nil {
		return nil, fmt.Errorf("working folder %s: %w", p.Dir, errors.Unwrap(err))
	}
	cmd := exec.Command(p.program(), p.Argv[1:]...)
	cmd.Args[0], cmd.Dir, cmd.Env = p.Argv[0], p.Dir, append([]string{}, p.Env...)

	// With pipes of our own, Wait returns when the server exits, whoever
	// still holds them open.
	theirIn, stdin, inErr := os.Pipe()
	stdout, theirOut, outErr := newOutputPipe()
	stderr, theirErr, errErr := newOutputPipe()
	defer closeAll(theirIn, theirOut, theirErr)
	c := &child{
		cmd: cmd, stdin: stdin, stdout: stdout, stderr: stderr, input: lineWriter{w: stdin},
		closed: make(chan struct{}), signals: make(chan string, 4), failure: make(chan error, 1),
	}
	if err = cmp.Or(inErr, outErr, errErr); err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirIn, theirOut, theirErr
		c.group, err = startGroup(cmd)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, startError(p.Argv[0], err)
	}
	return c, nil
}

// program looks for the command on the server's PATH, as hosts do. What it
// does not find is left to exec, which looks on ours.
func (p Process) program() string {
	name := p.Argv[0]
	if filepath.Base(name) != name {
		return name
	}
	for _, pair := range slices.Backward(p.Env) {
		if key, path, _ := strings.Cut(pair, "="); strings.EqualFold(key, "PATH") {
			for _, dir := range filepath.SplitList(path) {
				if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(found) {
					return found
				}
			}
			break
		}
	}
	return name
}

func startError(command string, err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%s: %w", command, exec.ErrNotFound)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", command, err)
}

func closeAll(files ...io.Closer) {
	for _, f := range files {
		_ = f.Close()
	}
}

func (c *child) send(f wire.Frame) {
	switch {
	case f.Kind == wire.Data:
		c.writing.Lock()
		defer c.writing.Unlock()
		c.debt.sent(f)
		// A server that has closed its input is heard from when it exits.
		_ = c.input.write(f)
	case f.Kind == wire.End && f.Exit != nil && f.Exit.Signal != "":
		stream.Offer(c.signals, f.Exit.Signal)
	case f.Kind == wire.End:
		c.closeOnce.Do(func() { close(c.closed) })
	}
}

func (c *child) abort(err error) { stream.Offer(c.failure, err) }

// offer sends on a channel unless it is full.
// run passes on all that the server writes, and then its End.
func (c *child) run(ctx context.Context, toClient wire.Sink) {
	var readers sync.WaitGroup
	readers.Go(func() {
		readLines(c.stdout, func(f wire.Frame) {
			c.debt.delivering.Store(true)
			toClient(f)
			c.debt.received(f)
			c.debt.delivering.Store(false)
		})
		// A server that has closed its output can answer no more.
		c.debt.void.Store(true)
		c.send(wire.Frame{Kind: wire.End})
	})
	readers.Go(func() {
		_ = stream.ReadChunks(c.stderr, func(chunk []byte) { toClient(wire.Frame{Kind: wire.Stderr, Data: chunk}) })
	})
	exit := c.supervise(ctx)
	closeAll(c.stdin)
	exit.Leftover = c.group.finish()
	c.stdout.stopWaiting()
	c.stderr.stopWaiting()
	readers.Wait()
	closeAll(c.stdout, c.stderr)
	toClient(wire.Frame{Kind: wire.End, Exit: &exit})
}
