package httpx

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func TestStdioClientGetsHTTPFailuresAsErrors(t *testing.T) {
	t.Parallel()
	client := mcptest.DialReal(t, ForStdio(Remote{URL: upstream(t, func(w http.ResponseWriter, r *http.Request) {
		switch wire.JSON([]byte(bodyOf(r))).Get("method").Str {
		case "initialize":
			w.Header().Set("Mcp-Session-Id", "s1")
			reply(w, strings.ReplaceAll(mcptest.InitializeResult, ",", ",\r\n")+"\n")
		case "page":
			http.Error(w, "<html>", http.StatusServiceUnavailable)
		case "cut":
			writeEvents(w, ": nothing more\n\n")
		default:
			refuse(w, http.StatusNotFound, "Session not found")
		}
	})}.Dial))
	client.Say(0, mcptest.Initialize)
	assert.Equal(t, mcptest.InitializeResult, client.Line()) //nolint:testifylint // the spacing matters
	for _, step := range [][2]string{
		{"page", "HTTP 503 Service Unavailable"},
		{"cut", "the HTTP response ended without an answer"},
		{"expired", "HTTP 404 Not Found: Session not found"},
	} {
		client.Say(0, mcptest.Request(`"a"`, step[0], ""))
		assert.Equal(t, string(wire.NewError(`"a"`, codeUnanswered, step[1], "")), client.Line())
	}
	assert.Contains(t, client.Await(wire.End).Exit.Reason, "the session expired")
}

func TestStdioServerNeverSeesAnIDTwice(t *testing.T) {
	t.Parallel()
	dial, conns := standIn(t)
	client, server := mcptest.DialReal(t, ForHTTP(dial)), mcptest.Take(t, conns)
	ask := mcptest.Request("1", "tools/call", `{"_meta":{"progressToken":1}}`)
	client.Say(1, strings.ReplaceAll(ask, ",", ",\n"))
	assert.Equal(t, ask, server.Line())
	client.Say(2, ask)
	second := wire.JSON([]byte(server.Line()))
	id, token := second.Get("id").Raw, second.Get("params._meta.progressToken").Raw
	assert.NotContains(t, []string{id, token}, "1")

	server.Say(0, strings.Replace(progress, `Token":1`, `Token":`+token, 1))
	assert.Equal(t, wire.Frame{Data: []byte(progress), Exchange: 2}, client.Await(wire.Data))
	client.Say(2, mcptest.Request("", "notifications/cancelled", `{"requestId":1}`))
	assert.Contains(t, server.Line(), `"requestId":`+id)
	server.Say(0, mcptest.Result(id, `"second"`))
	assert.Equal(t, wire.Frame{Data: []byte(mcptest.Result("1", `"second"`)), Exchange: 2}, client.Await(wire.Data))
	server.Say(0, mcptest.Result("1", `"first"`))
	assert.Equal(t, wire.Frame{Data: []byte(mcptest.Result("1", `"first"`)), Exchange: 1}, client.Await(wire.Data))
}
