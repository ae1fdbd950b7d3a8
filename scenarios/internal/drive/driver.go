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

	"github.com/google/shlex"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
)

// A dialect is what must be known to run one host unattended. How the host
// treats its servers is in package host, and its files in package config.
type dialect struct {
	// install is the npm package.
	install string
	// launch returns the arguments and the variables.
	launch func(l launch) (args, env []string)
	// readResource is the host's own tool that takes a server and a URI.
	readResource string
	// asks says that the host puts its approvals to the script.
	asks bool
	// refusal is in what the model is told of a call that needed an approval
	// which nobody could give, and failure starts what it is told of an error.
	refusal, failure string
	// preamble starts what the host puts before each result, up to preambleEnd.
	preamble, preambleEnd string
}

// A launch is what a host is started with.
type launch struct {
	stage *config.Stage
	// url is the scripted model's base, without /v1.
	url    string
	prompt string
}

var dialects = map[string]*dialect{"claude": &claude, "codex": &codex}

// A Driver starts one host, any number of times.
type Driver struct {
	// Host is nil for a command template.
	Host *host.Host
	// OwnModel marks a template that takes no scripted model.
	OwnModel bool

	dialect *dialect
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

// New returns the driver for "claude" or "codex", for a path to either, or for
// a command template. Bridge is a command that calls Bridge with its further
// arguments.
func New(command string, bridge []string) (*Driver, error) {
	argv := []string{command}
	if _, err := os.Stat(command); err != nil { // a path may hold spaces and backslashes
		if argv, err = shlex.Split(command); err != nil || len(argv) == 0 {
			return nil, fmt.Errorf("--drive %q is not a command: check its quotes", command)
		}
	}
	name := strings.TrimSuffix(filepath.Base(argv[0]), filepath.Ext(argv[0]))
	d := &Driver{argv: argv, bridge: bridge, dialect: &dialect{}}
	switch {
	case len(argv) == 1 && dialects[name] != nil:
		d.Host, d.dialect = hosts.Named(name), dialects[name]
	case !strings.Contains(command, serversHolder):
		return nil, diag.Pos{File: "--drive"}.Errorf("%q is neither a host that can be driven nor a command template", command).
			Hintf("give claude, codex, or a command that takes %s and, for the scripted model, %s", serversHolder, urlHolder)
	default:
		d.OwnModel = !strings.Contains(command, urlHolder)
	}
	path, err := exec.LookPath(argv[0])
	if err == nil {
		d.argv[0], err = filepath.Abs(path)
	}
	if err != nil {
		missing := diag.Pos{File: "--drive"}.Errorf("cannot run %s: %v", argv[0], cmp.Or(errors.Unwrap(err), err))
		if d.Host != nil {
			missing.Hint = fmt.Sprintf("install it (npm install -g %s), give its path, or imitate it with --host %s", d.dialect.install, name)
		}
		return nil, missing
	}
	d.version = sync.OnceValue(d.askVersion)
	return d, nil
}

// Name names the host and its version, for a report.
func (d *Driver) Name() string {
	if d.Host == nil {
		return filepath.Base(d.argv[0])
	}
	return d.Host.Name + " " + d.version()
}

func (d *Driver) askVersion() string {
	const unknown = "of unknown version"
	home, err := os.MkdirTemp("", "mcpbench")
	if err != nil {
		return unknown
	}
	defer os.RemoveAll(home)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, d.argv[0], "--version")
	cmd.Dir, cmd.Env = home, bareEnv(home)
	out, _ := cmd.Output() // without output, the version is unknown
	words := strings.Fields(string(out))
	if i := slices.IndexFunc(words, func(w string) bool { return '0' <= w[0] && w[0] <= '9' }); i >= 0 {
		return words[i]
	}
	return unknown
}

// bareEnv is what a program needs to run at all, with every folder of the user's moved.
func bareEnv(home string) []string {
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

// madeUpKey satisfies a client that will not start without a key.
const madeUpKey = "mcpbench-needs-no-key"

func (d *Driver) command(ctx context.Context, l launch) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.argv[0])
	if d.Host != nil {
		args, env := d.dialect.launch(l)
		// Whatever the host would still send elsewhere goes to us, and is refused.
		proxy := l.url[:strings.LastIndexByte(l.url, '/')]
		closed := []string{"HTTPS_PROXY=" + proxy, "HTTP_PROXY=" + proxy, "NO_PROXY=127.0.0.1", "DO_NOT_TRACK=1"}
		cmd.Args, cmd.Dir = append(cmd.Args, args...), l.stage.Dir
		cmd.Env = slices.Concat(bareEnv(l.stage.Home), l.stage.Env, closed, env)
		return cmd
	}
	fill := strings.NewReplacer(urlHolder, l.url, serversHolder, l.stage.Servers, promptHolder, l.prompt)
	for _, word := range d.argv[1:] {
		cmd.Args = append(cmd.Args, fill.Replace(word))
	}
	if !d.OwnModel {
		cmd.Env = append(bareEnv(l.stage.Home), "OPENAI_BASE_URL="+l.url+"/v1", "ANTHROPIC_BASE_URL="+l.url,
			"OPENAI_API_KEY="+madeUpKey, "ANTHROPIC_API_KEY="+madeUpKey)
	}
	return cmd
}
