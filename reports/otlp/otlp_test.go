package otlp

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	metricsvc "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	tracesvc "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestMain(m *testing.M) { testhome.Wrap(m).Run() }

// A collector decodes what is exported to it.
type collector struct {
	tracesvc.UnimplementedTraceServiceServer
	mu      sync.Mutex
	raw     string
	spans   map[string]*tracepb.Span
	metrics map[string]*metricspb.Metric
}

func (c *collector) Export(_ context.Context, req *tracesvc.ExportTraceServiceRequest) (*tracesvc.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, span := range req.ResourceSpans[0].ScopeSpans[0].Spans {
		c.spans[span.Name] = span
	}
	return &tracesvc.ExportTraceServiceResponse{}, nil
}

// useEnv leaves only the given telemetry settings in the environment.
func useEnv(t *testing.T, pairs ...string) {
	t.Helper()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") || name == "TRACEPARENT" {
			t.Setenv(name, "")
		}
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func newCollector(t *testing.T, env ...string) *collector {
	t.Helper()
	c := &collector{spans: map[string]*tracepb.Span{}, metrics: map[string]*metricspb.Metric{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		var spans tracesvc.ExportTraceServiceRequest
		var metrics metricsvc.ExportMetricsServiceRequest
		if r.URL.Path == "/v1/traces" && assert.NoError(t, proto.Unmarshal(body, &spans)) {
			_, _ = c.Export(r.Context(), &spans)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.raw += string(body)
		if r.URL.Path == "/v1/metrics" && assert.NoError(t, proto.Unmarshal(body, &metrics)) {
			for _, m := range metrics.ResourceMetrics[0].ScopeMetrics[0].Metrics {
				c.metrics[m.Name] = m
			}
		}
	}))
	t.Cleanup(server.Close)
	useEnv(t, append(env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL)...)
	return c
}

func attributesOf(list []*commonpb.KeyValue) map[string]string {
	attrs := map[string]string{}
	for _, kv := range list {
		switch v := kv.Value.Value.(type) {
		case *commonpb.AnyValue_IntValue:
			attrs[kv.Key] = fmt.Sprint(v.IntValue)
		case *commonpb.AnyValue_BoolValue:
			attrs[kv.Key] = fmt.Sprint(v.BoolValue)
		default:
			attrs[kv.Key] = kv.Value.GetStringValue()
		}
	}
	return attrs
}

const (
	callerTrace, callerSpan, proxySpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7", "1111111111111111"
	sessionSecret                      = "canary-0123456789"
)

// recording is a session over HTTP in which each frame takes 10 ms.
func recording() *trace.Trace {
	tr := &trace.Trace{Session: trace.Session{Origin: trace.Recorded, Name: "docs", Started: time.Unix(1_800_000_000, 0)}}
	tr.Write(trace.Event{Conn: 1, Open: &trace.Conn{Server: "docs", Transport: "http", URL: "https://docs.example/mcp"}})
	for i, message := range []string{
		`{"id":0,"method":"initialize","params":{}}`,
		`{"id":0,"result":{"protocolVersion":"2025-11-25","serverInfo":{"name":"d","version":"1.2"}}}`,
		`{"id":"a","method":"tools/call","params":{"name":"search","arguments":{"query":"holiday","password":"` + sessionSecret +
			`"},"_meta":{"traceparent":"00-` + callerTrace + `-` + callerSpan + `-01"}}}`,
		`{"id":"a","result":{"content":[{"type":"text","text":"25 days"}]}}`,
		`{"id":2,"method":"tools/call","params":{"name":"broken"}}`,
		`{"id":2,"result":{"isError":true,"content":[{"type":"text","text":"private cause"}]}}`,
		`{"id":3,"method":"resources/read","params":{"uri":"file:///` + sessionSecret + `"}}`,
		`{"id":3,"error":{"code":-32602,"message":"private cause"}}`,
		`{"id":4,"method":"prompts/get","params":{"name":"odd\u001b` + "\xff" + `"}}`,
	} {
		e := trace.Event{At: time.Duration(i) * 10 * time.Millisecond, Conn: 1, From: trace.Peer(i % 2), Side: trace.BothSides}
		e.Frame = wire.Frame{Data: []byte(message)}
		if i == 2 || i == 4 {
			e.Frame.HTTP = &wire.HTTP{Method: "POST", Header: http.Header{"Traceparent": {"00-" + callerTrace + "-" + proxySpan + "-01"}}}
		}
		if i == 1 {
			head := wire.Frame{Kind: wire.Head, HTTP: &wire.HTTP{Status: 200, Header: http.Header{"Mcp-Session-Id": {"session-1"}}}}
			tr.Write(trace.Event{At: e.At, Conn: 1, From: trace.Server, Side: trace.BothSides, Frame: head})
		}
		tr.Write(e)
	}
	return tr
}

func exportTrace(t *testing.T, tr *trace.Trace, live bool) error {
	t.Helper()
	redactor, err := redact.New(redact.Rules{}, nil)
	require.NoError(t, err)
	exporter, err := Start(live)
	require.NoError(t, err)
	require.NotNil(t, exporter)
	if !live {
		exporter.Export(tr, redactor)
		return exporter.Close()
	}
	write, end := exporter.Follow(tr.Session, redactor)
	for _, e := range tr.Events {
		write(e)
	}
	end()
	return exporter.Close()
}

func TestSpansFollowTheMCPConventions(t *testing.T) {
	for _, live := range []bool{true, false} {
		c := newCollector(t)
		require.NoError(t, exportTrace(t, recording(), live))
		require.Len(t, c.spans, 6)
		root, search := c.spans["mcpbench record docs"], c.spans["tools/call search"]
		assert.Equal(t, tracepb.Span_SPAN_KIND_INTERNAL, root.Kind)
		assert.Equal(t, root.SpanId, c.spans["initialize"].ParentSpanId)

		assert.Equal(t, tracepb.Span_SPAN_KIND_CLIENT, search.Kind)
		assert.Equal(t, []uint64{1_800_000_000_020e6, 1_800_000_000_030e6}, []uint64{search.StartTimeUnixNano, search.EndTimeUnixNano})
		assert.Equal(t, callerTrace+callerSpan, hex.EncodeToString(append(search.TraceId, search.ParentSpanId...)))
		require.Len(t, search.Links, 2)
		assert.Equal(t, proxySpan, hex.EncodeToString(search.Links[0].SpanId))
		assert.Equal(t, root.SpanId, search.Links[1].SpanId)
		assert.Subset(t, attributesOf(search.Attributes), map[string]string{
			string(semconv.McpMethodNameKey): "tools/call", string(semconv.GenAIToolNameKey): "search",
			string(semconv.GenAIOperationNameKey): "execute_tool", string(semconv.JSONRPCRequestIDKey): "a",
			string(semconv.McpProtocolVersionKey): "2025-11-25", string(semconv.NetworkTransportKey): "tcp",
			string(semconv.ServerAddressKey): "docs.example", string(semconv.ServerPortKey): "443", string(semconv.McpSessionIDKey): "session-1",
			"mcpbench.server": "docs", "mcpbench.server.version": "1.2", "mcpbench.tokens.result": "2", "mcpbench.clock": "real",
		})

		broken := c.spans["tools/call broken"]
		assert.Equal(t, proxySpan, hex.EncodeToString(broken.ParentSpanId))
		assert.Equal(t, tracepb.Status_STATUS_CODE_ERROR, broken.Status.Code)
		assert.Equal(t, "tool_error", attributesOf(broken.Attributes)["error.type"])
		assert.Subset(t, attributesOf(c.spans["resources/read"].Attributes),
			map[string]string{"error.type": "-32602", string(semconv.RPCResponseStatusCodeKey): "-32602"})
		assert.Equal(t, "unavailable", attributesOf(c.spans[`prompts/get odd\x1b\xff`].Attributes)["error.type"])

		durations := c.metrics["mcp.client.operation.duration"]
		assert.Equal(t, "s", durations.Unit)
		require.Len(t, durations.GetHistogram().DataPoints, 5)
		assert.Equal(t, []float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300}, durations.GetHistogram().DataPoints[0].ExplicitBounds)
		assert.InDelta(t, 0.08, c.metrics["mcp.client.session.duration"].GetHistogram().DataPoints[0].GetSum(), 1e-9)
	}
}

func TestHarnessCallsCarryPolicyAndFaults(t *testing.T) {
	for origin, kind := range map[trace.Origin]tracepb.Span_SpanKind{
		trace.Run: tracepb.Span_SPAN_KIND_CLIENT, trace.Served: tracepb.Span_SPAN_KIND_SERVER,
	} {
		c := newCollector(t, "TRACEPARENT=00-"+callerTrace+"-"+callerSpan+"-01")
		tr := recording()
		tr.Origin, tr.Simulated = origin, true
		tr.Write(trace.Event{Note: &trace.Note{Kind: trace.Injected, Server: "docs", Text: "hang"}})
		tr.Write(trace.Event{Call: &trace.Call{
			Server: "docs", Method: trace.CallTool, Target: "wipe", Outcome: trace.Timeout, Fault: "hang",
			Decision: &trace.Decision{Action: "ask", Class: "write", Approved: true},
		}})
		require.NoError(t, exportTrace(t, tr, false))
		require.Len(t, c.spans, 3, "the frames of calls add no second span")
		root, wipe := c.spans["mcpbench "+string(origin)+" docs"], c.spans["tools/call wipe"]
		assert.Equal(t, callerSpan, hex.EncodeToString(root.ParentSpanId))
		assert.Equal(t, "mcpbench.injected", root.Events[0].Name)
		assert.Equal(t, kind, wipe.Kind)
		assert.Equal(t, root.SpanId, wipe.ParentSpanId)
		assert.Subset(t, attributesOf(wipe.Attributes), map[string]string{
			"error.type": "timeout", "mcpbench.fault": "hang", "mcpbench.clock": "simulated",
			"mcpbench.policy.action": "ask", "mcpbench.policy.class": "write", "mcpbench.policy.approved": "true",
		})
		assert.Equal(t, origin == trace.Served, c.metrics["mcp.server.operation.duration"] != nil)
	}
}

func TestPayloadsAreExportedOnlyOnRequestAndRedacted(t *testing.T) {
	for _, live := range []bool{true, false} {
		c := newCollector(t)
		require.NoError(t, exportTrace(t, recording(), live))
		assert.NotRegexp(t, "holiday|25 days|private cause|canary", c.raw)

		c = newCollector(t, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true")
		require.NoError(t, exportTrace(t, recording(), live))
		attrs := attributesOf(c.spans["tools/call search"].Attributes)
		assert.Contains(t, attrs[string(semconv.GenAIToolCallArgumentsKey)], `{"query":"holiday","password":"REDACTED`)
		assert.Contains(t, attrs[string(semconv.GenAIToolCallResultKey)], "25 days")
		assert.Equal(t, "private cause", c.spans["tools/call broken"].Status.Message)
		assert.NotContains(t, c.raw, "canary")
	}
}

func TestExportOverGRPC(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	c, server := &collector{spans: map[string]*tracepb.Span{}}, grpc.NewServer()
	tracesvc.RegisterTraceServiceServer(server, c)
	go server.Serve(listener) //nolint:errcheck // the export shows whether it serves
	defer server.Stop()
	useEnv(t, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://"+listener.Addr().String(), "OTEL_EXPORTER_OTLP_PROTOCOL=grpc")
	require.NoError(t, exportTrace(t, recording(), false))
	assert.Len(t, c.spans, 6)

	clear(c.spans)
	useEnv(t, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+listener.Addr().String(), "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_EXPORTER_OTLP_INSECURE=true")
	require.NoError(t, exportTrace(t, recording(), false))
	assert.Len(t, c.spans, 6, "an endpoint written as host:port")
}

func TestExportIsOffUnlessAskedFor(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1"
	for _, env := range [][]string{
		{}, {"OTEL_SERVICE_NAME=x"}, {endpoint, "OTEL_SDK_DISABLED=true"}, {endpoint, "OTEL_TRACES_EXPORTER=none", "OTEL_METRICS_EXPORTER=prometheus"},
	} {
		useEnv(t, env...)
		exporter, err := Start(true)
		require.NoError(t, err)
		assert.Nil(t, exporter, env)
		require.NoError(t, exporter.Close())
	}
	for want, env := range map[string][]string{
		"not an http or https URL": {"OTEL_EXPORTER_OTLP_ENDPOINT=collector:4318"},
		"unknown OTLP protocol":    {endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=udp"},
	} {
		useEnv(t, env...)
		_, err := Start(true)
		assert.ErrorContains(t, err, want)
	}
}

func TestSilentCollectorDoesNotHoldALiveSession(t *testing.T) {
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer server.Close()
	defer close(release)
	useEnv(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_BSP_MAX_QUEUE_SIZE=1")
	assert.ErrorContains(t, exportTrace(t, recording(), true), "did not answer within 1s")
}

func TestRefusedExportIsAnError(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	useEnv(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL)
	assert.ErrorContains(t, exportTrace(t, recording(), false), "404")
}
