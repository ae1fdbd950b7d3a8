package scenarios

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
	"github.com/mcpbench/mcpbench/scenarios/internal/turns"
)

func noSuchTool(name string) string { return fmt.Sprintf("there is no tool named %q", name) }

func failure(why string) llm.Message {
	return llm.Message{Role: llm.Result, Text: "Error: " + why, Failed: true}
}

// noResult words the ends of a call that have none. The harness's own reasons
// name times and paths, which would differ between a recording and its replay.
var noResult = map[trace.Outcome]string{
	trace.Error:       "the server's reply was not valid",
	trace.Timeout:     "the call timed out",
	trace.Unavailable: "the server is unavailable",
	trace.Refused:     "the user did not approve this call",
	trace.Limited:     "the call went over a limit on calls or tokens",
}

// tell returns what the model is told of a call, and that text with its secrets.
func (a *agent) tell(call llm.Call, made *trace.Call) (told llm.Message, raw string) {
	describe := func(reply string) llm.Message {
		switch made.Outcome {
		case trace.OK, trace.ToolError:
			text, images := a.passedOn(reply)
			return llm.Message{Role: llm.Result, Text: text, Images: images, Failed: made.Outcome != trace.OK}
		case trace.Denied:
			return failure(noSuchTool(call.Tool))
		}
		return failure(cmp.Or(gjson.Get(reply, "message").Str, noResult[made.Outcome]))
	}
	reply := cmp.Or(made.Result, made.Error)
	return describe(a.hideJSON(reply)), describe(reply).Text
}

// passedOn returns the parts of a result that the host gives its model. Binary data that the model cannot take is only named.
func (a *agent) passedOn(result string) (text string, images []llm.Image) {
	passes := a.config.Host.Model.Passes
	var parts []string
	for _, block := range gjson.Get(result, "content").Array() {
		inner := block
		if block.Get("resource").IsObject() {
			inner = block.Get("resource")
		}
		data := cmp.Or(inner.Get("data").Str, inner.Get("blob").Str)
		switch image, isImage := llm.NewImage(data); {
		case inner.Get("text").Type == gjson.String:
			parts = append(parts, inner.Get("text").Str)
		case data == "" || passes == host.BlocksAsText:
			parts = append(parts, turns.Compact(block.Raw))
		case isImage && !a.task.model.TextOnly:
			images = append(images, image)
		default:
			parts = append(parts, "["+cmp.Or(inner.Get("mimeType").Str, "binary data")+", not shown]")
		}
	}
	text, structured := strings.Join(parts, "\n"), gjson.Get(result, "structuredContent")
	switch {
	case structured.Type == gjson.Null, passes == host.TextOnly:
	case (passes == host.BlocksAsText || passes == host.TextFirst) && len(parts)+len(images) > 0:
	case passes == host.StructuredFirst || text == "":
		text = turns.Compact(structured.Raw)
	case !gjson.Valid(text) || !canon.Equal(text, structured.Raw):
		text += "\n" + turns.Compact(structured.Raw)
	}
	return text, images
}

// cutByHost reports whether the host would keep some of a result from its model.
func (a *agent) cutByHost(made *trace.Call) bool {
	m := a.config.Host.Model
	return m.ResultTokens+m.ResultBytes+m.ResultUnits > 0 && (made.Outcome == trace.OK || made.Outcome == trace.ToolError && !m.SparesFailures) &&
		tokens.O200k.Result(m, made.Result).Cut
}
