package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// confineArg, as this program's first argument, makes it confine itself to the
// folders in the second and then become the command that follows.
const confineArg = "--confined-to"

// folders is the second argument.
type folders struct {
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
}

// Go runs no code of ours between fork and exec, so the server starts as a copy
// of this program. Being in init, that works in any program that runs scenarios.
func init() {
	const cannotExecute = 126
	if len(os.Args) > 3 && os.Args[1] == confineArg {
		var f folders
		err := json.Unmarshal([]byte(os.Args[2]), &f)
		if err == nil {
			err = execConfined(f, os.Args[3:])
		}
		fmt.Fprintln(os.Stderr, "mcpbench: cannot start the confined server:", err)
		os.Exit(cannotExecute)
	}
}

// Command returns a command line that runs p confined. It is what a trace
// keeps, so that a retry is as confined as the first call was.
func (c *Confine) Command(p stdio.Process) []string {
	self, _ := os.Executable()                       // without it, the command fails to start
	arg, _ := json.Marshal(folders{c.Read, c.Write}) // strings always marshal
	return slices.Concat([]string{self, confineArg, string(arg)}, p.Argv)
}

// Enforceable fails if this system cannot confine a server.
func (*Confine) Enforceable() error {
	if err := enforceable(); err != nil {
		return fmt.Errorf("the server cannot be confined, so it does not start: %w; give it an image instead", err)
	}
	return nil
}

// Dialer returns a dialer that starts p confined, with a temporary folder of
// its own. Where confinement cannot be enforced, it fails and starts nothing.
func (c *Confine) Dialer(p stdio.Process) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		if err := c.Enforceable(); err != nil {
			return nil, err
		}
		for _, path := range slices.Concat(c.Read, c.Write) {
			if _, err := os.Stat(path); err != nil {
				return nil, fmt.Errorf("confine: %w", err)
			}
		}
		temp, err := os.MkdirTemp("", "mcpbench-server-")
		if err != nil {
			return nil, err
		}
		withTemp := Confine{Read: c.Read, Write: append(slices.Clip(c.Write), temp)}
		confined := p
		confined.Argv, confined.Env = withTemp.Command(p), append(slices.Clip(p.Env), "TMPDIR="+temp)
		return dialWithCleanup(ctx, confined, toClient, func() { _ = os.RemoveAll(temp) })
	}
}

// dialWithCleanup starts p, and runs cleanup once it has gone, before the client hears of that.
func dialWithCleanup(ctx context.Context, p stdio.Process, toClient wire.Sink, cleanup func()) (wire.Sink, error) {
	toServer, err := p.Dial(ctx, func(f wire.Frame) {
		if f.Kind == wire.End {
			cleanup()
		}
		toClient(f)
	})
	if err != nil {
		cleanup()
	}
	return toServer, err
}
