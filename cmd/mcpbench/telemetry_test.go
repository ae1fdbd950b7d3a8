package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracesvc "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// exporting runs mcpbench in dir with a collector at endpoint, as a client that makes one call.
func exporting(t *testing.T, dir, endpoint string, args ...string) (stdout, stderr string) {
	t.Helper()
	for name, text := range map[string]string{
		"docs.yaml":       "tools: [{name: search, annotations: {readOnlyHint: true}, replies: [{text: 25 days}]}]",
		"mcpbench.yaml":   "servers: {docs: {fake: docs.yaml}}",
		"a.scenario.yaml": "{name: find, servers: {docs: {fake: docs.yaml}}, steps: [{call: mcp.docs.search}]}",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	cmd := exec.CommandContext(t.Context(), "mcpbench", args...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=" + endpoint}
	tool := "search"
	if args[0] == "serve" {
		tool = "docs__search"
	}
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}
` + string(wire.NewRequest("2", "tools/call", wire.Object("name", wire.Quote(tool)))) + "\n")
	var out, errOut strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errOut
	require.NoError(t, cmd.Run(), &errOut)
	return out.String(), errOut.String()
}

func TestCommandsExportSpans(t *testing.T) {
	t.Parallel()
	names := make(chan string, 100)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export tracesvc.ExportTraceServiceRequest
		body, err := io.ReadAll(r.Body)
		if assert.NoError(t, err) && assert.NoError(t, proto.Unmarshal(body, &export)) {
			for _, span := range export.ResourceSpans[0].ScopeSpans[0].Spans {
				names <- span.Name
			}
		}
	}))
	defer collector.Close()
	dir := t.TempDir()
	for _, c := range []struct{ command, session string }{
		{"record --name docs mcpbench fake docs.yaml", "mcpbench record docs"},
		{"trace otlp last", "mcpbench record docs"},
		{"run", "mcpbench run find"},
		{"serve", "mcpbench serve default"},
	} {
		_, stderr := exporting(t, dir, collector.URL, strings.Fields(c.command)...)
		assert.Empty(t, stderr)
		var got []string
		for len(names) > 0 {
			got = append(got, <-names)
		}
		assert.Subset(t, got, []string{c.session, "tools/call search"}, c.command)
	}
}

func TestBrokenCollectorCostsOnlyAWarning(t *testing.T) {
	t.Parallel()
	collector := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer collector.Close()
	dir := t.TempDir()
	stdout, stderr := exporting(t, dir, collector.URL, "record", "mcpbench", "fake", "docs.yaml")
	assert.Contains(t, stdout, "25 days")
	assert.Regexp(t, `^mcpbench: warning: export by OTLP: .*\n$`, stderr)
	stdout, _ = exporting(t, dir, collector.URL, "trace", "calls")
	assert.Contains(t, stdout, "search")
}
