package hostrun

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheHostIsTheNearestAncestorThatIsNoLauncher(t *testing.T) {
	// Each lists the ancestors from the parent up, as "arg|arg<input". A star marks the host.
	for name, ancestors := range map[string][]string{
		"directly":                    {"*claude<tty", "-bash<tty"},
		"any program that hands on":   {"python3|launch.py<pipe", "my-tool<pipe", "*node|gemini<tty"},
		"a host that hides its input": {"sh|-c|x<pipe", "*codex", "node|codex.js<tty"},
		"a script with its own pipes": {"*bash|host.sh<tty", "bash<tty"},
		"a shell that relays":         {"sh|-c|tee x ! y<socket:[2]", "*claude<tty"},
		"a shell that is the host":    {"*sh|-c|a ! b<pipe:[2]", "make<pipe:[2]"},
		"a launcher that relays":      {"uvx|mcpbench<other", "*claude<tty"},
		"npx on macOS":                {"sh|-c|mcpbench", "npm exec mcpbench", "/Applications/Claude.app/disclaimer|npx", "*Claude"},
		"npx on Windows":              {`C:\Windows\CMD.EXE|/d|/c|x`, `C:\Program Files\node.exe|C:\npm\npx-cli.js`, `cmd.exe|/c|npx`, `*node.exe|cli.js`},
		"typed at a prompt":           {"-zsh<tty", "Terminal"},
		"typed behind a launcher":     {"node|/usr/bin/npx", "pwsh.exe|-NoLogo", "WindowsTerminal.exe"},
		"only launchers":              {"sh|-c|x<pipe"},
	} {
		want, table := 0, map[int]process{}
		for i, text := range ancestors {
			text, isHost := strings.CutPrefix(text, "*")
			command, input, _ := strings.Cut(text, "<")
			table[i+1] = process{id: i + 1, parent: i + 2, argv: strings.Split(command, "|"), input: input}
			if isHost {
				want = i + 1
			}
		}
		host, found := findHost(process{parent: 1, input: "pipe"}, func(id int) (process, error) {
			if p, ok := table[id]; ok {
				return p, nil
			}
			return process{}, fs.ErrNotExist
		})
		assert.Equal(t, want, host.id, name)
		assert.Equal(t, want != 0, found, name)
	}
}

func TestAProcessThatTookTheIDOfADeadParentIsNoHost(t *testing.T) {
	_, found := findHost(process{parent: 1, started: 5}, func(int) (process, error) { return process{id: 1, started: 6}, nil })
	assert.False(t, found)
}
