//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recordIn returns mcpbench record, to run with dir as its home and its store's folder.
func recordIn(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "mcpbench", append([]string{"record", "--db", "traces.db"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// inStore runs another command on the store of recordIn, and returns its stdout.
func inStore(t *testing.T, dir, stdin string, args ...string) string {
	t.Helper()
	cmd := recordIn(t, dir)
	cmd.Args, cmd.Stdin = append([]string{"mcpbench", "--db", "traces.db"}, args...), strings.NewReader(stdin)
	out, err := cmd.Output()
	require.NoError(t, err)
	return string(out)
}

func startReading(t *testing.T, cmd *exec.Cmd, pipe func() (io.ReadCloser, error)) (first string, rest io.ReadCloser) {
	t.Helper()
	rest, err := pipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	first, err = bufio.NewReader(rest).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(first), rest
}

func TestRecordForwardsTheSignalThatItGets(t *testing.T) {
	t.Parallel()
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 11, syscall.SIGTERM: 12, syscall.SIGHUP: 13} {
		cmd := recordIn(t, t.TempDir(), "sh", "-c", `trap "exit 11" INT; trap "exit 12" TERM; trap "exit 13" HUP; echo up; while :; do sleep 0.1; done`)
		_, err := cmd.StdinPipe()
		require.NoError(t, err)
		startReading(t, cmd, cmd.StdoutPipe)
		require.NoError(t, cmd.Process.Signal(signal))
		require.Error(t, cmd.Wait())
		assert.Equal(t, status, cmd.ProcessState.ExitCode(), signal)
	}
}

func TestRecordFinishesItsSessionWhenTheHostStopsReading(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := recordIn(t, dir, "sh", "-c", `echo up; while read line; do echo "$line"; done; exit 4`)
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	_, out := startReading(t, cmd, cmd.StdoutPipe)
	require.NoError(t, out.Close())
	fmt.Fprintln(in, "anyone there?")
	require.Error(t, cmd.Wait())
	assert.Equal(t, 4, cmd.ProcessState.ExitCode())
	assert.NotContains(t, inStore(t, dir, "", "trace", "list"), "incomplete")
}

func TestRecordNoticesAHostThatVanishesWhileTheServerDoesNotRead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := recordIn(t, dir, "sh", "-c", `echo up; exec sleep 600`)
	cmd.Stdin = strings.NewReader(strings.Repeat("more than a pipe holds\n", 20_000))
	_, out := startReading(t, cmd, cmd.StdoutPipe)
	require.NoError(t, out.Close())
	require.Error(t, cmd.Wait())
	assert.Equal(t, 128+int(syscall.SIGTERM), cmd.ProcessState.ExitCode())
	assert.NotContains(t, inStore(t, dir, "", "trace", "list"), "incomplete")
}

func TestASignalToRecordDoesNotReadAsACrash(t *testing.T) {
	t.Parallel()
	const ping = `{"jsonrpc":"2.0","id":1,"method":"initialize"}`
	const pong = `{"jsonrpc":"2.0","id":1,"result":{}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, pong) }))
	defer server.Close()
	for _, target := range [][]string{{"--url", server.URL}, {"sh", "-c", `read line; echo "$0"; exec sleep 600`, pong}} {
		for _, overHTTP := range []bool{false, true} {
			dir := t.TempDir()
			cmd := recordIn(t, dir, target...)
			if overHTTP {
				cmd = recordIn(t, dir, append([]string{"--listen", ":0"}, target...)...)
				announced, _ := startReading(t, cmd, cmd.StderrPipe)
				resp, err := http.Post(strings.TrimPrefix(announced, "mcpbench: listening at "), "application/json", strings.NewReader(ping))
				require.NoError(t, err)
				require.NoError(t, resp.Body.Close())
			} else {
				in, err := cmd.StdinPipe()
				require.NoError(t, err)
				fmt.Fprintln(in, ping)
				startReading(t, cmd, cmd.StdoutPipe)
			}
			require.NoError(t, cmd.Process.Signal(os.Interrupt))
			_ = cmd.Wait() // the status is the server's
			assert.Regexp(t, `(?s)→ the client.*← the server ended`, inStore(t, dir, "", "trace", "show", "last"), cmd.Args)
		}
	}
}

func TestBadRedactionRulesEndTheServerThatRecordHasStarted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "mcpbench.yaml"), []byte("redact: {patterns: ['(']}"), 0o600))
	running, inherited, err := os.Pipe()
	require.NoError(t, err)
	defer running.Close()
	cmd := recordIn(t, dir, "sh", "-c", `echo up; echo up >&2; exec sleep 600`)
	cmd.ExtraFiles = []*os.File{inherited}
	out, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Equal(t, exitCannotRun, cmd.ProcessState.ExitCode())
	assert.Contains(t, string(out), "mcpbench.yaml:1")
	assert.NotContains(t, string(out), "up\n")

	require.NoError(t, inherited.Close())
	require.NoError(t, running.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(running)
	assert.NoError(t, err, "a process still holds the pipe")
}

func TestAnUnwritableFolderCostsOnlyTheRecording(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, 0o500))
	cmd := recordIn(t, dir, "cat")
	if os.Getuid() == 0 { // no mode stops root
		cmd.Args[3] = "/proc/traces.db"
	}
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader("password=hunter22\n"), &stderr
	out, err := cmd.Output()
	require.NoError(t, err)
	assert.Equal(t, "password=hunter22\n", string(out))
	assert.Regexp(t, `(?s)^mcpbench: recording stopped: \S+traces.db: .*the session itself is not affected\n$`, stderr.String())
}

func TestRecordedAuthorizationReachesTheServerButNotTheDisk(t *testing.T) {
	t.Parallel()
	const (
		token = "CANARY-4f9a7c21d8"
		call  = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"whoami"}}`
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"you are %s"}]}}`,
			strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}))
	defer server.Close()
	dir := t.TempDir()

	assert.Contains(t, inStore(t, dir, call+"\n", "record", "--url", server.URL, "--header", "Authorization: Bearer "+token), token)

	cmd := recordIn(t, dir, "--url", server.URL, "--listen", ":0")
	announced, _ := startReading(t, cmd, cmd.StderrPipe)
	req, err := http.NewRequest(http.MethodPost, strings.TrimPrefix(announced, "mcpbench: listening at "), strings.NewReader(call))
	require.NoError(t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Contains(t, string(body), token)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.NoError(t, cmd.Wait())

	inStore(t, dir, "", "trace", "export", "all", "-o", "fixture.jsonl")
	fixture, err := os.ReadFile(filepath.Join(dir, "fixture.jsonl"))
	require.NoError(t, err)
	assert.Contains(t, string(fixture), "you are ")
	assert.NotContains(t, string(fixture), token)
	files, err := filepath.Glob(filepath.Join(dir, "traces.db*"))
	require.NoError(t, err)
	for _, file := range files {
		stored, _ := os.ReadFile(file) // one may be a folder
		assert.False(t, bytes.Contains(stored, []byte(token)), file)
	}
}
