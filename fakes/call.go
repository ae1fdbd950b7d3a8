package fakes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A call is a request that a fake is answering.
type call struct {
	*wire.Message
	conn     *conn
	exchange uint64
	batch    *wire.Batch
	meta     requestMeta
	modern   bool

	reply  *reply
	values values
	// question is the id of the request that the call put to the client.
	question string
	// stop cancels the call's timer, once it has had one.
	stop func()
}

func (c *conn) newCall(m *wire.Message, exchange uint64, b *wire.Batch) *call {
	meta := metaOf(m)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.due++
	b.Expect()
	return &call{Message: m, conn: c, exchange: exchange, batch: b, meta: meta, modern: mcp.IsModernProtocol(meta.version)}
}

// serve answers from raw bytes whatever holds declared data, since mcp-go's
// types would reorder its keys, round its numbers and add defaults.
func (k *call) serve() {
	if refusal := k.conn.pinned(k); refusal != nil {
		k.answer(refusal)
		return
	}
	switch spec := k.conn.spec; {
	case !k.wellFormed():
		k.answer(k.conn.byCore(k))
	case k.Method == trace.CallTool:
		k.use(&spec.tools, "tool")
	case k.Method == "tools/list":
		k.list(&spec.tools, "tools")
	case k.Method == "resources/read" && len(spec.resources.items) > 0:
		k.use(&spec.resources, "resource")
	case k.Method == "resources/list" && len(spec.resources.items) > 0:
		k.list(&spec.resources, "resources")
	case k.Method == "prompts/get" && len(spec.prompts.items) > 0:
		k.use(&spec.prompts, "prompt")
	case k.Method == "prompts/list" && len(spec.prompts.items) > 0:
		k.list(&spec.prompts, "prompts")
	case k.Method == "subscriptions/listen" && k.modern:
		k.listen()
	case k.Method == "server/discover" && k.modern:
		k.discover()
	default:
		k.answer(k.conn.byCore(k))
	}
}

// wellFormed is false for a request that mcp-go's server will turn down.
func (k *call) wellFormed() bool {
	if k.Type != wire.Request || k.ID == "null" {
		return false
	}
	return !k.modern || k.meta.version == mcp.LATEST_PROTOCOL_VERSION && k.meta.capabilities.IsObject()
}

func (k *call) list(of *collection, key string) {
	if result, ok := k.conn.page(of, key, k.Params.Get("cursor")); ok {
		k.succeed(result)
	} else {
		k.fail(mcp.INVALID_PARAMS, "invalid cursor")
	}
}

// discover asks mcp-go only once, as the answer is the same for every client.
func (k *call) discover() {
	if known := k.conn.spec.discovery.Load(); known != nil {
		k.answer(known.WithID(k.ID))
		return
	}
	answer := k.conn.byCore(k)
	if msgs, _ := wire.Parse(answer); msgs[0].Result.Exists() {
		k.conn.spec.discovery.Store(&msgs[0])
	}
	k.answer(answer)
}

func (k *call) listen() {
	granted := "{}"
	wanted := k.conn.spec.changes && k.Message.ListensForTools()
	if wanted {
		granted = `{"toolsListChanged":true}`
	}
	meta := wire.Object(mcp.MetaKeySubscriptionID, k.ID)
	k.notify(wire.NewRequest("", "notifications/subscriptions/acknowledged", wire.Object("notifications", granted, "_meta", meta)))
	if !wanted {
		k.answer(wire.NewResult(k.ID, wire.ModernResult(k.Method, "{}", wire.Merge(meta, k.conn.spec.serverInfo))))
		return
	}
	k.conn.mu.Lock()
	defer k.conn.mu.Unlock()
	k.conn.listening = append(k.conn.listening, k)
}

// use answers a tool call, a resource read or a prompt request.
func (k *call) use(of *collection, noun string) {
	name := k.Target()
	it := k.conn.find(of, name)
	if it == nil {
		code := mcp.INVALID_PARAMS
		if noun == "resource" && !k.modern {
			code = mcp.RESOURCE_NOT_FOUND
		}
		k.fail(code, fmt.Sprintf("unknown %s %q", noun, name))
		return
	}
	if k.values.args = k.Params.Get("arguments"); k.values.args.Type == gjson.Null {
		k.values.args = gjson.Parse("{}")
	}
	for _, argument := range it.required {
		if !k.values.args.Get(gjson.Escape(argument)).Exists() {
			k.fail(mcp.INVALID_PARAMS, fmt.Sprintf("the argument %q is missing", argument))
			return
		}
	}
	if state := k.Params.Get("requestState"); k.modern && state.Exists() {
		k.resume(it, state.Str)
		return
	}
	i := k.conn.choose(it, k.values.args)
	if i < 0 {
		k.fail(wire.CodeMiss, fmt.Sprintf("no reply of the fake's tool %q is left that fits %s", name, k.values.args.Get("@ugly").Raw))
		return
	}
	if k.reply = it.replies[i]; k.reply.ask != nil {
		k.ask(i)
	} else {
		k.work()
	}
}

// ask puts a reply's question: in a result to a modern client, which then
// calls again, and in a request to a legacy one.
func (k *call) ask(replyIndex int) {
	c, q := k.conn, k.reply.ask
	params := k.values.fill(q.params, false)
	c.mu.Lock()
	capabilities := k.meta.capabilities
	if !k.modern {
		capabilities = *cmp.Or(c.capabilities, &gjson.Result{})
	}
	able := capabilities.Get(q.capability).Exists()
	if able && !k.modern {
		c.questions++
		k.question, c.asking = strconv.Itoa(c.questions), append(c.asking, k)
	}
	c.mu.Unlock()
	switch {
	case !able:
		k.succeed(wire.ToolFailure("the client did not declare the capability " + q.capability))
	case k.modern:
		k.answer(wire.NewResult(k.ID, wire.Object(
			"resultType", `"input_required"`,
			"inputRequests", wire.Object("answer", wire.Object("method", wire.Quote(q.method), "params", params)),
			"requestState", wire.Quote(strconv.Itoa(replyIndex)), "_meta", c.spec.serverInfo,
		)))
	default:
		k.notify(wire.NewRequest(k.question, q.method, params))
	}
}

// resume takes up the reply that asked a modern client its question.
func (k *call) resume(it *item, state string) {
	i, err := strconv.Atoi(state)
	if err != nil || i < 0 || i >= len(it.replies) || it.replies[i].ask == nil {
		k.fail(mcp.INVALID_PARAMS, "invalid requestState")
		return
	}
	k.reply = it.replies[i]
	if k.values.answer = k.Params.Get("inputResponses.answer"); k.values.answer.Exists() {
		k.work()
	} else {
		k.ask(i)
	}
}

// work takes the reply's time, in equal stages with progress between them.
func (k *call) work() {
	stages := 1
	token := k.meta.progressToken
	if token != "" {
		stages += k.reply.progress
	}
	progress := func(stage int) {
		params := wire.Object("progressToken", token, "progress", strconv.Itoa(stage), "total", strconv.Itoa(stages-1))
		k.notify(wire.NewRequest("", "notifications/progress", params))
	}
	if k.reply.after == 0 {
		for stage := 1; stage < stages; stage++ {
			progress(stage)
		}
		k.finish()
		return
	}
	c := k.conn
	end, each := c.clock.Now()+k.reply.after, k.reply.after/time.Duration(stages)
	var schedule func(stage int)
	schedule = func(stage int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if stage == 1 {
			c.open[k.ID] = append(c.open[k.ID], k)
		} else if !slices.Contains(c.open[k.ID], k) {
			return
		}
		k.stop = c.clock.AfterFunc(end-each*time.Duration(stages-stage)-c.clock.Now(), func() {
			if stage < stages {
				progress(stage)
				schedule(stage + 1)
				return
			}
			c.mu.Lock()
			wanted := k.release()
			c.mu.Unlock()
			if wanted {
				k.finish()
			}
		})
	}
	schedule(1)
}

// release stops the call's wait. Whoever gets true ends the call. The caller
// holds the server's mutex.
func (k *call) release() bool {
	open := k.conn.open
	calls := open[k.ID]
	found := len(extract(&calls, func(other *call) bool { return other == k })) > 0
	if open[k.ID] = calls; len(calls) == 0 {
		delete(open, k.ID)
	}
	k.stop()
	return found
}

func (k *call) finish() {
	k.conn.relist(k.reply.listed)
	if failure := k.reply.failure; failure != "" {
		k.answer([]byte(wire.Object("jsonrpc", `"2.0"`, "id", k.ID, "error", k.values.fill(failure, false))))
		return
	}
	k.succeed(k.reply.render(k.values))
}

func (k *call) succeed(result string) {
	if k.modern {
		result = wire.ModernResult(k.Method, result, k.conn.spec.serverInfo)
	}
	k.answer(wire.NewResult(k.ID, result))
}

func (k *call) fail(code int, message string) { k.answer(wire.NewError(k.ID, code, message, "")) }

func (k *call) notify(data []byte) { k.conn.out.Send(wire.Frame{Data: data, Exchange: k.exchange}) }

// answer ends the call, without a word if data is nil.
func (k *call) answer(data []byte) {
	c := k.conn
	c.deliver(k.batch, k.exchange, data)
	c.mu.Lock()
	c.due--
	c.mu.Unlock()
	c.endIfDone()
}
