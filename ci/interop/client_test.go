//go:build interop

package interop

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// A plan is a session of the official TypeScript client; see ci/node/client.mjs.
type plan struct {
	Command []string          `json:"command,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	SSE     bool              `json:"sse,omitempty"`
	Era     string            `json:"era,omitempty"`
	Accept  bool              `json:"accept,omitempty"`
	Calls   []clientCall      `json:"calls"`
}

type clientCall struct {
	Tool     string         `json:"tool,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
	Method   string         `json:"method,omitempty"`
	Params   map[string]any `json:"params,omitempty"`
	Progress bool           `json:"progress,omitempty"`
}

// client runs a plan, and returns {protocol, answers}.
func (w workspace) client(p plan) gjson.Result {
	w.t.Helper()
	text, err := json.Marshal(p)
	require.NoError(w.t, err)
	return gjson.Parse(w.node(rig.Script("client.mjs"), string(text)))
}

// listening starts mcpbench with arguments that include --listen, and returns
// its URL. Stop interrupts it and returns its exit status and stderr.
func (w workspace) listening(args ...string) (url string, stop func() (int, string)) {
	w.t.Helper()
	return w.started(rig.Command(w.dir, rig.Bin("mcpbench"), args...))
}

func (w workspace) started(cmd *exec.Cmd) (url string, stop func() (int, string)) {
	w.t.Helper()
	pipe, err := cmd.StderrPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, cmd.Start())
	var rest bytes.Buffer
	lines := bufio.NewReader(pipe)
	for url == "" && err == nil {
		var line string
		line, err = lines.ReadString('\n')
		rest.WriteString(line)
		_, url, _ = strings.Cut(strings.TrimSpace(line), "listening at ")
	}
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(&rest, lines) })
	stop = sync.OnceValues(func() (int, string) {
		_ = cmd.Process.Signal(os.Interrupt)
		copying.Wait()
		_ = cmd.Wait()
		return cmd.ProcessState.ExitCode(), rest.String()
	})
	w.t.Cleanup(func() { stop() })
	if url == "" {
		_, stderr := stop()
		require.FailNow(w.t, "no URL was printed", stderr)
	}
	return url, stop
}
