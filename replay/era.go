package replay

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A profile is what a fixture shows of its server as a whole. It answers the
// housekeeping of a client that opens otherwise than the recorded one did.
type profile struct {
	modern bool
	// handshake is the best recorded initialize, if there is one.
	handshake *entry
	server.Identity
	// versions are the modern revisions that the server said it speaks.
	versions []string
}

func newProfile(f *Fixture) *profile {
	p := &profile{}
	offered := "{}"
	for _, e := range f.entries {
		if e.when != "" {
			continue
		}
		p.modern = p.modern || e.provesModern()
		if feature, _, _ := strings.Cut(e.method, "/"); wire.IsList(feature+"/list") && !gjson.Get(offered, feature).Exists() {
			offered = wire.Merge(offered, wire.Object(feature, "{}"))
		}
		if e.modern && p.Info == "" {
			p.Info = e.result().Get(wire.ServerInfoPath).Raw
		}
		if e.method == methodDiscover {
			for _, version := range e.result().Get("supportedVersions").Array() {
				if mcp.IsModernProtocol(version.Str) && !slices.Contains(p.versions, version.Str) {
					p.versions = append(p.versions, version.Str)
				}
			}
		}
		if e.method == methodInitialize && (p.handshake == nil || !p.handshake.result().Exists()) {
			p.handshake = e
		}
		if (e.method == methodInitialize || e.method == methodDiscover) && p.Capabilities == "" {
			result := e.result()
			p.Capabilities, p.Instructions = result.Get("capabilities").Raw, result.Get("instructions").Raw
			p.Info = cmp.Or(p.Info, result.Get("serverInfo").Raw)
		}
	}
	p.Capabilities = cmp.Or(p.Capabilities, offered)
	p.Info = cmp.Or(p.Info, wire.Object("name", wire.Quote(cmp.Or(f.Name(), "replay")), "version", `"0"`))
	return p
}

// defaultReply returns the answer to housekeeping that was not recorded, or nil if
// the answer would have to be made up.
func (c *conn) defaultReply(r *request) *entry {
	p := c.server.index.profile()
	switch capability, _, _ := strings.Cut(r.Method, "/"); {
	case r.Method == methodInitialize:
		return p.initialize(gjson.Get(r.params, "protocolVersion").Str)
	case r.Method == methodDiscover && p.modern:
		return resultEntry(p.Discover(mcp.LATEST_PROTOCOL_VERSION))
	case r.Method == methodDiscover, wire.IsList(r.Method) && !gjson.Get(p.Capabilities, capability).Exists():
		return errorEntry(server.UnknownMethod.Code, server.UnknownMethod.Message)
	case r.Method == methodListen:
		ack := server.Acknowledgement(anyID, cmp.Or(gjson.Get(r.params, "notifications").Raw, "{}"))
		return &entry{steps: []step{{kind: stepSend, text: oneLine(string(ack))}}}
	case r.Method == methodSetLevel:
		c.level.Store(new(gjson.Get(r.params, "level").Str))
		return resultEntry("{}")
	case r.Method == methodPing, p.modern && (r.Method == "resources/subscribe" || r.Method == "resources/unsubscribe"):
		return resultEntry("{}")
	}
	return nil
}

// initialize answers a client that asks for a revision which no recorded one did.
func (p *profile) initialize(asked string) *entry {
	if p.handshake == nil || p.modern && !p.handshake.result().Exists() {
		return resultEntry(p.Initialize(asked))
	}
	if !server.IsLegacy(asked) || asked >= p.handshake.result().Get("protocolVersion").Str {
		return p.handshake
	}
	// An older client would hang up on a revision that it has never heard of.
	e := *p.handshake
	e.steps = slices.Clone(e.steps)
	reply := e.first(stepReply)
	*reply = *reply.edited(set(reply.text, "result.protocolVersion", wire.Quote(asked)))
	return &e
}

func resultEntry(result string) *entry {
	return &entry{steps: []step{replyStep(parse(string(wire.NewResult(anyID, result))))}}
}

func errorEntry(code int, message string) *entry {
	return &entry{steps: []step{replyStep(parse(string(wire.NewError(anyID, code, message, ""))))}}
}

// edited returns a reply with other text.
func (s *step) edited(text string) *step {
	edited := replyStep(parse(text))
	edited.at, edited.before, edited.after = s.at, s.before, s.after
	return &edited
}

// modernized returns a legacy reply with the members that a modern result must have.
func modernized(method string, s *step) *step {
	result := s.get("result")
	if !result.IsObject() || result.Get("resultType").Exists() {
		return s
	}
	return s.edited(set(s.text, "result", wire.ModernResult(method, result.Raw)))
}

// askInTurn serves a multi round-trip result to a legacy client: it makes each
// request for input itself, and goes on as if the client had called again.
func (c *conn) askInTurn(r *request, result gjson.Result) {
	p := &play{conn: c, request: r, entry: &entry{}}
	var keys []string
	result.Get("inputRequests").ForEach(func(key, input gjson.Result) bool {
		id := strconv.Itoa(len(keys))
		keys = append(keys, key.Str)
		p.entry.steps = append(p.entry.steps,
			step{kind: stepSend, text: string(wire.NewRequest(id, input.Get("method").Str, input.Get("params").Raw))},
			step{kind: stepAnswer, text: string(wire.NewResult(id, "{}"))})
		return true
	})
	p.then = func() {
		retry := *r
		retry.params = remove(remove(r.params, "inputResponses"), "requestState")
		for i, key := range keys {
			a := p.asks[strconv.Itoa(i)]
			if a == nil || !gjson.Get(a.answer, "result").Exists() {
				p.fail("the client did not give the input that the recorded server asked for")
				return
			}
			retry.params = set(retry.params, "inputResponses", wire.Merge(
				gjson.Get(retry.params, "inputResponses").Raw, wire.Object(key, gjson.Get(a.answer, "result").Raw)))
		}
		if state := result.Get("requestState"); state.Exists() {
			retry.params = set(retry.params, "requestState", state.Raw)
		}
		c.serve(&retry)
	}
	// A fixture whose rounds never end must not spin.
	const mostRounds = 10
	r.rounds++
	if r.rounds > mostRounds {
		p.fail("the recorded server keeps asking for input")
		return
	}
	p.run()
}
