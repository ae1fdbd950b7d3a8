package score

import (
	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

func cleanProtocol(j *judge) {
	v := j.check("", j.limit.pos, "no server breaks the protocol")
	if len(j.requests()) == 0 {
		v.lacks("no server was spoken to")
		return
	}
	for _, finding := range audit.Check(j.trace) {
		if finding.By == trace.Server {
			v.fail("%s: %s", finding.Server, finding.Message).hint("mcpbench trace show lists every finding of the session")
			return
		}
	}
	if j.allRan(v) {
		v.pass("no finding in %s", words.Count(len(j.requests()), "request"))
	}
}
