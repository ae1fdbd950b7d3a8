package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/watchdog"
)

const (
	docker = "docker"
	podman = "podman"

	// removalTimeout bounds the wait for an engine that has hung.
	removalTimeout = 8 * time.Second
	// removeTwice is the watchdog's script. The engine's client may still be starting at its first try.
	removeTwice = `"$@" "$target"; sleep 2; "$@" "$target"`
)

func (c *Container) engine() string {
	if _, err := exec.LookPath(podman); c.Engine == "" && err == nil {
		return podman
	}
	return cmp.Or(c.Engine, docker)
}

// FindEngine returns the path of the program that runs the container.
func (c *Container) FindEngine() (string, error) {
	path, err := exec.LookPath(c.engine())
	if err != nil {
		return "", fmt.Errorf("an image needs %s, which is not installed", cmp.Or(c.Engine, "docker or podman"))
	}
	return path, nil
}

// Command returns the engine's command line that runs p.Argv, which may be
// empty, in the image. The values of p.Env reach it through its environment.
func (c *Container) Command(image string, p stdio.Process) []string {
	engine, memory := c.engine(), cmp.Or(c.Memory, "2g")
	argv := []string{
		engine, "run", "--rm", "--interactive", "--label=mcpbench", "--stop-timeout=0",
		"--log-driver=none", // or the engine would keep the session, secrets and all
		"--cap-drop=ALL", "--security-opt=no-new-privileges", "--pids-limit=1024",
		"--cpus=" + strconv.FormatFloat(cmp.Or(c.CPUs, 1), 'f', -1, 64), "--memory=" + memory, "--memory-swap=" + memory,
	}
	if engine == podman {
		// Unasked, podman adds writable folders and our own proxy variables.
		argv = append(argv, "--read-only-tmpfs=false", "--http-proxy=false")
	}
	if !c.Network {
		argv = append(argv, "--network=none")
	}
	if !c.Writable {
		argv = append(argv, "--read-only")
	}
	if c.User != "" {
		argv = append(argv, "--user="+c.User)
	}
	for _, entry := range c.Hosts {
		argv = append(argv, "--add-host="+entry)
	}
	for _, name := range c.Capabilities {
		argv = append(argv, "--cap-add="+name)
	}
	for _, folder := range c.Scratch {
		argv = append(argv, "--tmpfs="+folder)
	}
	for _, m := range c.Mounts {
		argv = append(argv, "--mount="+m.option())
	}
	for _, pair := range p.Env {
		if name, _, _ := strings.Cut(pair, "="); !affectsEngine(name) {
			pair = name
		}
		argv = append(argv, "--env="+pair)
	}
	return slices.Concat(argv, []string{"--", image}, p.Argv)
}

// option is a CSV record, so that a comma in a path adds no option.
func (m Mount) option() string {
	fields := []string{"type=bind", "source=" + m.From, "target=" + m.To}
	if !m.Write {
		fields = append(fields, "readonly")
	}
	var record strings.Builder
	_ = csv.NewWriter(&record).WriteAll([][]string{fields}) // a Builder never fails
	return strings.TrimSuffix(record.String(), "\n")
}

// affectsEngine reports whether the engine itself would act on a variable. Those
// are settings and not secrets, so their values go on the command line.
func affectsEngine(name string) bool {
	switch name {
	case "PATH", "HOME", "USER", "TMPDIR", "DOCKER_HOST", "DOCKER_CONFIG", "DOCKER_CONTEXT", "DOCKER_CERT_PATH",
		"DOCKER_TLS_VERIFY", "DOCKER_API_VERSION", "CONTAINER_HOST", "CONTAINER_CONNECTION", "STORAGE_DRIVER",
		"STORAGE_OPTS", "REGISTRY_AUTH_FILE", "SSL_CERT_FILE", "SSL_CERT_DIR", "GODEBUG", "GCONV_PATH":
		return true
	}
	family, _, _ := strings.Cut(name, "_")
	return slices.Contains([]string{"LD", "DYLD", "XDG", "CONTAINERS", "PODMAN"}, family)
}

// engineEnv returns the engine's environment: ours, and the container's secrets.
func engineEnv(declared []string) ([]string, error) {
	env := os.Environ()
	for _, pair := range declared {
		name, _, _ := strings.Cut(pair, "=")
		if strings.HasSuffix(name, "*") { // to podman, all of our own that start so
			return nil, errors.New("the name of a container's variable cannot end in *")
		}
		if !affectsEngine(name) {
			env = append(env, pair)
		}
	}
	return env, nil
}

// Dialer returns a dialer that runs Command. Each container is removed when its
// connection ends, or when this program does, however that happens.
func (c *Container) Dialer(image string, p stdio.Process) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		argv := c.Command(image, p)
		engine, err := c.FindEngine()
		if err != nil {
			return nil, err
		}
		for _, m := range c.Mounts {
			if _, err := os.Stat(m.From); err != nil {
				return nil, fmt.Errorf("mount: %w", err)
			}
		}
		env, err := engineEnv(p.Env)
		if err != nil {
			return nil, err
		}
		engine, err = filepath.Abs(engine)
		if err != nil {
			return nil, err
		}
		name := "mcpbench-" + strings.ToLower(rand.Text())
		// Killing the engine's client leaves the container running.
		remove := []string{engine, "rm", "--force", "--volumes"}
		guard := watchdog.Start(os.Environ(), removeTwice, remove...)
		guard.Guard(name)
		run := stdio.Process{Argv: slices.Insert(argv, 2, "--name="+name), Dir: p.Dir, Env: env, Partial: p.Partial, Grace: p.Grace}
		return dialWithCleanup(ctx, run, toClient, func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTimeout)
			defer cancel()
			// It fails where --rm came first. If it hangs, the watchdog tries again.
			_ = watchdog.Detach(exec.CommandContext(ctx, engine, append(remove[1:], name)...)).Run()
			if ctx.Err() == nil {
				guard.Release()
			}
		})
	}
}
