package codex

import (
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
)

func rejectsGreeting(result gjson.Result) string {
	if host.HasHalfCharacter(result.Raw) {
		return "it holds half of a character"
	}
	return host.GreetingProblem(result, host.SkipsNulls)
}

func rejectsPage(result string) string {
	const drops = "Codex drops the whole list, as "
	if host.HasHalfCharacter(result) {
		return drops + "it holds half of a character"
	}
	if field := host.MistypedPage(gjson.Parse(result), host.SkipsNulls); field != "" {
		return drops + "its " + field + " has the wrong kind of value"
	}
	return ""
}
