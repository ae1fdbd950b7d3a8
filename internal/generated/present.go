package generated

import (
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Span is the time from a session's start to the end of one of its calls. It is zero if that is not known.
type Span struct{ From, To time.Time }

// SpanOf returns the Span of a call in a session that began at start, which may be zero.
func SpanOf(start time.Time, c *trace.Call) Span {
	if start.IsZero() {
		return Span{}
	}
	return Span{start.Local(), start.Local().Add(c.End)}
}

const (
	day = 24 * time.Hour
	// history is how far back a server is taken to count from the present.
	history = 2 * 365 * day
)

// within reports whether a time lies in the span, or so far from it.
func (s Span) within(t time.Time, slack time.Duration) bool {
	return !t.Before(s.From.Add(-slack)) && !t.After(s.To.Add(slack))
}

// last returns the end of a span that is known.
func (s Span) last(d time.Duration) Span {
	if s.From.IsZero() {
		return s
	}
	return Span{s.To.Add(-d), s.To}
}

// holds reports whether a moment is the present.
func (s Span) holds(moment string) bool {
	return !s.From.IsZero() && slices.ContainsFunc(readings(moment, s.To), func(t time.Time) bool { return s.within(t, 2*time.Second) })
}

// explains reports whether a moment may have been worked out from the present, and so
// moves with it: it is near, is a midnight of these weeks, or is whole hours away.
func (s Span) explains(moment string) bool {
	times := readings(moment, s.To)
	return s.From.IsZero() || times == nil || slices.ContainsFunc(times, func(t time.Time) bool {
		slack := slackOf(t)
		from := s.From.Add(-slack)
		wholeHours := (t.Sub(from)%time.Hour+time.Hour)%time.Hour <= s.To.Sub(from)+slack && from.Sub(t) < history
		return wholeHours || s.within(t, time.Hour) || isChosen(t) && t.Hour()+t.Minute() == 0 && s.within(t, 32*day)
	})
}

// followsMidnight reports whether a moment is the start of a day that was over in every zone when the span began.
func (s Span) followsMidnight(moment string) bool {
	return !s.From.IsZero() && slices.ContainsFunc(readings(moment, s.To), func(t time.Time) bool {
		return isChosen(t) && t.Hour()+t.Minute() == 0 && s.From.Sub(t) > 2*day
	})
}

// isChosen reports whether a time is on a quarter of an hour, as those are that a person chooses.
func isChosen(t time.Time) bool { return t.Truncate(15 * time.Minute).Equal(t) }

// slackOf is how far off a time may be that was worked out from the present, in a setup or by another machine's clock.
func slackOf(t time.Time) time.Duration {
	if isChosen(t) {
		return time.Second
	}
	return time.Minute
}

// follows reports whether a moment may be what the clock showed in an earlier run.
func (s Span) follows(moment string) bool {
	return slices.ContainsFunc(readings(moment, s.To), func(t time.Time) bool {
		return !isChosen(t) && t.Before(s.From) && s.From.Sub(t) < history
	})
}
