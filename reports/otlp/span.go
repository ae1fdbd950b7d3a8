package otlp

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// span exports one request by the MCP semantic conventions. It is served if
// mcpbench answered it as a server.
func (s *sessionSpans) span(call *trace.Call, served bool) {
	conn := cmp.Or(s.conns[call.Conn], &connectionState{})
	kind, histogram := oteltrace.SpanKindClient, "mcp.client.operation.duration"
	attrs := s.connectionAttributes(conn)
	if served { // the connection behind the call is not the one that it came by
		kind, histogram, attrs = oteltrace.SpanKindServer, "mcp.server.operation.duration", []attribute.KeyValue{s.clock}
	}
	name := attributeText(call.Method)
	attrs = append(attrs, attribute.String("mcp.method.name", name), attribute.String("mcpbench.server", attributeText(call.Server)))
	target := attributeText(call.Target)
	switch call.Method {
	case trace.CallTool:
		name += " " + target
		attrs = append(attrs, attribute.String("gen_ai.tool.name", target), attribute.String("gen_ai.operation.name", "execute_tool"))
	case "prompts/get":
		name += " " + target
		attrs = append(attrs, attribute.String("gen_ai.prompt.name", target))
	}
	if call.Outcome != trace.OK {
		errorType := string(call.Outcome)
		if code := gjson.Get(call.Error, "code"); code.Type == gjson.Number {
			status := strconv.FormatInt(code.Int(), 10)
			attrs = append(attrs, attribute.String("rpc.response.status_code", status))
			if call.Outcome == trace.Error {
				errorType = status
			}
		}
		attrs = append(attrs, attribute.String("error.type", errorType))
	}
	s.measure(histogram, call.Latency(), attrs)

	parent, links := s.parent(call, conn)
	_, span := s.tracer.Start(oteltrace.ContextWithSpanContext(context.Background(), parent), name,
		oteltrace.WithSpanKind(kind), oteltrace.WithTimestamp(s.Started.Add(call.Start)),
		oteltrace.WithAttributes(attrs...), oteltrace.WithLinks(links...))
	if span.IsRecording() {
		span.SetAttributes(callDetails(call, served)...)
		span.SetAttributes(s.contents(call)...)
		if conn.session != "" && !served {
			span.SetAttributes(attribute.String("mcp.session.id", attributeText(conn.session)))
		}
	}
	if call.Outcome != trace.OK {
		description := string(call.Outcome)
		if s.payloads { // a reason quotes the result
			description = cmp.Or(attributeText(call.Reason), description)
		}
		span.SetStatus(codes.Error, description)
	}
	end := oteltrace.WithTimestamp(s.Started.Add(call.End))
	if strings.HasPrefix(call.Method, "resources/") && call.Target != "" && s.resources.hold(span, call.Target, end) {
		return
	}
	span.End(end)
}

// heldResources keeps the spans that name a resource until the session ends, as
// a later message may show that a URI holds a secret.
type heldResources struct {
	spans []heldResource
	bytes int
	// unbounded is for a session that is in memory anyway.
	unbounded bool
}

type heldResource struct {
	span oteltrace.Span
	uri  string
	end  oteltrace.SpanEndOption
}

// hold reports whether there is room. A span for which there is none goes without its URI.
func (h *heldResources) hold(span oteltrace.Span, uri string, end oteltrace.SpanEndOption) bool {
	const mostSpans, mostBytes = 1 << 14, 16 << 20
	if !h.unbounded && (len(h.spans) == mostSpans || h.bytes+len(uri) > mostBytes) {
		return false
	}
	h.spans, h.bytes = append(h.spans, heldResource{span, strings.Clone(uri), end}), h.bytes+len(uri)
	return true
}

func (h *heldResources) release(r *redact.Redactor) {
	for _, held := range h.spans {
		held.span.SetAttributes(attribute.String("mcp.resource.uri", attributeText(r.Text(held.uri))))
		held.span.End(held.end)
	}
}

// parent picks the caller's context in _meta, then that in the HTTP headers,
// then the session. The others become links.
func (s *sessionSpans) parent(call *trace.Call, conn *connectionState) (parent oteltrace.SpanContext, links []oteltrace.Link) {
	meta := gjson.Get(call.Params, "_meta")
	for _, c := range []oteltrace.SpanContext{
		spanContext(meta.Get("traceparent").Str, meta.Get("tracestate").Str), conn.callers[call.RequestID], s.root.SpanContext(),
	} {
		switch {
		case !c.IsValid() || c.Equal(parent):
		case parent.IsValid():
			links = append(links, oteltrace.Link{SpanContext: c})
		default:
			parent = c
		}
	}
	delete(conn.callers, call.RequestID)
	return parent, links
}

// callDetails are the attributes that vary too much to label a measurement.
func callDetails(call *trace.Call, served bool) []attribute.KeyValue {
	attrs := []attribute.KeyValue{
		attribute.String("mcpbench.outcome", string(call.Outcome)), attribute.Int("mcpbench.result.size", call.ResultSize),
	}
	add := func(key, value string) {
		if value != "" {
			attrs = append(attrs, attribute.String(key, attributeText(value)))
		}
	}
	if !served { // a served call has the id that it was sent on with, not the host's
		add("jsonrpc.request.id", strings.Trim(call.RequestID, `"`))
	}
	add("mcpbench.server.version", call.ServerVersion)
	add("mcpbench.fault", call.Fault)
	if d := call.Decision; d != nil {
		add("mcpbench.policy.action", d.Action)
		add("mcpbench.policy.class", d.Class)
		add("mcpbench.policy.rule", d.Rule)
		if d.Action == "ask" {
			attrs = append(attrs, attribute.Bool("mcpbench.policy.approved", d.Approved))
		}
	}
	return attrs
}

// contents are the token counts of a call and, on request, its payloads.
func (s *sessionSpans) contents(call *trace.Call) (attrs []attribute.KeyValue) {
	if s.Summary || !trace.IsCall(call.Method) {
		return nil
	}
	payload := func(key, json string) {
		const longest = 64 << 10 // collectors refuse a batch of more than a few MiB
		if s.payloads && call.Method == trace.CallTool {
			attrs = append(attrs, attribute.String(key, strings.ToValidUTF8(words.Shorten(json, longest), "\ufffd")))
		}
	}
	if arguments := gjson.Get(call.Params, "arguments").Raw; arguments != "" {
		attrs = append(attrs, attribute.Int("mcpbench.tokens.arguments", tokens.O200k.JSON(arguments)))
		payload("gen_ai.tool.call.arguments", arguments)
	}
	if call.Result != "" {
		attrs = append(attrs, attribute.Int("mcpbench.tokens.result", tokens.O200k.Result(host.Model{}, call.Result).Total))
		if call.Outcome == trace.OK { // the conventions give a result to a successful call alone
			payload("gen_ai.tool.call.result", call.Result)
		}
	}
	return attrs
}
