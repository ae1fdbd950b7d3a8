package view

import (
	"context"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/inspect"
	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// A Timeline shows a stored session: its events, then its protocol findings.
type Timeline struct {
	Store   *recorder.Store
	Session *recorder.Session
	// Last, unless it is zero, shows only so many of the newest events. The
	// findings of a long session then cover its opening and its end.
	Last int
	// Follow goes on showing a live session until it, or the context, ends.
	Follow bool
}

// Draw draws the timeline for people.
func (v Timeline) Draw(ctx context.Context, w io.Writer) error {
	t := newScreen(w)
	from, err := v.from(v.Last)
	if err != nil {
		return err
	}
	conns, err := v.Store.Connections(v.Session.ID)
	if err != nil {
		return err
	}
	v.header(t, conns)
	t.Line()
	if from > 0 {
		t.Line(term.Dim.Sprintf("… %s; see them with --limit N, --all or --json", words.Count(from, "earlier event")))
	}
	rows := newTimelineRows(t, v.Session, conns)
	wasLive := v.Session.Live
	for e, err := range v.events(ctx, from, t.Flush) {
		if err != nil {
			return err
		}
		rows.draw(e)
	}
	if ctx.Err() != nil {
		return t.Flush()
	}
	if wasLive && !v.Session.Live {
		t.Line("The session has ended: ", sessionStatus(v.Session), ".")
	}
	findings, from, err := v.findings()
	if err != nil {
		return err
	}
	t.protocolFindings(findings)
	if from > 0 {
		t.Line()
		t.Line(term.Dim.Sprintf("The protocol was checked in the session's opening and last %s; --all checks them all.",
			words.Count(v.Session.Events-from, "event")))
	}
	return t.Flush()
}

func (v *Timeline) header(t screen, conns []*recorder.Connection) {
	s := v.Session
	t.Line(term.Accent.Of(words.SessionID(s.ID)), "  ", term.Bold.Of(strings.TrimSpace(string(s.Origin)+" "+s.Name)), "  ", sessionStatus(s))
	t.Indented(func() {
		duration := result.ToMillis(s.Duration).String()
		if s.Simulated {
			duration += " of simulated time"
		}
		t.field("started", s.Started.Format(time.DateTime)+", for "+duration)
		t.field("calls", callTotals(s.Calls, s.Failed))
		if !s.Live {
			t.field("missing", s.Incomplete)
		}
		if s.Summary {
			t.field("capture", "summary: digests and sizes in place of payloads, so unfit for replay")
		}
		shown, left := ordered.Head(conns, 10)
		for _, c := range shown {
			text := strings.TrimSpace(c.Name + " " + c.Version)
			if target := strings.TrimSpace(words.Command(c.Command) + " " + c.URL); target != "" {
				text += ": " + target
			}
			t.field("server", strings.TrimPrefix(text, ": ")+" ("+string(c.Backend)+", "+c.Transport+", "+exitText(c, s)+")")
		}
		if left > 0 {
			t.field("server", "and "+words.Count(left, "more connection"))
		}
	})
}

func callTotals(calls, failed int) string {
	return words.Commas(calls) + ", of which " + words.Commas(failed) + " failed"
}

// JSON writes the session as one object, as it is read. With Follow it writes
// only the events, one a line.
func (v Timeline) JSON(ctx context.Context, w io.Writer) error {
	s := newJSONStream(w)
	from := 0
	if v.Last > 0 {
		from = max(0, v.Session.Events-v.Last)
	}
	if v.Follow {
		return streamLines(s, v.events(ctx, from, s.flush), toEventJSON)
	}
	conns, err := v.Store.Connections(v.Session.ID)
	if err != nil {
		return err
	}
	findings, checkedFrom, err := v.findings()
	if err != nil {
		return err
	}
	s.openObject(toSessionJSON(v.Session))
	s.member("connections", mapSlice(conns, toConnectionJSON))
	s.member("findings_from_event", checkedFrom)
	s.member("findings", mapSlice(findings, toFindingJSON))
	s.key("timeline")
	return streamArray(s, v.events(ctx, from, s.flush), toEventJSON, "}\n")
}

// from returns the first event of the session's last few, unless all are wanted.
func (v *Timeline) from(events int) (int, error) {
	const mostBytes = 8 << 20
	if v.Last == 0 {
		return 0, nil
	}
	return v.Store.Tail(v.Session, events, mostBytes)
}

func (v *Timeline) findings() (findings []*audit.Breach, from int, err error) {
	from, err = v.from(max(v.Last, 2000))
	if err == nil {
		findings, err = inspect.Findings(v.Store, v.Session, from)
	}
	return findings, from, err
}

// events yields the session's events, and keeps v.Session current. It calls
// flush whenever it has yielded all that is stored.
func (v *Timeline) events(ctx context.Context, from int, flush func() error) iter.Seq2[*recorder.TimelineEvent, error] {
	return func(yield func(*recorder.TimelineEvent, error) bool) {
		timeline, err := v.Store.Timeline(v.Session, from)
		if err != nil {
			yield(nil, err)
			return
		}
		eventsOf(v.states(ctx), flush, func(session *recorder.Session) iter.Seq2[*recorder.TimelineEvent, error] {
			v.Session = session
			return timeline.Until(session.Events)
		})(yield)
	}
}

// eventsOf yields the events that each state adds, and calls flush after each state.
func eventsOf[S, E any](states iter.Seq2[S, error], flush func() error, added func(S) iter.Seq2[*E, error]) iter.Seq2[*E, error] {
	return func(yield func(*E, error) bool) {
		for state, err := range states {
			if err == nil {
				for e, err := range added(state) {
					if !yield(e, err) || err != nil {
						return
					}
				}
				err = flush()
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// states yields the session as it is and, with Follow, again after each change until it ends.
func (v *Timeline) states(ctx context.Context) iter.Seq2[*recorder.Session, error] {
	return func(yield func(*recorder.Session, error) bool) {
		if !yield(v.Session, nil) || !v.Follow || !v.Session.Live {
			return
		}
		for change, err := range v.Store.Watch(ctx, recorder.Filter{Session: v.Session.ID, Brief: true}) {
			if change.Call != nil { // the timeline has its events
				continue
			}
			if !yield(change.Session, err) || err != nil || !change.Session.Live {
				return
			}
		}
	}
}
