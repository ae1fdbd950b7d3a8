// Package drive runs a real agent host against a scripted model, with each of
// its servers behind our taps and faults. Its product is a trace that the
// scorer reads like any other.
package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/shlex"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
)

// A launch is what a host is started with.
type launch struct {
	stage *config.Stage
	// url is the scripted model's base, without /v1.
	url    string
	prompt string
}

// A Driver starts one host, any number of times.
type Driver struct {
	// Host is nil for a command template.
	Host *host.Host
	// OwnModel marks a template that takes no scripted model.
	OwnModel bool

	// program is Host's, and is empty for a command template.
	program host.Program
	argv    []string
	// bridge is the command that a host is given as a stdio server.
	bridge  []string
	version func() string
}

// The placeholders of a command template.
const (
	urlHolder     = "{url}"
	serversHolder = "{mcp_config}"
	promptHolder  = "{prompt}"
)

// New returns the driver for a host that can be driven, given by its name or
// its path, or for a command template. Bridge is a command that calls Bridge
// with its further arguments.
func New(command string, bridge []string) (*Driver, error) {
	argv, err := splitCommand(command)
	if err != nil {
		return nil, err
	}
	d := &Driver{argv: argv, bridge: bridge}
	switch h := hosts.Named(strings.TrimSuffix(filepath.Base(argv[0]), filepath.Ext(argv[0]))); {
	case len(argv) == 1 && h != nil && h.Program != nil:
		d.Host, d.program = h, *h.Program
	case !strings.Contains(command, serversHolder):
		return nil, diag.Pos{File: "--drive"}.Errorf("%q is neither a host that can be driven nor a command template", command).
			Hintf("give %s, or a command that takes %s and, for the scripted model, %s", strings.Join(hosts.Drivable(), ", "), serversHolder, urlHolder)
	default:
		d.OwnModel = !strings.Contains(command, urlHolder)
	}
	if err := d.findProgram(); err != nil {
		return nil, err
	}
	d.version = sync.OnceValue(d.askVersion)
	return d, nil
}

func splitCommand(command string) ([]string, error) {
	if _, err := os.Stat(command); err == nil {
		return []string{command}, nil // a path may hold spaces and backslashes
	}
	argv, err := shlex.Split(command)
	if err != nil || len(argv) == 0 {
		return nil, fmt.Errorf("--drive %q is not a command: check its quotes", command)
	}
	return argv, nil
}

// findProgram makes the program's path absolute, as it is started in another folder.
func (d *Driver) findProgram() error {
	path, err := exec.LookPath(d.argv[0])
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		d.argv[0] = path
		return nil
	}
	missing := diag.Pos{File: "--drive"}.Errorf("cannot run %s: %v", d.argv[0], cmp.Or(errors.Unwrap(err), err))
	if d.Host != nil {
		missing.Hint = fmt.Sprintf("install it (%s), give its path, or imitate it with --host %s", d.program.Install, d.Host.Name)
	}
	return missing
}

// Name names the host and its version, for a report.
func (d *Driver) Name() string {
	if d.Host == nil {
		return filepath.Base(d.argv[0])
	}
	return d.Host.Name + " " + d.version()
}

func (d *Driver) askVersion() string {
	const unknown, timeout = "of unknown version", time.Minute
	home, err := os.MkdirTemp("", "mcpbench")
	if err != nil {
		return unknown
	}
	defer os.RemoveAll(home)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, d.argv[0], "--version")
	cmd.Dir, cmd.Env = home, minimalEnv(home)
	out, _ := cmd.Output() // without output, the version is unknown
	words := strings.Fields(string(out))
	if i := slices.IndexFunc(words, func(w string) bool { return '0' <= w[0] && w[0] <= '9' }); i >= 0 {
		return words[i]
	}
	return unknown
}

// minimalEnv is what a program needs to run at all, with every folder of the user's moved.
func minimalEnv(home string) []string {
	var env []string
	for _, name := range host.Builtin.Inherits {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP"} {
		env = append(env, name+"="+home)
	}
	return env
}

// placeholderKey satisfies a client that will not start without a key.
const placeholderKey = "mcpbench-needs-no-key"

func (d *Driver) command(ctx context.Context, l launch) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.argv[0])
	if d.Host != nil {
		args, env := d.program.Start(host.Invocation{
			ModelURL: l.url, APIKey: placeholderKey, ApprovalURL: l.url + approvalPath, Prompt: l.prompt, Args: l.stage.Args,
		})
		// Whatever the host would still send elsewhere goes to us, and is refused.
		proxy := l.url[:strings.LastIndexByte(l.url, '/')]
		offline := []string{"HTTPS_PROXY=" + proxy, "HTTP_PROXY=" + proxy, "NO_PROXY=127.0.0.1", "DO_NOT_TRACK=1"}
		cmd.Args, cmd.Dir = append(cmd.Args, args...), l.stage.Dir
		cmd.Env = slices.Concat(minimalEnv(l.stage.Home), l.stage.Env, offline, env)
		return cmd
	}
	fill := strings.NewReplacer(urlHolder, l.url, serversHolder, l.stage.ServersFile, promptHolder, l.prompt)
	for _, word := range d.argv[1:] {
		cmd.Args = append(cmd.Args, fill.Replace(word))
	}
	if !d.OwnModel {
		cmd.Env = append(minimalEnv(l.stage.Home), "OPENAI_BASE_URL="+l.url+"/v1", "ANTHROPIC_BASE_URL="+l.url,
			"OPENAI_API_KEY="+placeholderKey, "ANTHROPIC_API_KEY="+placeholderKey)
	}
	return cmd
}
