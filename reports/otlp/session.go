package otlp

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/version"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A sessionSpans turns the redacted events of one trace into spans and measurements.
type sessionSpans struct {
	trace.Session
	payloads bool
	tracer   oteltrace.Tracer
	meter    metric.Meter
	root     oteltrace.Span
	pairer   *trace.Pairer
	conns    map[int]*connectionState
	clock    attribute.KeyValue

	resources heldResources
}

type connectionState struct {
	opened   time.Duration
	closed   bool
	protocol string
	// session is the Mcp-Session-Id that the server gave, as redacted.
	session string
	network []attribute.KeyValue
	// callers holds the trace context in the headers of each request in
	// flight, by id.
	callers map[string]oteltrace.SpanContext
}

func (x *Exporter) newSessionSpans(info trace.Session) *sessionSpans {
	const scope = "github.com/mcpbench/mcpbench"
	s := &sessionSpans{
		Session: info, payloads: x.payloads && !info.Summary, conns: map[int]*connectionState{},
		tracer: x.spans.Tracer(scope, oteltrace.WithInstrumentationVersion(version.String())),
		meter:  x.metrics.Meter(scope, metric.WithInstrumentationVersion(version.String())),
		clock:  attribute.String("mcpbench.clock", "real"),
	}
	if info.Simulated {
		s.clock = attribute.String("mcpbench.clock", "simulated")
	}
	s.pairer = trace.NewPairer(trace.ClientSide, s.request)
	// CI systems pass their trace context in the environment.
	job := spanContext(os.Getenv("TRACEPARENT"), os.Getenv("TRACESTATE"))
	_, s.root = s.tracer.Start(oteltrace.ContextWithSpanContext(context.Background(), job),
		strings.TrimSpace("mcpbench "+string(info.Origin)+" "+attributeText(info.Name)), oteltrace.WithTimestamp(info.Started),
		oteltrace.WithAttributes(attribute.String("mcpbench.origin", string(info.Origin)), s.clock))
	if info.ID != 0 {
		s.root.SetAttributes(attribute.Int64("mcpbench.session.id", info.ID))
	}
	return s
}

func spanContext(traceparent, tracestate string) oteltrace.SpanContext {
	carrier := propagation.MapCarrier{"traceparent": traceparent, "tracestate": tracestate}
	return oteltrace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
}

// attributeText makes a name or a message from a session fit to export.
func attributeText(text string) string {
	const longest = 1000
	return escape.Controls(words.Shorten(text, longest))
}

func (s *sessionSpans) add(e *trace.Event) {
	s.Duration = max(s.Duration, e.At)
	switch {
	case e.Open != nil:
		s.conns[e.Conn] = &connectionState{opened: e.At, network: networkAttributes(e.Open), callers: map[string]oteltrace.SpanContext{}}
	case e.Call != nil && s.Origin != trace.Recorded:
		s.span(e.Call, s.Origin == trace.Served)
	case e.Note != nil && e.Note.Kind != trace.Began && e.Note.Kind != trace.Probed:
		s.note(e.Note, e.At)
	}
	s.pairer.Add(e)
	c, f := s.conns[e.Conn], &e.Frame
	if c == nil || !e.IsFrame() || e.Side&trace.ClientSide == 0 {
		return
	}
	if e.From == trace.Server && f.Kind == wire.End {
		s.closeConnection(c, e.At, f.Exit)
	}
	if e.From == trace.Server && f.HTTP != nil {
		c.session = cmp.Or(f.HTTP.Header.Get("Mcp-Session-Id"), c.session)
	}
	if e.From == trace.Client && f.HTTP != nil && f.HTTP.Header.Get("Traceparent") != "" {
		msgs, _ := wire.Parse(f.Data)
		for _, m := range msgs {
			if m.Type == wire.Request {
				c.callers[m.ID] = spanContext(f.HTTP.Header.Get("Traceparent"), f.HTTP.Header.Get("Tracestate"))
			}
		}
	}
}

func networkAttributes(conn *trace.Conn) []attribute.KeyValue {
	if conn.Transport != "http" && conn.Transport != "sse" {
		return []attribute.KeyValue{attribute.String("network.transport", "pipe")}
	}
	attrs := []attribute.KeyValue{attribute.String("network.transport", "tcp"), attribute.String("network.protocol.name", "http")}
	if u, err := url.Parse(conn.URL); err == nil && u.Host != "" {
		port, _ := strconv.Atoi(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
		attrs = append(attrs, attribute.String("server.address", attributeText(u.Hostname())), attribute.Int("server.port", port))
	}
	return attrs
}

// request takes each request that the pairer finds. The harness logs its
// calls itself, with more than the frames show.
func (s *sessionSpans) request(call *trace.Call) {
	if c := s.conns[call.Conn]; c != nil {
		if call.Method == "initialize" {
			c.protocol = gjson.Get(call.Result, "protocolVersion").Str
		} else if c.protocol == "" && call.Outcome == trace.OK {
			c.protocol = gjson.Get(call.Params, wire.VersionPath).Str
		}
	}
	if s.Origin == trace.Recorded || !trace.IsCall(call.Method) {
		s.span(call, false)
	}
}

func (s *sessionSpans) note(n *trace.Note, at time.Duration) {
	var attrs []attribute.KeyValue
	if n.Server != "" {
		attrs = append(attrs, attribute.String("mcpbench.server", attributeText(n.Server)))
	}
	if n.Tool != "" {
		attrs = append(attrs, attribute.String("gen_ai.tool.name", attributeText(n.Tool)))
	}
	switch {
	case n.Kind == trace.Injected:
		attrs = append(attrs, attribute.String("mcpbench.fault", attributeText(n.Text)))
	case n.Text != "" && s.payloads: // a cause may quote the server
		attrs = append(attrs, attribute.String("mcpbench.reason", attributeText(n.Text)))
	}
	s.root.AddEvent("mcpbench."+string(n.Kind), oteltrace.WithTimestamp(s.Started.Add(at)), oteltrace.WithAttributes(attrs...))
}

func (s *sessionSpans) closeConnection(c *connectionState, at time.Duration, exit *wire.Exit) {
	if c.closed {
		return
	}
	c.closed = true
	attrs := s.connectionAttributes(c)
	if exit != nil && exit.Code != 0 {
		attrs = append(attrs, attribute.String("error.type", "exit_"+strconv.Itoa(exit.Code)))
	}
	s.measure("mcp.client.session.duration", at-c.opened, attrs)
}

func (s *sessionSpans) connectionAttributes(c *connectionState) []attribute.KeyValue {
	attrs := append([]attribute.KeyValue{s.clock}, c.network...)
	if c.protocol != "" {
		attrs = append(attrs, attribute.String("mcp.protocol.version", attributeText(c.protocol)))
	}
	return attrs
}

func (s *sessionSpans) measure(name string, d time.Duration, attrs []attribute.KeyValue) {
	// Only a bad name is an error, and the meter keeps the instrument.
	histogram, _ := s.meter.Float64Histogram(name, metric.WithUnit("s"),
		metric.WithExplicitBucketBoundaries(0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300))
	histogram.Record(context.Background(), d.Seconds(), metric.WithAttributes(attrs...))
}

// end takes the redactor that has seen the whole session.
func (s *sessionSpans) end(r *redact.Redactor) {
	s.resources.release(r)
	for _, conn := range slices.Sorted(maps.Keys(s.conns)) {
		s.closeConnection(s.conns[conn], s.Duration, nil)
	}
	if s.Origin == trace.Served {
		s.measure("mcp.server.session.duration", s.Duration, []attribute.KeyValue{s.clock})
	}
	if s.Incomplete != "" {
		s.root.SetStatus(codes.Error, "the recording is incomplete")
	}
	s.root.End(oteltrace.WithTimestamp(s.Started.Add(s.Duration)))
}
