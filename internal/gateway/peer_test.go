package gateway

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(testhome.Wrap(m)) }

const docs = `
instructions: Search first.
tools:
  - name: read
    input_schema: {type: object, properties: {n: {z: 9007199254740993, a: 1.0}}}
    annotations: &read {readOnlyHint: true}
    replies: [{structured: "{{args}}"}]
  - {name: a.b, annotations: *read, replies: [{text: dotted}]}
  - {name: slow, annotations: *read, replies: [{text: late, after: 10s, progress: 500}]}
  - {name: fail, annotations: *read, replies: [{error: {code: -31999, message: "no", data: {why: 1}}}]}
  - {name: grow, annotations: *read, replies: [{text: grown, add_tools: [extra, secret]}]}
  - {name: quiz, annotations: *read, replies: [{elicit: {message: "Sure?"}, text: "{{answer.action}}"}]}
  - {name: write, replies: [{text: written}]}
  - {name: sql, description: Run a query on the database., replies: [{when: {q: oops}, tool_error: bad syntax}, {text: ROWS}]}
  - {name: wipe}
  - {name: extra, unlisted: true}
  - {name: secret, unlisted: true}
`

// text is the path of an answer's text.
const text = "result.content.0.text"

// A setup describes a gateway and its client. The zero value serves docs.
type setup struct {
	servers, policy, faults string
	files                   map[string]string
	// protocol is what the docs server speaks.
	protocol, capabilities        string
	deferred, keepResults, shared bool
}

// A peer is a client of a gateway.
type peer struct {
	*mcptest.Peer
	t        *testing.T
	g        *Gateway
	audit    func(trace.Event)
	warnings chan error

	modern             bool
	capabilities, meta string
	exchange           uint64
	lastID             int
	hello              gjson.Result
	asked              []string

	mu  sync.Mutex
	log trace.Trace
}

func inBothEras(t *testing.T, s setup, test func(*testing.T, *peer)) {
	for name, modern := range map[string]bool{"legacy": false, "modern": true} {
		t.Run(name, func(t *testing.T) { test(t, s.start(t, modern)) })
	}
}

func (s setup) load(t *testing.T) *config.Config {
	dir := t.TempDir()
	files := map[string]string{"docs.yaml": docs, "mcpbench.yaml": fmt.Sprintf("servers: %s\npolicy: %s",
		cmp.Or(s.servers, "{docs: {fake: docs.yaml}}"),
		cmp.Or(s.policy, "{deny: [mcp.docs.wipe], risk: {database: [mcp.docs.sql]}, approval: {database: auto}}"))}
	if s.protocol != "" {
		files["docs.yaml"] += "protocol: " + s.protocol
	}
	maps.Copy(files, s.files)
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	cfg, err := hosts.Load(config.Options{Dir: dir, File: filepath.Join(dir, "mcpbench.yaml")})
	require.NoError(t, err)
	return cfg
}

func (s setup) start(t *testing.T, modern bool) *peer {
	cfg, c := s.load(t), clock.Real()
	policy, err := cfg.Policy("", "")
	require.NoError(t, err)
	redactor, err := redact.New(redact.Rules{}, nil)
	require.NoError(t, err)
	var faults []fault.Rule
	node, err := doc.ParseYAML("faults", s.faults)
	require.NoError(t, err)
	require.NoError(t, doc.Decode(node, &faults))

	p := &peer{
		t: t, modern: modern, capabilities: cmp.Or(s.capabilities, `{"elicitation":{}}`),
		warnings: make(chan error, 10),
	}
	p.log.Origin = trace.Served
	write, _ := Audit(redactor, policy, s.keepResults).With().Events(p.log.Write)
	p.audit = func(e trace.Event) {
		p.mu.Lock()
		defer p.mu.Unlock()
		write(e)
	}
	log := trace.NewLog(c, p.audit)
	p.g, err = Start(t.Context(), Options{
		Harness: harness.Options{
			Config: cfg, Policy: policy, Clock: c, Log: log, Backend: new(target.Loader).Open,
			Faults: fault.NewInjector(faults, 0, c, log.Note).Wrap,
		},
		Defer: s.deferred, Shared: s.shared, Redactor: redactor, Warn: func(err error) { p.warnings <- err },
	})
	require.NoError(t, err)
	t.Cleanup(p.g.Close)
	p.Peer = mcptest.Dial(t.Context(), t, c, p.g.Dial)
	if modern {
		p.hello = p.do("server/discover", "").Get("result")
	} else {
		p.hello = p.do("initialize", `{"protocolVersion":"2025-06-18","capabilities":`+p.capabilities+"}").Get("result")
		require.Equal(t, "2025-06-18", p.hello.Get("protocolVersion").Str)
	}
	return p
}

// write adds the jsonrpc member to a message that lacks it.
func (p *peer) write(message string) {
	if rest, ok := strings.CutPrefix(message, "{"); ok && !strings.Contains(message, "jsonrpc") {
		message = `{"jsonrpc":"2.0",` + rest
	}
	p.Say(p.exchange, message)
}

func (p *peer) send(method, params string) (id string) {
	meta := p.meta
	if p.modern {
		meta = wire.Merge(meta, `{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
			`"io.modelcontextprotocol/clientCapabilities":`+p.capabilities+"}")
	}
	if meta != "" {
		params = wire.Merge(params, `{"_meta":`+meta+"}")
	}
	p.lastID++
	p.write(string(wire.NewRequest(strconv.Itoa(p.lastID), method, params)))
	return strconv.Itoa(p.lastID)
}

func (p *peer) next() gjson.Result {
	f := p.Next()
	require.True(p.t, wire.Valid(f.Data), "%+v", f)
	return wire.JSON(f.Data)
}

// do returns the answer to a request, or the question that comes first.
func (p *peer) do(method, params string) gjson.Result {
	for id := p.send(method, params); ; {
		if m := p.next(); m.Get("id").Raw == id || m.Get("method").Str == elicit {
			return m
		}
	}
}

func (p *peer) call(name, arguments string) gjson.Result {
	return p.do("tools/call", `{"name":"`+name+`","arguments":`+arguments+"}")
}

// converse makes a call that brings one question, and answers that.
func (p *peer) converse(name, arguments, answer string) gjson.Result {
	m := p.call(name, arguments)
	if !p.modern {
		p.asked = append(p.asked, m.Get("params.message").Str)
		p.write(string(wire.NewResult(m.Get("id").Raw, answer)))
		return p.next()
	}
	p.asked = append(p.asked, m.Get("result.inputRequests.question.params.message").Str)
	return p.do("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s,"inputResponses":{"question":%s},"requestState":%s}`,
		name, arguments, answer, m.Get("result.requestState").Raw))
}

// close ends the connection in order, and then the gateway. It returns the
// messages that were still unread.
func (p *peer) close() (rest []gjson.Result) {
	p.Send(wire.Frame{Kind: wire.End})
	for f := p.Next(); f.Kind != wire.End; f = p.Next() {
		rest = append(rest, wire.JSON(f.Data))
	}
	p.g.Close()
	return rest
}

// reached returns the params of the calls of a tool that arrived at a server.
func (p *peer) reached(tool string) (params []gjson.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, call := range p.log.Requests(trace.ServerSide) {
		if call.Target == tool {
			params = append(params, gjson.Parse(call.Params))
		}
	}
	return params
}

// dump returns the payloads in the audit log.
func (p *peer) dump() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var all strings.Builder
	for _, e := range p.log.Events {
		all.Write(e.Frame.Data)
		if e.Call != nil {
			all.WriteString(e.Call.Params + e.Call.Result + e.Call.Error + e.Call.Reason)
		}
	}
	return all.String()
}
