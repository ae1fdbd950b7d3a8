package generated

import (
	"slices"
	"strconv"
	"strings"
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
	return Span{start, start.Add(c.End)}
}

const day = 24 * time.Hour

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
	const history = 2 * 365 * day
	times := readings(moment, s.To)
	return s.From.IsZero() || times == nil || slices.ContainsFunc(times, func(t time.Time) bool {
		slack, round := time.Minute, t.Minute()+t.Second()+t.Nanosecond() == 0 // for a setup, or another machine's clock
		if round {
			slack = time.Second // far more often, a person chose it
		}
		from := s.From.Add(-slack)
		wholeHours := (t.Sub(from)%time.Hour+time.Hour)%time.Hour <= s.To.Sub(from)+slack && from.Sub(t) < history
		return wholeHours || s.within(t, time.Hour) || round && t.Hour() == 0 && s.within(t, 32*day)
	})
}

var (
	clockIn  = lazy(`(\d\d?):(\d\d)(?::(\d\d))?(?:[.,](\d+))?(?:.([AP])M)?`)
	offsetIn = lazy(`([+-]\d\d):?(\d\d)$`)
	monthIn  = lazy(monthExpr)
	compact  = lazy(`^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)`)
)

// readings returns the times that a moment may mean, as it need not say its zone, its day or which number is its month.
func readings(moment string, today time.Time) (times []time.Time) {
	number := func(text string) int {
		n, _ := strconv.Atoi(text) // a part that is left out is 0
		return n
	}
	if unixKind(moment) != "" {
		return []time.Time{time.Unix(int64(number(moment[:10])), 0).UTC()}
	}
	moment = compact().ReplaceAllString(moment, "$1-$2-${3}T$4:$5:")
	zones, clock := []*time.Location{time.UTC, time.Local}, clockIn().FindStringSubmatch(moment)
	if clock == nil {
		clock = make([]string, 1+clockIn().NumSubexp())
	} else if offset := offsetIn().FindStringSubmatch(moment); offset != nil {
		zones = []*time.Location{time.FixedZone("", 3600*number(offset[1])+60*number(offset[1][:1]+offset[2]))}
		moment = strings.TrimSuffix(moment, offset[0])
	} else if strings.HasSuffix(moment, "Z") {
		zones = zones[:1]
	}
	hour := number(clock[1])
	if clock[5] != "" {
		hour = hour%12 + 12*strings.Index("AP", clock[5])
	}
	var fields []int
	for _, field := range strings.FieldsFunc(strings.Replace(moment, clock[0], " ", 1), func(r rune) bool { return zeroed(r) != '0' }) {
		fields = append(fields, number(field))
	}
	var dates [][3]int
	switch month := monthIn().FindString(moment); {
	case len(fields) == 0:
		y, m, d := today.Date()
		dates = [][3]int{{y, int(m), d - 1}, {y, int(m), d}, {y, int(m), d + 1}}
	case len(fields) == 2 && month != "":
		dates = [][3]int{{fields[1], strings.Index("JanFebMarAprMayJunJulAugSepOctNovDec", month[:3])/3 + 1, fields[0]}}
	case len(fields) == 3 && fields[0] > 31:
		dates = [][3]int{[3]int(fields)}
	case len(fields) == 3:
		dates = [][3]int{{fields[2], fields[0], fields[1]}, {fields[2], fields[1], fields[0]}}
	}
	for _, d := range dates {
		for _, zone := range zones {
			times = append(times, time.Date(d[0], time.Month(d[1]), d[2], hour, number(clock[2]), number(clock[3]), number((clock[4] + "000000000")[:9]), zone))
		}
	}
	return times
}
