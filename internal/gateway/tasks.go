package gateway

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	getTask    = "tasks/get"
	taskResult = "tasks/result"
	cancelTask = "tasks/cancel"
	updateTask = "tasks/update"

	relatedTask = `_meta.io\.modelcontextprotocol/related-task`
)

// A taskList holds the ids of the tasks that a client has started. It can reach no other.
type taskList struct{ recentSet }

// taskID returns the id by which a client knows a task of the server. Nobody can
// guess it, which is all that keeps stateless clients from each other's tasks.
func (u *upstream) taskID(own string) string {
	return fmt.Sprintf("%.16x:%s", sha256.Sum256([]byte(own+u.salt)), own)
}

// findTask is the reverse of taskID, for a task of this client.
func (r *request) findTask(offered string) (u *upstream, own string) {
	_, own, _ = strings.Cut(offered, ":")
	for _, u := range r.set.servers {
		if u.taskID(own) == offered && r.c.tasks.has(offered) {
			return u, own
		}
	}
	return nil, ""
}

// offer gives the client the task that a tool's result starts, in either era's form.
func (l *taskList) offer(u *upstream, result string) string {
	if !strings.Contains(result, `"taskId"`) {
		return result
	}
	path := "task.taskId"
	if gjson.Get(result, "resultType").Str == "task" {
		path = "taskId"
	}
	if id := gjson.Get(result, path); id.Type == gjson.String {
		l.add(u.taskID(id.Str))
	}
	return l.offerRelated(u, renameTask(u, result, path))
}

// offerRelated renames the task that a result or params belong to. One that the
// gateway started for a plain call is no concern of the client's.
func (l *taskList) offerRelated(u *upstream, object string) string {
	if id := gjson.Get(object, relatedTask+".taskId"); l.has(u.taskID(id.Str)) {
		return renameTask(u, object, relatedTask+".taskId")
	}
	return withoutTask(object)
}

func withoutTask(object string) string {
	if gjson.Get(object, relatedTask).Exists() {
		object, _ = sjson.Delete(object, relatedTask) // the path is valid
	}
	return object
}

func renameTask(u *upstream, object, path string) string {
	if id := gjson.Get(object, path); id.Type == gjson.String {
		object, _ = sjson.Set(object, path, u.taskID(id.Str)) // the path is valid
	}
	return object
}

// sendAsTaskIfDue calls a tool, as a legacy task if the client asks for one. If
// only the tool does, it waits for the task, so that any client can use the tool.
func (k *call) sendAsTaskIfDue(ctx context.Context, req harness.Request, t *tool) trace.Call {
	first, support := k.first, t.Get("execution.taskSupport").Str
	asked := first.Params.Get("task")
	wanted := asked.IsObject() && !first.Stateless && (support == "optional" || support == "required")
	if !wanted && support != "required" {
		return k.send(ctx, req)
	}
	ttl := ""
	if wanted && asked.Get("ttl").Type == gjson.Number {
		ttl = asked.Get("ttl").Raw
	}
	req.Params = wire.Merge(trace.Params(trace.CallTool, req.Target, req.Arguments), wire.Object("task", wire.Object("ttl", ttl)))
	started := k.send(ctx, req)
	id := gjson.Get(started.Result, "task.taskId")
	if wanted || id.Type != gjson.String {
		return started
	}
	params := wire.Object("taskId", id.Raw)
	done := k.send(ctx, harness.Request{Server: req.Server, Method: taskResult, Target: req.Target, Params: params})
	done.Decision = started.Decision // whose class says whether a failure may have had an effect
	if done.Outcome == trace.Timeout {
		go first.set.relay(first.c.g.life, first.set.server(req.Server), cancelTask, params)
	}
	return done
}

// useTask passes on a request about one task.
func (k *call) useTask(ctx context.Context) {
	first := k.first
	u, own := first.findTask(k.name)
	if u == nil {
		first.refuse(mcp.INVALID_PARAMS, k.name, "this client has no such task")
		return
	}
	params := wire.Object("taskId", wire.Quote(own))
	if first.Method == updateTask {
		params = wire.Merge(params, wire.Object("inputResponses", first.Params.Get("inputResponses").Raw))
	}
	var done trace.Call
	switch governed := (harness.Request{Server: u.name, Method: first.Method, Target: own, Params: params}); {
	case first.Method == taskResult:
		done = k.send(ctx, governed)
		done.Result = first.toolResult(ctx, u, done.Result)
	case first.Method == getTask && first.Stateless: // which carries the result in the modern era
		done = k.send(ctx, governed)
		if result := gjson.Get(done.Result, "result"); result.IsObject() {
			done.Result, _ = sjson.SetRaw(done.Result, "result", first.toolResult(ctx, u, result.Raw)) // the path is valid
		}
	case first.Method == getTask: // only a poll
		done = first.set.relay(ctx, u, first.Method, params)
	default:
		done = k.send(ctx, governed)
	}
	done.Result = renameTask(u, done.Result, "taskId")
	k.finish(&done)
}

// listTasks asks after each of the client's tasks, since a server's own list has other clients' too.
func (r *request) listTasks(ctx context.Context) {
	var tasks []string
	for _, offered := range r.c.tasks.all() {
		u, own := r.findTask(offered)
		if u == nil {
			continue
		}
		if done := r.set.relay(ctx, u, getTask, wire.Object("taskId", wire.Quote(own))); done.Outcome == trace.OK {
			tasks = append(tasks, renameTask(u, withoutTask(done.Result), "taskId"))
		}
	}
	r.Succeed(wire.Object("tasks", wire.Array(tasks...)))
}
