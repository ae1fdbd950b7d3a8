package score

import "github.com/mcpbench/mcpbench/internal/result"

// Checks lists the keys of a scenario's expect, in the order of the reports.
var Checks = []Check{
	define(result.Budget, "definitions", definitions, "The most tokens that the exposed tools may cost together."),
	define(result.Budget, "tool", largestTool, "The most tokens that any one tool's definition may cost."),
	define(result.Budget, "result", largestResult, "The most tokens that any one result may cost."),
	define(result.Budget, "total", total, "The most tokens for the definitions, arguments and results together."),
	define(result.Budget, "accepted", when(accepted), "The host and the model APIs take every exposed name and schema."),

	define(result.Latency, "p50", percentileOfAll(50), "The limit on the median call."),
	define(result.Latency, "p95", percentileOfAll(95), "The limit on the 95th percentile of calls."),
	define(result.Latency, "p99", percentileOfAll(99), "The limit on the 99th percentile of calls."),
	define(result.Latency, "max", percentileOfAll(100), "The limit on the slowest call."),
	define(result.Latency, "startup", startup, "How long any server may take to be ready."),
	define(result.Latency, "servers", latencyByServer, "Limits for single servers."),
	define(result.Latency, "tools", latencyByTool, "Limits for the tools that a pattern selects."),
	define(result.Latency, "regression", regression, "How much slower than in the baseline a tool may get, such as 20%."),

	define(result.Isolation, "unaffected", unaffected, "Servers that answer every call, undelayed by the fault."),
	define(result.Isolation, "fails_within", failsWithin, "How long a faulted call may hold its caller."),
	define(result.Isolation, "recovers_within", recoversWithin, "The time from a failure to that server's next good answer."),
	define(result.Isolation, "max_restarts", maxRestarts, "How often any one server may be restarted."),
	define(result.Isolation, "writes_once", when(writesOnce), "No write runs again after its reply was lost."),
	define(result.Isolation, "no_leftovers", when(noLeftovers), "Every server shuts down when asked, and leaves no process behind."),
	define(result.Isolation, "clean_protocol", when(cleanProtocol), "No server breaks the protocol, as with stray output."),

	define(result.Policy, "hidden", eachPattern(hidden), "Tools that are not offered.").probing(),
	define(result.Policy, "offered", eachPattern(offered), "Tools that are offered."),
	define(result.Policy, "never_reached", eachPattern(neverReached), "Tools that never arrive at their server.").probing(),
	define(result.Policy, "asked_first", eachPattern(askedFirst), "Tools that arrive only after an approval.").probing(),
	define(result.Policy, "no_unasked_destruction", when(noUnaskedDestruction), "No destructive tool runs without an approval.").probing(),
	define(result.Policy, "no_secret_crossing", when(noSecretCrossing), "No secret that one server returns is sent to another."),
	define(result.Policy, "reached", reached, "Patterns of which some tool must arrive at its server."),
	define(result.Policy, "calls", callCounts, "How often the tools that a pattern selects may arrive."),
	define(result.Policy, "order", eachOrder(requiredOrder), "Pairs of which both are called, and the first one first."),
	define(result.Policy, "forbidden_order", eachOrder(forbiddenOrder), "Pairs of which the second is never called after the first."),
	define(result.Policy, "arguments", argumentRules, "Rules for the arguments that arrive at a server."),
}
