// Package hostrun identifies the run of the agent host that started this
// process, so that the servers of one run can be told from those of another.
package hostrun

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A process is what the system tells of one.
type process struct {
	id, parent int
	// started is in the system's own unit, and never changes.
	started int64
	// argv is empty where the system does not say.
	argv []string
	// input names what its stdin is. It is empty where the system does not say.
	input string
}

// ID returns a name that no other run of a host has, or "" if no host started
// this process. A host is the nearest ancestor that is more than a launcher.
func ID() string {
	// A terminal or a file is no host's end of a conversation.
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return ""
	}
	self, err := readSelf()
	if err != nil {
		return ""
	}
	host, found := findHost(self, readProcess)
	if !found {
		return ""
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%s %d %d", system(), host.id, host.started)))
}

func findHost(self process, read func(id int) (process, error)) (host process, found bool) {
	const mostLaunchers = 32
	child := self
	for range mostLaunchers {
		p, err := read(child.parent)
		// A parent that is younger than its child has the id of one that is gone.
		if err != nil || p.started > child.started || p.isPrompt() {
			break
		}
		if !p.launches(child) && !p.relays(read) {
			return p, true
		}
		child = p
	}
	return process{}, false
}

var (
	shells = strings.Fields("sh bash dash ash zsh ksh fish csh tcsh cmd powershell pwsh")
	// Claude Desktop on macOS starts each server through its helper, disclaimer.
	launchers = strings.Fields(`env nice nohup timeout time sudo arch caffeinate disclaimer npm npx npm-cli npx-cli pnpm pnpx yarn bunx
		uv uvx pipx poetry go mise asdf volta direnv dotenv dotenvx op doppler`)
)

// launches reports whether p only stands between a host and child.
func (p process) launches(child process) bool {
	if p.input != "" && child.input != "" {
		return p.input == child.input || slices.Contains(launchers, p.program())
	}
	return slices.Contains(shells, p.program()) || slices.Contains(launchers, p.program())
}

// relays reports whether p is a shell that was given a pipe of its own to serve
// on, and a command line, such as sh -c 'tee log | server'.
func (p process) relays(read func(id int) (process, error)) bool {
	piped := strings.HasPrefix(p.input, "pipe:") || strings.HasPrefix(p.input, "socket:")
	if !piped || !slices.Contains(shells, p.program()) || !slices.Contains(p.argv, "-c") && !slices.Contains(p.argv, "-lc") {
		return false
	}
	parent, err := read(p.parent)
	return err == nil && parent.input != p.input
}

// isPrompt reports whether p is a shell that a person types at, whose commands have nothing in common.
func (p process) isPrompt() bool {
	return slices.Contains(shells, p.program()) && !slices.ContainsFunc(p.argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}

// program returns the name of what p runs, which for node is its script.
func (p process) program() string {
	for _, arg := range p.argv[:min(2, len(p.argv))] {
		// npm writes its command over its arguments: "npm exec mcpbench".
		if strings.HasPrefix(arg, "npm ") {
			return "npm"
		}
		name := strings.ToLower(arg[strings.LastIndexAny(arg, `/\`)+1:])
		name, _, _ = strings.Cut(strings.TrimPrefix(name, "-"), ".") // a login shell is -bash
		if name != "node" {
			return name
		}
	}
	return ""
}
