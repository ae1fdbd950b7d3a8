package replay

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// A Miss is a request that the fixture could not answer.
type Miss struct {
	// Pos is the nearest recording. It has no line if nothing is near.
	Pos    diag.Pos
	Method string
	// UsedUp tells a request whose recordings have all been served from one
	// that was never seen.
	UsedUp bool
	// Message is the explanation that the client got.
	Message string
	Hint    string
}

const hintRecord = "record the session again with this call in it"

// explain says why a request has no entry. The queue spent is nil if none fits.
func (s *Server) explain(r *request, spent *queue, reached int) Miss {
	params, name := matchable(r.Method, r.params)
	// The explanation ends up in logs, so it quotes no secret of the client's.
	params = string(s.redactor().JSON([]byte(params)))
	what := "replay miss: " + describe(r.Method, wire.Message{Params: gjson.Parse(params)}.Target())
	m := Miss{Method: r.Method, UsedUp: spent != nil, Hint: hintRecord}
	if spent != nil {
		last := spent.entries[len(spent.entries)-1]
		m.Pos = s.fixture.pos(last)
		m.Message = fmt.Sprintf("%s is used up: it was recorded %s%s and is now called again", what, times(len(spent.entries)), s.where(last))
		m.Hint = `record the session again or, to give the last answer again, put "repeat":true in the fixture's header`
		return m
	}
	m.Message = what + " was never seen"
	nearest, differences := s.nearest(r.Method, name, params, reached)
	if nearest == nil {
		if near := diag.Nearest(name, s.index.neighbours().names[r.Method]); near != "" {
			m.Message += fmt.Sprintf("; the nearest recording is of %q", near)
		} else if name != "" {
			m.Message += "; the fixture has no call of that name"
		}
		return m
	}
	m.Pos = s.fixture.pos(nearest)
	if len(differences) == 0 && nearest.when == "" && redact.HasPlaceholder(nearest.params) {
		why, hint := "one value stands where the recording had two, or two where it had one", "give each recorded secret one value of its own, and the same one each time"
		if s.opts.Scenario.File != "" {
			why, hint = "a secret in the step is not the recorded one", "run --update, or write the fixture's placeholder in the step"
		}
		m.Message, m.Hint = m.Message+" with these secrets"+s.where(nearest)+": "+why, hint
		return m
	}
	if len(differences) == 0 {
		m.Message += " with this protocol version, these capabilities and these headers" + s.where(nearest)
		return m
	}
	m.Message += " with these parameters; it differs from the nearest recording" + s.where(nearest) + ": " + list(differences)
	m.Hint += ", or ignore the path " + differences[0].Path + " if it varies from run to run"
	return m
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", n)
}

// where names an entry's line without the folder, which differs between machines.
func (s *Server) where(e *entry) string {
	if e.line == 0 {
		return ""
	}
	return fmt.Sprintf(" (%s:%d)", filepath.Base(s.fixture.path), e.line)
}

func list(differences []canon.Difference) string {
	const most = 3
	var parts []string
	for _, d := range differences[:min(len(differences), most)] {
		parts = append(parts, d.String())
	}
	if len(differences) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(differences)-most))
	}
	return strings.Join(parts, "; ")
}

// verdict returns what of a client's answer must be as it was recorded: whether
// it failed, and whether a person agreed.
func verdict(response gjson.Result) string {
	switch action := response.Get("result.action"); {
	case !response.Get("result").Exists():
		return "an error"
	case action.Exists():
		return action.Raw
	}
	return "a result"
}
