package generated

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// One answer cannot show whether a time such as 95 minutes ago is stored, or counted from
// the present. Two can: one that is counted has moved on by the time between them.

// movedOn reports whether the time that has passed since the recording explains why a moment has become another.
func (m *Matcher) movedOn(was, is string) bool {
	now, taken := m.call.During, m.Taken
	before, after := readings(was, cmp.Or(taken, now.To)), readings(is, now.To)
	form := timeKind(was)
	dateless := strings.HasPrefix(form, "time 00:") // it may be a length of time
	if now.From.IsZero() || was == "" || dateless || len(before) != len(after) || form != timeKind(is) && !m.rezoned(form, was, is) {
		return false
	}
	for i, t := range before {
		shift := after[i].Sub(t)
		// An error of zones shifts a time by quarters of an hour, and one that a person chose stays so.
		byClock := shift > 0 && !isChosen(t) && !isChosen(after[i]) && (shift > day || shift%(15*time.Minute) != 0)
		switch {
		case shift == 0 && !taken.IsZero() && offsetOf(taken) != offsetOf(now.To): // it is shown in this machine's zone
			return true
		case shift == 0:
		case taken.IsZero(): // any time may have passed
			if byClock && now.From.Sub(after[i]) < history {
				return true
			}
		case now.within(taken.Add(shift), slackOf(t)+m.call.End),
			(isChosen(t) || isChosen(t.Add(time.Second).Truncate(time.Second))) && movedByDays(t, after[i], taken, now),       // as 23:59:59 is
			byClock && t.Before(taken) && (Span{taken.Add(-time.Minute), now.From.Add(-2 * time.Second)}).within(after[i], 0): // an earlier run or a checkout set it
			return true
		}
	}
	return false
}

// keepsDistance reports whether a time lies about as far from the present as the recorded one did, or that cannot be told.
func (m *Matcher) keepsDistance(k mask, was, is string) bool {
	now, taken := m.call.During, m.Taken
	before, after := readings(was, taken), readings(is, now.To)
	if taken.IsZero() || now.From.IsZero() || before == nil || after == nil {
		return true
	}
	if k.kind == kindDate { // that of an event, in this run or since the recording
		return Span{taken, now.To}.within(after[0], 2*day)
	}
	zones := time.Duration(offsetOf(now.To)-offsetOf(taken)) * time.Second
	return slices.ContainsFunc(before, func(t time.Time) bool {
		ahead := t.Sub(taken)
		if isChosen(t) || (ahead-ahead.Round(time.Hour)).Abs() > 2*time.Minute { // it was not counted from that call
			return true
		}
		slack := time.Hour + 2*time.Minute + zones.Abs() + ahead.Abs()/8 // summer time, and months that differ in length
		return slices.ContainsFunc(after, func(u time.Time) bool { return now.within(u.Add(-ahead), slack) })
	})
}

// rezoned reports whether a time has left a form only because one of the two machines is
// in UTC, where Go and Java write Z for the local offset. Was is empty if it is not known.
func (m *Matcher) rezoned(form, was, is string) bool {
	const utc = "+00:00"
	switch now, taken := m.call.During.To, m.Taken; {
	case now.IsZero() || taken.IsZero() && was == "" || strings.HasSuffix(was, utc) || strings.HasSuffix(is, utc):
		return false
	case offsetOf(now) == 0:
		return (taken.IsZero() || offsetOf(taken) != 0) && strings.Replace(timeKind(is), "Z", utc, 1) == form
	default:
		return !taken.IsZero() && offsetOf(taken) == 0 && strings.Replace(timeKind(is), utc, "Z", 1) == form
	}
}

func offsetOf(t time.Time) int {
	_, offset := t.Zone()
	return offset
}

// movedByDays reports whether a time of day is as many days later as the run is, here or in UTC.
func movedByDays(was, is, taken time.Time, now Span) bool {
	wall := func(t time.Time) time.Time { return t.Add(time.Duration(offsetOf(t)) * time.Second) }
	shift := wall(is).Sub(wall(was))
	for _, at := range []time.Time{now.From, now.To} {
		for _, ends := range [][2]time.Time{{taken, at}, {wall(taken), wall(at)}} {
			passed := ends[1].Truncate(day).Sub(ends[0].Truncate(day))
			if shift%day == 0 && (shift-passed).Abs() <= min(3*day, passed.Abs()/4) { // months and years differ in length
				return true
			}
		}
	}
	return false
}

// unmoved returns a matched text with the recorded times in place of those that have only moved on.
func (m *Matcher) unmoved(want, got string, at place) string {
	if want == got || m.Taken.IsZero() {
		return got
	}
	var out strings.Builder
	for {
		_, was, rest := cutMoment(want)
		lead, is, after := cutMoment(got)
		if was == "" || is == "" {
			return out.String() + got
		}
		// Only its name tells a Unix time from an id or a size.
		named := momentKind(is, keyLabel(at)) != "" || momentKind(is, textLabel(got, len(lead), len(lead+is))) != ""
		if (named || unixKind(is) == "") && m.movedOn(was, is) {
			is = was
		}
		out.WriteString(lead + is)
		want, got = rest, after
	}
}

// cutMoment cuts a text around its first moment, if it has one.
func cutMoment(text string) (before, moment, after string) {
	for i := range len(text) {
		if moment := momentAt(text, i); moment != "" {
			return text[:i], moment, text[i+len(moment):]
		}
	}
	return text, "", ""
}

// NeedsTaken reports whether a Matcher must know when and in which zone a call gave a masked answer.
// It must if that holds a time or a date as it is, or a mask for a time in the machine's zone.
func NeedsTaken(masked string, c Call) (needs bool) {
	inZone := strings.Contains(c.Result+c.Error, c.During.To.Format("Z07:00"))
	rewrite(gjson.Parse(masked), place{}, func(_ place, v gjson.Result) string {
		masks, between := split(wire.Text(v))
		_, moment, _ := cutMoment(strings.Join(between, " "))
		needs = needs || moment != "" || inZone && slices.ContainsFunc(masks, func(k mask) bool {
			return strings.HasSuffix(k.kind, "0Z") || strings.HasSuffix(k.kind, "+00:00")
		})
		return v.Raw
	})
	return needs
}
