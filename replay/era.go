package replay

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A profile is what a fixture shows of its server as a whole. It answers the
// housekeeping of a client that opens otherwise than the recorded one did.
type profile struct {
	modern bool
	// handshake is the best recorded initialize, if there is one.
	handshake *entry
	// These are JSON. Only instructions may be empty.
	capabilities, serverInfo, instructions string
}

func newProfile(f *Fixture) *profile {
	p := &profile{}
	var offered []string
	for _, e := range f.entries {
		if e.when != "" {
			continue
		}
		p.modern = p.modern || e.provesModern()
		if feature, _, _ := strings.Cut(e.method, "/"); wire.IsList(feature+"/list") && !slices.Contains(offered, `"`+feature+`":{}`) {
			offered = append(offered, `"`+feature+`":{}`)
		}
		if e.modern && p.serverInfo == "" {
			p.serverInfo = e.result().Get(wire.ServerInfoPath).Raw
		}
		if e.method == methodInitialize && (p.handshake == nil || !p.handshake.result().Exists()) {
			p.handshake = e
		}
		if (e.method == methodInitialize || e.method == methodDiscover) && p.capabilities == "" {
			result := e.result()
			p.capabilities, p.instructions = result.Get("capabilities").Raw, result.Get("instructions").Raw
			p.serverInfo = cmp.Or(p.serverInfo, result.Get("serverInfo").Raw)
		}
	}
	p.capabilities = cmp.Or(p.capabilities, "{"+strings.Join(offered, ",")+"}")
	p.serverInfo = cmp.Or(p.serverInfo, `{"name":`+wire.Quote(cmp.Or(f.Name(), "replay"))+`,"version":"0"}`)
	return p
}

// improvise returns the answer to housekeeping that was not recorded, or nil if
// the answer would have to be made up.
func (c *conn) improvise(r *request) *entry {
	p := c.server.index.profile()
	switch capability, _, _ := strings.Cut(r.method, "/"); {
	case r.method == methodInitialize:
		return p.initialize(gjson.Get(r.params, "protocolVersion").Str)
	case r.method == methodDiscover && p.modern:
		return resultEntry(p.introduce(`"supportedVersions":[` + wire.Quote(mcp.LATEST_PROTOCOL_VERSION) +
			`],"_meta":{"io.modelcontextprotocol/serverInfo":` + p.serverInfo + "}"))
	case r.method == methodDiscover, wire.IsList(r.method) && !gjson.Get(p.capabilities, capability).Exists():
		return errorEntry(mcp.METHOD_NOT_FOUND, "Method not found")
	case r.method == methodListen:
		ack := wire.NewRequest("", methodAck, `{"notifications":`+cmp.Or(gjson.Get(r.params, "notifications").Raw, "{}")+"}")
		return &entry{steps: []step{{kind: stepSend, text: oneLine(string(ack))}}}
	case r.method == methodSetLevel:
		c.server.mu.Lock()
		defer c.server.mu.Unlock()
		c.level = gjson.Get(r.params, "level").Str
		return resultEntry("{}")
	case r.method == methodPing, p.modern && (r.method == "resources/subscribe" || r.method == "resources/unsubscribe"):
		return resultEntry("{}")
	}
	return nil
}

// initialize answers a client that asks for a revision which no recorded one did.
func (p *profile) initialize(asked string) *entry {
	known := slices.Contains(mcp.ValidProtocolVersions, asked) && !mcp.IsModernProtocol(asked)
	if p.handshake == nil || p.modern && !p.handshake.result().Exists() {
		if !known {
			asked = mcp.LATEST_LEGACY_PROTOCOL_VERSION
		}
		return resultEntry(p.introduce(`"protocolVersion":` + wire.Quote(asked) + `,"serverInfo":` + p.serverInfo))
	}
	if !known || asked >= p.handshake.result().Get("protocolVersion").Str {
		return p.handshake
	}
	// An older client would hang up on a revision that it has never heard of.
	e := *p.handshake
	e.steps = slices.Clone(e.steps)
	reply := e.first(stepReply)
	*reply = *reply.edited(set(reply.text, "result.protocolVersion", wire.Quote(asked)))
	return &e
}

func (p *profile) introduce(members string) string {
	if p.instructions != "" {
		members += `,"instructions":` + p.instructions
	}
	return "{" + members + `,"capabilities":` + p.capabilities + "}"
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
	text := set(s.text, "result.resultType", `"complete"`)
	cacheable := wire.IsList(method) || method == methodDiscover || method == string(mcp.MethodResourcesRead)
	if cacheable && !result.Get("ttlMs").Exists() {
		text = set(set(text, "result.ttlMs", "0"), "result.cacheScope", `"private"`)
	}
	return s.edited(text)
}

// askInTurn serves a multi round-trip result to a legacy client: it makes each
// request for input itself, and goes on as if the client had called again.
func (c *conn) askInTurn(r *request, result gjson.Result) {
	p := &play{conn: c, request: r, entry: &entry{}}
	var keys []string
	result.Get("inputRequests").ForEach(func(key, input gjson.Result) bool {
		id := strconv.Itoa(len(keys))
		keys = append(keys, key.Raw)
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
			keys[i] = key + ":" + gjson.Get(a.answer, "result").Raw
		}
		if len(keys) > 0 {
			retry.params = set(retry.params, "inputResponses", "{"+strings.Join(keys, ",")+"}")
		}
		if state := result.Get("requestState"); state.Exists() {
			retry.params = set(retry.params, "requestState", state.Raw)
		}
		c.serve(&retry)
	}
	// A fixture whose rounds never end must not spin.
	const mostRounds = 10
	if r.rounds++; r.rounds > mostRounds {
		p.fail("the recorded server keeps asking for input")
		return
	}
	p.run()
}
