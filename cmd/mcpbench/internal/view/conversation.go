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

// Conversations draws a table of conversations. The limit is as for Sessions.
func Conversations(w io.Writer, all iter.Seq2[*recorder.Conversation, error], limit int, path string) error {
	t := newScreen(w)
	n, err := drawRows(t, all, limit, "conversation", func(page []*recorder.Conversation) {
		tb := t.Table("CONVERSATION", "STARTED", "HOST", "NAMES", "DURATION", "SESSIONS", "CALLS", "FAILED", "STATUS").Right(4, 5, 6, 7)
		for _, c := range page {
			tb.Row(term.Accent.Of(words.ConversationID(c.ID)), c.Started.Format(time.DateTime), conversationHost(c),
				words.Shorten(strings.Join(c.Names, ", "), longestCell), result.ToMillis(c.Duration),
				words.Commas(len(c.Sessions)), words.Commas(c.Calls), failedCount(c.Failed), status(c.Live, c.Incomplete))
		}
		tb.Draw()
	})
	if err != nil {
		return err
	}
	if n == 0 {
		t.Line("No conversations in ", path, ". To record your agent, run: mcpbench wrap")
	}
	return t.Flush()
}

// conversationHost returns the host's name, or else the command that made the conversation.
func conversationHost(c *recorder.Conversation) string {
	if c.Client != "" {
		return c.Client
	}
	return string(c.Sessions[0].Origin)
}

// ConversationsJSON writes conversations as a JSON array.
func ConversationsJSON(w io.Writer, all iter.Seq2[*recorder.Conversation, error]) error {
	return streamArray(newJSONStream(w), all, toConversationJSON, "\n")
}

type conversationJSON struct {
	ID       string        `json:"id"`
	Host     string        `json:"host,omitempty"`
	Started  time.Time     `json:"started"`
	Duration result.Millis `json:"duration_ms"`
	Status   string        `json:"status"`
	Calls    int           `json:"calls"`
	Failed   int           `json:"failed"`
	Sessions []sessionJSON `json:"sessions"`
}

func toConversationJSON(c *recorder.Conversation) conversationJSON {
	return conversationJSON{
		words.ConversationID(c.ID), c.Client, c.Started, result.ToMillis(c.Duration), status(c.Live, c.Incomplete).Text,
		c.Calls, c.Failed, mapSlice(c.Sessions, toSessionJSON),
	}
}

// A Conversation shows the sessions of a conversation on one timeline. Last and
// Follow are as in Timeline.
type Conversation struct {
	Store        *recorder.Store
	Conversation *recorder.Conversation
	Last         int
	Follow       bool
}

// Draw draws the conversation for people.
func (v Conversation) Draw(ctx context.Context, w io.Writer) error {
	t := newScreen(w)
	from, left, err := v.from()
	if err != nil {
		return err
	}
	rows, err := v.header(t)
	if err != nil {
		return err
	}
	t.Line()
	if left > 0 {
		t.Line(term.Dim.Sprintf("… %s; see them with --limit N, --all or --json", words.Count(left, "earlier event")))
	}
	wasLive := v.Conversation.Live
	for e, err := range v.events(ctx, from, t.Flush) {
		if err != nil {
			return err
		}
		rows.offset = e.Elapsed - e.At
		rows.draw(e.TimelineEvent)
	}
	if ctx.Err() != nil {
		return t.Flush()
	}
	if c := v.Conversation; wasLive && !c.Live {
		t.Line("The conversation has ended: ", status(c.Live, c.Incomplete), ".")
	}
	findings, partly, err := v.findings()
	if err != nil {
		return err
	}
	t.protocolFindings(findings)
	if partly {
		t.Line()
		t.Line(term.Dim.Of("The protocol was checked in the opening and the end of each long session; --all checks it all."))
	}
	return t.Flush()
}

// header returns rows with room for the name of each server.
func (v *Conversation) header(t screen) (rows timelineRows, err error) {
	c := v.Conversation
	rows = timelineRows{screen: t, serverWidth: 1}
	for _, s := range c.Sessions {
		conns, err := v.Store.Connections(s.ID)
		if err != nil {
			return rows, err
		}
		rows.fit(conns)
	}
	t.Line(term.Accent.Of(words.ConversationID(c.ID)), "  ", term.Bold.Of(conversationHost(c)), "  ", status(c.Live, c.Incomplete))
	t.Indented(func() {
		t.field("started", c.Started.Format(time.DateTime)+", for "+result.ToMillis(c.Duration).String())
		t.field("calls", callTotals(c.Calls, c.Failed))
		shown, left := ordered.Head(c.Sessions, 20)
		for _, s := range shown {
			t.field("session", words.SessionID(s.ID)+" "+s.Name+" ("+words.Count(s.Calls, "call")+", "+sessionStatus(s).Text+")")
		}
		if left > 0 {
			t.field("session", "and "+words.Commas(left)+" more")
		}
	})
	return rows, nil
}

// JSON is as in Timeline. Each event names its session, and its time counts from the conversation's start.
func (v Conversation) JSON(ctx context.Context, w io.Writer) error {
	s := newJSONStream(w)
	from, _, err := v.from()
	if err != nil {
		return err
	}
	convert := func(e *recorder.ConversationEvent) eventJSON {
		out := toEventJSON(e.TimelineEvent)
		out.Session, out.At = words.SessionID(e.Session.ID), result.ToMillis(e.Elapsed)
		return out
	}
	if v.Follow {
		return streamLines(s, v.events(ctx, from, s.flush), convert)
	}
	findings, _, err := v.findings()
	if err != nil {
		return err
	}
	s.openObject(toConversationJSON(v.Conversation))
	s.member("findings", mapSlice(findings, toFindingJSON))
	s.key("timeline")
	return streamArray(s, v.events(ctx, from, s.flush), convert, "}\n")
}

// from returns the event at which each session joins the conversation's last
// few, and how many are left out.
func (v *Conversation) from() (from map[int64]int, left int, err error) {
	from = map[int64]int{}
	if v.Last == 0 {
		return from, 0, nil
	}
	candidates := 0
	for _, s := range v.Conversation.Sessions {
		from[s.ID], err = v.of(s).from(v.Last)
		if err != nil {
			return nil, 0, err
		}
		left, candidates = left+from[s.ID], candidates+s.Events-from[s.ID]
	}
	for e, err := range v.Store.ConversationTimeline(from).Until(v.Conversation) {
		if err != nil || candidates <= v.Last {
			return from, left, err
		}
		from[e.Session.ID], left, candidates = e.Number+1, left+1, candidates-1
	}
	return from, left, nil
}

func (v *Conversation) of(s *recorder.Session) *Timeline {
	return &Timeline{Store: v.Store, Session: s, Last: v.Last}
}

func (v *Conversation) findings() (all []*audit.Breach, partly bool, err error) {
	for _, s := range v.Conversation.Sessions {
		findings, from, err := v.of(s).findings()
		if err != nil {
			return nil, false, err
		}
		for _, f := range findings {
			f.At += s.Started.Sub(v.Conversation.Started)
		}
		all, partly = append(all, findings...), partly || from > 0
	}
	return all, partly, nil
}

// events is as in Timeline.
func (v *Conversation) events(ctx context.Context, from map[int64]int, flush func() error) iter.Seq2[*recorder.ConversationEvent, error] {
	timeline := v.Store.ConversationTimeline(from)
	return eventsOf(v.states(ctx), flush, func(c *recorder.Conversation) iter.Seq2[*recorder.ConversationEvent, error] {
		v.Conversation = c
		return timeline.Until(c)
	})
}

// states yields the conversation as it is and, with Follow, again after each change until no session is live.
func (v *Conversation) states(ctx context.Context) iter.Seq2[*recorder.Conversation, error] {
	return func(yield func(*recorder.Conversation, error) bool) {
		if !yield(v.Conversation, nil) || !v.Follow || !v.Conversation.Live {
			return
		}
		id := v.Conversation.ID
		again := func() bool {
			c, err := v.Store.Conversation(id)
			return yield(c, err) && err == nil && c.Live
		}
		changes := v.Store.Watch(ctx, recorder.Filter{Conversation: id, Brief: true})
		if !again() { // it may have ended before the watch began
			return
		}
		for change, err := range changes {
			if err != nil {
				yield(nil, err)
				return
			}
			if change.Session != nil && !again() {
				return
			}
		}
	}
}
