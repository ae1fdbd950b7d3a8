package view

import (
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// FollowCalls writes each call of a watch once, as it ends: a line of text, or of JSON.
func FollowCalls(w io.Writer, changes iter.Seq2[recorder.Change, error], asJSON bool) error {
	t, s := newScreen(w), newJSONStream(w)
	for change, err := range changes {
		c := change.Call
		switch {
		case err != nil || c == nil || c.Outcome == recorder.Running:
		case asJSON:
			s.write(s.encode(toCallJSON(c)), "\n")
			err = s.flush()
		default:
			lead := []any{term.Accent.Sprintf("%-6s ", words.CallID(c.ID)), fmt.Sprintf("%-5s ", words.SessionID(c.Session)), c.Time.Format(time.TimeOnly), "  "}
			t.CutLine(lead, callEnd(c.Name(), c.Outcome, &c.Call))
			err = t.Flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
