package view

import (
	"context"
	"io"
	"iter"
	"strings"
	"time"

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
	from, err := v.from(v.Last, 8<<20)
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
	rows := newMomentRows(t, v.Session, conns)
	wasLive := v.Session.Live
	for m, err := range v.moments(ctx, from, t.Flush) {
		if err != nil {
			return err
		}
		rows.draw(m)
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
		t.field("calls", words.Commas(s.Calls)+", of which "+words.Commas(s.Failed)+" failed")
		if !s.Live {
			t.field("missing", s.Incomplete)
		}
		if s.Summary {
			t.field("capture", "summary: digests and sizes in place of payloads, so unfit for replay")
		}
		shown, left := ordered.Head(conns, 10)
		for _, c := range shown {
			text := strings.TrimSpace(c.Name + " " + c.Version)
			if target := words.Command(c.Command) + c.URL; target != "" {
				text += ": " + target
			}
			t.field("server", strings.TrimPrefix(text, ": ")+" ("+string(c.Backend)+", "+c.Transport+", "+exitText(c, s)+")")
		}
		if left > 0 {
			t.field("server", "and "+words.Count(left, "more connection"))
		}
	})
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
		for m, err := range v.moments(ctx, from, s.flush) {
			if err != nil {
				return err
			}
			s.write(s.encode(toMomentJSON(m)), "\n")
		}
		return s.flush()
	}
	conns, err := v.Store.Connections(v.Session.ID)
	if err != nil {
		return err
	}
	findings, checkedFrom, err := v.findings()
	if err != nil {
		return err
	}
	s.write(strings.TrimSuffix(s.encode(toSessionJSON(v.Session)), "}"),
		",\n\"connections\":", s.encode(mapSlice(conns, toConnectionJSON)),
		",\n\"findings_from_event\":", s.encode(checkedFrom),
		",\n\"findings\":", s.encode(mapSlice(findings, toFindingJSON)), ",\n\"timeline\":")
	return streamArray(s, v.moments(ctx, from, s.flush), toMomentJSON, "}\n")
}

// from returns the first event of the session's last few, unless all are wanted.
func (v *Timeline) from(events int, bytes int64) (int, error) {
	if v.Last == 0 {
		return 0, nil
	}
	return v.Store.Tail(v.Session, events, bytes)
}

func (v *Timeline) findings() (findings []*audit.Finding, from int, err error) {
	if from, err = v.from(max(v.Last, 2000), 8<<20); err == nil {
		findings, err = v.Store.Findings(v.Session, from)
	}
	return findings, from, err
}

// moments yields the session's moments. When it follows, it calls flush before
// each wait, and keeps v.Session current.
func (v *Timeline) moments(ctx context.Context, from int, flush func() error) iter.Seq2[*recorder.Moment, error] {
	return func(yield func(*recorder.Moment, error) bool) {
		timeline, err := v.Store.Timeline(v.Session, from)
		for err == nil {
			for m, err := range timeline.Until(v.Session.Events) {
				if !yield(m, err) || err != nil {
					return
				}
			}
			if !v.Follow || !v.Session.Live {
				return
			}
			if err = flush(); err != nil {
				break
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(100 * time.Millisecond):
			}
			v.Session, err = v.Store.Session(v.Session.ID)
		}
		yield(nil, err)
	}
}
