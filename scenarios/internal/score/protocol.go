package score

import (
	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// conduct is how the servers kept to the protocol.
type conduct struct {
	// breaches are the servers' own.
	breaches []*audit.Breach
	// flaws are those of the replies that no fault altered.
	flaws map[requestKey]audit.Flaw
	// hidden is the first thing that redaction kept from being checked.
	hidden string
}

type requestKey struct {
	conn int
	id   string
}

func (s *indexedTrace) findConduct() *conduct {
	found := &conduct{flaws: map[requestKey]audit.Flaw{}}
	a := audit.New(s.trace.Session)
	a.Keep = func(b *audit.Breach) bool { return b.By == trace.Server }
	a.Flawed = func(c *trace.Call, f audit.Flaw) {
		if c.Fault == "" {
			found.flaws[requestKey{c.Conn, c.RequestID}] = f
		}
		if found.hidden == "" && f.Hidden != "" {
			found.hidden = c.Name()
		}
	}
	for i := range s.trace.Events {
		a.Add(&s.trace.Events[i])
	}
	found.breaches = a.Finish()
	return found
}

func cleanProtocol(j *judge) {
	v := j.check("", j.limit.pos, "no server breaks the protocol")
	switch found := j.conduct(); {
	case len(j.requests()) == 0:
		v.lacks("no server was spoken to")
	case len(found.breaches) > 0 && found.breaches[0].Kind == audit.Unanswered && !j.allRan(v): // its death says more
	case len(found.breaches) > 0:
		v.fail("%s: %s", found.breaches[0].Server, found.breaches[0].Message).hint("mcpbench trace show lists every finding of the session")
	case j.trace.Summary:
		v.lacks("the session was recorded without its payloads")
	case found.hidden != "":
		v.hidden("the output schema of %s", found.hidden)
	case j.allRan(v) && j.didAnything(v):
		v.pass("no finding in %s", words.Count(len(j.requests()), "request"))
	}
}

// didAnything fails the verdict if no server has a tool or was called.
func (j *judge) didAnything(v *verdict) bool {
	did := len(j.lastAnswers()) > 0 || len(j.tools(everyTool)) > 0
	if !did {
		v.lacks("no server listed a tool or answered a call").hint("add a step that calls one")
	}
	return did
}
