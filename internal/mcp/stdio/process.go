package stdio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
	// Plain marks a program that speaks no MCP on stdio. Its input is empty, all
	// that it prints comes as Stderr frames, and only a signal ends it.
	Plain bool
	// Grace, if set, is how long it may stay once it has been asked to end.
	Grace time.Duration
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
	c.plain = p.Plain
	if p.Plain {
		closeAll(c.stdin)
	} else if !p.Partial {
		toClient = wholeLines(toClient, func() { stream.TrySend(c.failure, stream.ErrTooLarge) })
	}
	go c.run(ctx, toClient)
	return c.send, nil
}

func (p Process) start() (*child, error) {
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
	stdout, theirOut, outErr := os.Pipe()
	stderr, theirErr, errErr := os.Pipe()
	defer closeAll(theirIn, theirOut, theirErr)
	c := &child{
		cmd: cmd, stdin: stdin, stdout: &outputPipe{file: stdout}, stderr: &outputPipe{file: stderr}, input: lineWriter{w: stdin},
		closeGrace: cmp.Or(p.Grace, stream.CloseGrace),
		closed:     make(chan struct{}), signals: make(chan string, 4), failure: make(chan error, 1),
	}
	err := cmp.Or(inErr, outErr, errErr)
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirIn, theirOut, theirErr
		if p.Plain {
			cmd.Stdout = theirErr
		}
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

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
