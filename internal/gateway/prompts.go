package gateway

import (
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func (r *request) listPrompts(ctx context.Context) {
	all := r.set.listAll(ctx, prompts, true)
	r.succeedWithList(prompts, all, func(l *list, name string) string {
		offered := l.server.prefix + name
		if _, _, err := promptOwner(all, offered); err != nil {
			r.c.g.warnOnce(err)
			return ""
		}
		return offered
	})
}

// promptOwner returns the one server that lists a prompt, and its own name for it.
func promptOwner(all []*list, offered string) (owner *upstream, name string, err error) {
	for _, l := range all {
		rest, ok := strings.CutPrefix(offered, l.server.prefix)
		switch {
		case !ok || !l.has[rest]:
		case owner != nil:
			return nil, "", fmt.Errorf("prompts of %s and %s share the name %s, so neither is offered; rename a server", owner.name, l.server.name, offered)
		default:
			owner, name = l.server, rest
		}
	}
	if owner == nil {
		return nil, "", fmt.Errorf("no prompt named %q is offered", offered)
	}
	return owner, name, nil
}

func (set *serverSet) findPrompt(ctx context.Context, offered string) (owner *upstream, name string, err error) {
	owner, name, err = promptOwner(set.listAll(ctx, prompts, false), offered)
	if err != nil { // a server need not announce a new one
		return promptOwner(set.listAll(ctx, prompts, true), offered)
	}
	return owner, name, nil
}

func (k *call) getPrompt(ctx context.Context) {
	set := k.first.set
	u, name, err := set.findPrompt(ctx, k.name)
	if err != nil {
		k.first.refuse(mcp.INVALID_PARAMS, k.name, err.Error())
		return
	}
	done := k.send(ctx, harness.Request{Server: u.name, Method: trace.GetPrompt, Target: name, Arguments: k.arguments})
	done.Result = set.offerLinks(ctx, u, done.Result, "messages")
	k.finish(&done)
}

// complete asks the server of a prompt or a template for the values of an argument.
func (r *request) complete(ctx context.Context) {
	ref := r.Params.Get("ref")
	find, kind, key := r.set.findPrompt, "ref/prompt", "name"
	if ref.Get("type").Str == "ref/resource" {
		find, kind, key = r.set.findResource, "ref/resource", "uri"
	}
	u, target, err := find(ctx, ref.Get(key).Str)
	if err != nil {
		r.refuse(mcp.INVALID_PARAMS, ref.Get(key).Str, err.Error())
		return
	}
	params := wire.Object(
		"ref", wire.Object("type", wire.Quote(kind), key, wire.Quote(target)),
		"argument", r.Params.Get("argument").Raw, "context", r.Params.Get("context").Raw)
	done := r.set.h.Call(ctx, harness.Request{Server: u.name, Method: r.Method, Target: target, Params: params})
	if gjson.Get(done.Error, "code").Int() == mcp.METHOD_NOT_FOUND { // the gateway offers what any one server does
		r.Succeed(`{"completion":{"values":[]}}`)
		return
	}
	r.finish(&done)
}
