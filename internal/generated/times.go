package generated

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// momentAt returns the time, date or Unix time that starts at text[i], if one does.
func momentAt(text string, i int) string {
	const longest, shortest = 64, len("00:00:00")
	rest := text[i:min(len(text), i+longest)]
	if len(rest) < shortest || i > 0 && isAlnum(text[i-1]) || !isDigit(rest[0]) && !startsDayOrMonth(rest) {
		return ""
	}
	if strings.ContainsAny(rest, ":T") {
		if moment := timeAt().FindString(rest); moment != "" {
			return moment
		}
	}
	if number := numberAt().FindString(rest); unixKind(number) != "" && span(rest, len(number), isAlnum) == len(number) {
		return number
	}
	return dateAt().FindString(rest)
}

func startsDayOrMonth(text string) bool {
	return isUpper(text[0]) && among("Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", text[:3])
}

// instant is the same for a time that a server gives back in another form, or a date that it makes a time of.
func instant(moment string) string {
	fields := append(strings.FieldsFunc(moment, func(r rune) bool { return zeroed(r) != '0' }), "00", "00", "00")
	return "@" + strings.Join(fields[:min(6, len(fields))], " ")
}

// inAnyZone is the same for a time in every time zone, and for one that is whole days or hours from it.
func inAnyZone(moment string) string {
	const quarterHour = 15 * 60
	var second int
	if clock := strings.IndexByte(moment, ':'); clock >= 0 {
		var minute int
		_, _ = fmt.Sscanf(moment[clock:], ":%2d:%2d", &minute, &second) // the seconds may be left out
		second += 60 * minute
	} else if unixKind(moment) != "" {
		second, _ = strconv.Atoi(moment[:10])
	} else {
		return ""
	}
	return "@" + strconv.Itoa(second%quarterHour)
}

// timeAt returns the mask for a time or a measured duration at text[i]. One that is not generated has an end, and no mask.
func (s *session) timeAt(at place, text string, i int) (m mask, to int) {
	moment := momentAt(text, i)
	if moment == "" {
		return durationOf(at, text, i)
	}
	to = i + len(moment)
	l := s.labelOf(at, text, i, to)
	kind := momentKind(moment, l)
	// What is made on the day that the caller named is made on another day tomorrow.
	if kind == "" || s.sent[instant(moment)] && (kind != kindDate || !l.has(eventWords)) || s.isWorkedOut(moment, l) {
		if unixKind(moment) != "" {
			return mask{}, 0 // it may be an id
		}
		return mask{}, to
	}
	if !s.call.During.explains(moment) || l.has(eventWords) && s.call.During.followsMidnight(moment) {
		return mask{}, to // it is stored
	}
	key := s.identityOf(at, l, moment, to-i == len(text))
	s.present[moment] = s.present[moment] || s.call.During.last(s.call.Latency()).holds(moment)
	unsure := !s.present[moment]
	if key == "" && !unsure {
		return mask{kind: kind}, to
	}
	if key == "" || s.times[key] == nil {
		v := s.newValue(kind, at, text, i, to)
		v.Unsure = unsure
		if key == "" {
			return v.mask, to
		}
		s.times[key] = v
	}
	return s.times[key].mask, to
}

// identityOf returns the key in times of a moment that must match its other uses, and otherwise "". Two times are often
// equal by chance. Only one thing's time must match itself, and then only if it never changes, or is too fine to change unseen.
func (s *session) identityOf(at place, l label, moment string, whole bool) string {
	if s.sentLater(moment) && s.times[moment] == nil {
		return moment
	}
	_, fraction, _ := strings.Cut(moment, ".")
	if at.owner == "" || !whole || !l.has("created") && span(fraction, 0, isDigit) < len("000000") {
		return ""
	}
	key := strings.Join([]string{at.owner, at.key, moment}, "\x00")
	if s.counters[at.owner] != nil || only(at.owner, digits) {
		key += "\x00" + keyLabel(at).thing(s.tool)
	}
	return key
}

// isWorkedOut reports whether a time was worked out from one that the caller sent, as in another zone.
// The present is on the same second by chance, so a time that may be the present does not count.
func (s *session) isWorkedOut(moment string, l label) bool {
	_, fraction, _ := strings.Cut(moment, ".")
	fine := strings.Trim(fraction[:span(fraction, 0, isDigit)], "0") != "" || unixKind(moment) != "" && strings.Trim(moment[10:], "0.") != ""
	return inAnyZone(moment) != "" && s.sent[inAnyZone(moment)] && !fine && !l.has(eventWords+" timestamp ts")
}

func momentKind(moment string, l label) string {
	switch kind := timeKind(moment); {
	case unixKind(moment) != "":
		if l.has(momentWords) && !l.id || l.id && strings.Contains(moment, ".") {
			return unixKind(moment)
		}
	case !strings.ContainsAny(moment, ":T"):
		if l.has(eventWords) {
			return kindDate
		}
	case l.has(plannedWords) && strings.HasSuffix(instant(moment), " 00"):
	case !strings.HasPrefix(kind, "time 00:") || l.has(momentWords):
		return kind
	}
	return ""
}

func ownerOf(object gjson.Result) string {
	for _, key := range []string{"id", "_id", "uuid"} {
		if id := object.Get(key); id.Type == gjson.String || id.Type == gjson.Number {
			return wire.Text(id)
		}
	}
	return ""
}

// durationOf masks how long a call took, as in "elapsed_ms": 12 or "took 0.3s".
func durationOf(at place, text string, i int) (mask, int) {
	if !isDigit(text[i]) {
		return mask{}, 0
	}
	rest := text[i:min(len(text), i+32)]
	number := numberAt().FindString(rest)
	if key := nameOf(at.key); i == 0 && (key.has(elapsedWords) || key.has("time") && key.has("execution response processing query")) {
		return mask{kind: kindDuration}, len(number)
	}
	if unit := strings.TrimPrefix(durationAt().FindString(rest), number); unit != "" {
		l := textLabel(text, i, i)
		if l.has(elapsedWords) || l.last(0) == "in" && !l.has("retry again expires") && (strings.Contains(number, ".") || strings.Contains(unit, "ms")) {
			return mask{kind: kindDuration}, i + len(number)
		}
	}
	return mask{}, 0
}
