package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// A bench is what one benchmark works with. Its methods, like must, stop the
// benchmark when something fails.
type bench struct {
	// dir is a throwaway project folder, which is also the home.
	dir      string
	rounds   int
	cleanups []func()
}

type stopped struct{ error }

func must(err error) {
	if err != nil {
		panic(stopped{err})
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

// expect stops a benchmark whose work was not really done.
func expect(held bool, format string, args ...any) {
	if !held {
		must(fmt.Errorf(format, args...))
	}
}

func measure(run func(*bench) []row, rounds int) (rows []row, err error) {
	b := &bench{rounds: rounds}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		switch cause := recover().(type) {
		case nil:
		case stopped:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	b.dir = get(os.MkdirTemp("", "mcpbench-bench"))
	b.cleanups = append(b.cleanups, func() { _ = os.RemoveAll(b.dir) })
	must(os.Mkdir(b.path(".git"), 0o700))
	return run(b), nil
}

// medians runs the contenders in turn, once to warm up and then for each
// round, so that all meet the same noise. It returns each one's median.
func (b *bench) medians(contenders ...func() float64) []float64 {
	samples := make([][]float64, len(contenders))
	for range 1 + b.rounds {
		for i, contender := range contenders {
			samples[i] = append(samples[i], contender())
		}
	}
	figures := make([]float64, len(contenders))
	for i := range figures {
		figures[i] = median(samples[i][1:])
	}
	return figures
}

func median(samples []float64) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// timed returns the seconds that f takes.
func timed(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) write(name, text string) {
	must(os.MkdirAll(filepath.Dir(b.path(name)), 0o700))
	must(os.WriteFile(b.path(name), []byte(text), 0o600))
}

// mcpbench returns a command line of the binary that make built.
func mcpbench(args ...string) []string { return append([]string{rig.Bin("mcpbench")}, args...) }

// floor builds one of the programs beside this one, such as echo, and returns its path.
func (b *bench) floor(name string) string {
	build := exec.Command("go", "build", "-o", b.path(name), "./ci/bench/"+name)
	build.Dir, build.Stderr = rig.Root(), os.Stderr
	must(build.Run())
	return b.path(name)
}

func (b *bench) command(argv ...string) *exec.Cmd { return rig.Command(b.dir, argv[0], argv[1:]...) }

// run runs a command, which must succeed, and returns its stdout.
func (b *bench) run(argv ...string) string {
	var stderr bytes.Buffer
	cmd := b.command(argv...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	expect(err == nil, "%v: %v\n%s%s", argv, err, out, &stderr)
	return string(out)
}

// background starts a command, which is killed if it outlasts the benchmark.
func (b *bench) background(cmd *exec.Cmd) {
	must(cmd.Start())
	b.cleanups = append(b.cleanups, func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}
