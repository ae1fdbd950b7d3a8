package audit

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestInternalErrorsAreToldFromRefusals(t *testing.T) {
	const python = "Error executing tool get: "
	toolError := func(text string) *trace.Call {
		return &trace.Call{Outcome: trace.ToolError, Reason: "why", Result: `{"isError":true,"content":[{"type":"text","text":` + wire.Quote(text) + `}]}`}
	}
	rpcError := func(code int, text string) *trace.Call {
		return &trace.Call{Outcome: trace.Error, Reason: "why", Error: wire.Object("code", strconv.Itoa(code), "message", wire.Quote(text))}
	}
	for _, call := range []*trace.Call{
		toolError(python + "division by zero"), toolError(python + "'title'"), toolError(python + "7"), toolError(python),
		toolError(python + "list index out of range"), toolError(python + "'NoneType' object is not subscriptable"),
		toolError(python + "invalid literal for int() with base 10: 'x'"), toolError(python + `near "s": syntax error`),
		toolError(python + "1 validation error for getOutput\nresult"), toolError("Error calling tool 'get'"),
		toolError("Cannot read properties of undefined (reading 'id')"), toolError("Error: items.map is not a function"),
		rpcError(-32603, "boom"), rpcError(-32603, "Internal error"), rpcError(0, "'int' object is not iterable"),
		rpcError(-32603, "panic recovered in get tool handler: runtime error: index out of range [1] with length 1"),
		toolError(python + "day is out of range for month"), toolError(python + "('EUR', 'JPY')"), toolError(python + "<Color.RED: 1>"),
		toolError(python + "[<class 'decimal.InvalidOperation'>]"), toolError(python + "datetime.date(2024, 1, 15)"), toolError(python + "no such table: issues"),
		toolError(python + "coroutine raised StopIteration"), toolError(python + "argument of type 'NoneType' is not iterable"),
		{Outcome: trace.Error, Reason: "HTTP 500 Internal Server Error"},
	} {
		assert.NotEmpty(t, InternalError(call, trace.Tool{}), call.Result+call.Error)
	}
	for _, call := range []*trace.Call{
		toolError(python + "no such issue: 7"), toolError(python + "'no such issue'"), toolError(python + "Cannot divide by zero"),
		toolError(python + "1 validation error for getArguments\nid"), toolError(python + "bad id: invalid literal for int() with base 10: 'x'"),
		toolError("ENOENT: no such file or directory, open 'x'"), toolError("the page is out of range"), toolError(""),
		rpcError(-32603, "Entity with name x not found"), rpcError(-32602, "Invalid arguments"), rpcError(-32000, "busy"),
		{Outcome: trace.OK, Result: `{"content":[{"type":"text","text":"Traceback (most recent call last)"}]}`},
		{Outcome: trace.Error, Reason: "HTTP 403 Forbidden"},
	} {
		assert.Empty(t, InternalError(call, trace.Tool{}), call.Result+call.Error)
	}
	runsCode, failed := trace.Tool{Definition: []byte(`{"description":"Run a snippet of Python code."}`)}, toolError("'int' object is not callable")
	assert.NotEmpty(t, InternalError(failed, runsCode), "it was given no code to blame")
	failed.Params = `{"arguments":{"code":"0"}}`
	assert.Empty(t, InternalError(failed, runsCode))
	for text, internal := range map[string]bool{`'Two Words'`: true, `"it's"`: true, "no such table: it's": false} {
		call := toolError(python + text)
		call.Params = `{"arguments":{"names":["Two Words","it's"]}}`
		assert.Equal(t, internal, InternalError(call, trace.Tool{}) != "", text)
	}
	runsSQL := trace.Tool{Definition: []byte(`{"description":"Run a SQL query."}`)}
	assert.Empty(t, InternalError(toolError(`near "example": syntax error`), runsSQL))
}
