package target

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Workspace is the fresh folder and the free ports of some programs, each made
// when it is first named. The zero value is ready, and it is safe for concurrent use.
type Workspace struct {
	// Grace, if set, is how long its servers may stay once they have been asked to end.
	Grace time.Duration

	mu sync.Mutex
	// values holds what each reference stands for.
	values map[string]string
	stops  []func()
}

// Fill replaces ${MCPBENCH_TMP} and ${MCPBENCH_PORT} in a text, by their values as escape writes them.
func (w *Workspace) Fill(text string, escape func(string) string) (_ string, err error) {
	filled := config.WorkspaceReference.ReplaceAllStringFunc(text, func(reference string) string {
		value, failure := w.value(reference)
		err = errors.Join(err, failure)
		return escape(value)
	})
	return filled, err
}

// Values returns what each reference that was named stands for. It may be called on nil.
func (w *Workspace) Values() map[string]string {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.values)
}

func (w *Workspace) grace() time.Duration {
	if w == nil {
		return 0
	}
	return w.Grace
}

func (w *Workspace) fillLaunch(l config.Launch) (_ config.Launch, err error) {
	filled := l.MapText(func(text string) string {
		text, failure := w.Fill(text, func(value string) string { return value })
		err = errors.Join(err, failure)
		return text
	})
	return filled, err
}

func (w *Workspace) value(reference string) (value string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if known, ok := w.values[reference]; ok {
		return known, nil
	}
	if reference == config.TempReference {
		value, err = freshFolder()
	} else {
		value, err = w.freePort()
	}
	if err != nil {
		return "", fmt.Errorf("make %s: %w", reference, err)
	}
	if w.values == nil {
		w.values = map[string]string{}
	}
	w.values[reference] = value
	return value, nil
}

// freshFolder resolves links, so that a server that does so names the same path.
func freshFolder() (string, error) {
	dir, err := os.MkdirTemp("", "mcpbench-tmp-")
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// freePort is called with the lock held.
func (w *Workspace) freePort() (port string, err error) {
	for range 100 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
		_ = listener.Close() // it served only to find the port
		release, err := claimPort(port)
		if err != nil {
			continue
		}
		release()
		if !slices.Contains(slices.Collect(maps.Values(w.values)), port) {
			return port, nil
		}
	}
	return "", errors.New("no port is free")
}

// claimPort keeps every other mcpbench from starting a server on a TCP port,
// which ours may take seconds to bind. The UDP port of that number is the
// lock, as it needs no file and goes with the process.
func claimPort(port string) (release func(), err error) {
	lock, err := net.ListenPacket("udp", net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

func (w *Workspace) onStop(stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stops = append(w.stops, stop)
}

// Stop ends the servers that have outlived their connections.
func (w *Workspace) Stop() {
	w.mu.Lock()
	stops := w.stops
	w.stops = nil
	w.mu.Unlock()
	for _, stop := range stops {
		stop()
	}
}

// Close stops the servers and removes the folder.
func (w *Workspace) Close() error {
	w.Stop()
	w.mu.Lock()
	defer w.mu.Unlock()
	dir := w.values[config.TempReference]
	if dir == "" {
		return nil
	}
	// Nothing can be removed from a folder that a program has left read-only.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // a folder needs its x
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// dialer starts a program in the workspace or, if that is nil, in one that lasts as long as the program.
func (w *Workspace) dialer(l config.Launch, dialerOf func(config.Launch) wire.Dialer) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		in, finish := w.orOwn()
		filled, err := in.fillLaunch(l)
		var toServer wire.Sink
		if err == nil {
			toServer, err = dialerOf(filled)(ctx, func(f wire.Frame) {
				if f.Kind == wire.End {
					finish()
				}
				toClient(f)
			})
		}
		if err != nil {
			finish()
		}
		return toServer, err
	}
}

// orOwn returns w or, if that is nil, a new workspace that finish closes.
func (w *Workspace) orOwn() (_ *Workspace, finish func()) {
	if w != nil {
		return w, func() {}
	}
	own := &Workspace{}
	return own, func() { _ = own.Close() } // what stays is in the system's temporary folder
}

// Run runs a command to its end, and gives output all that it prints.
func (w *Workspace) Run(ctx context.Context, l config.Launch, output func([]byte)) (wire.Exit, error) {
	ended := make(chan wire.Exit, 1)
	var mu sync.Mutex
	_, err := w.dialer(l, programOf(stdio.Process{Plain: true}))(ctx, func(f wire.Frame) {
		mu.Lock()
		defer mu.Unlock()
		if f.Kind == wire.End {
			ended <- *f.Ending()
		} else {
			output(f.Data)
		}
	})
	if err != nil {
		return wire.Exit{}, err
	}
	return <-ended, nil
}
