package generated

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/lazy"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// A mask stands in an answer for a value: <uuid #1>, <number issue-id #2>,
// <time 0000-00-00T00:00:00Z>. Masks of one kind and number stand for one value.
type mask struct {
	kind string
	// serial is zero for a value that need not match any other.
	serial int
	// number marks a JSON number, as against text.
	number bool
}

// The kinds that take no detail. The others are hex8, id12, issue-id, "time FORM", "unix UNIT" and "any TYPE".
const (
	kindName     = "name"
	kindSecret   = "secret"
	kindDate     = "date"
	kindDuration = "duration"
)

// orZero ends the kind of a counter that starts at 0. In any other, 0 is an id that was never set.
const orZero = " or 0"

func (m mask) String() string {
	text := m.kind
	if m.number {
		text = "number " + text
	}
	if m.serial > 0 {
		text += " #" + strconv.Itoa(m.serial)
	}
	return "<" + text + ">"
}

func (m mask) identity() mask { return mask{kind: m.kind, serial: m.serial} }

const maskBody = `(number )?(uuid|UUID|hex\d+|id\d+|(?:[a-z0-9]+-)?id(?: or 0)?|name|secret|date|duration|tmp|port|project|(?:time|unix|any) [^<>#"\\]*[^<>#"\\ ])(?: #(\d{1,9}))?>`

var (
	maskInText = lazy.Regexp(`<` + maskBody)
	lookalike  = lazy.Regexp(`<(~*` + maskBody + `)`)
	escaped    = lazy.Regexp(`<~(~*` + maskBody + `)`)
)

// escape keeps a server's own text from being read as a mask.
func escape(text string) string {
	if !strings.Contains(text, "<") {
		return text
	}
	return lookalike().ReplaceAllString(text, "<~$1")
}

func unescape(text string) string { return escaped().ReplaceAllString(text, "<$1") }

// split returns the masks in a text, and the text before each and after the last.
func split(text string) (masks []mask, between []string) {
	done := 0
	if strings.Contains(text, "<") {
		for _, at := range maskInText().FindAllStringSubmatchIndex(text, -1) {
			m := mask{kind: text[at[4]:at[5]], number: at[2] >= 0}
			if at[6] >= 0 {
				m.serial, _ = strconv.Atoi(text[at[6]:at[7]]) // it has at most nine digits
			}
			masks, between, done = append(masks, m), append(between, text[done:at[0]]), at[1]
		}
	}
	return masks, append(between, text[done:])
}

// HasMask reports whether a masked request or answer holds a mask.
func HasMask(masked string) bool { return maskInText().MatchString(masked) }

const (
	uuidExpr  = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	clockExpr = `\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:[ \x{202f}][AP]M)?`
	zoneExpr  = `(?:Z| ?(?:UTC|GMT)(?:[+-]\d{4})?| ?[+-]\d\d:?\d\d)?`
	dayExpr   = `(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*`
	monthExpr = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*`
	// A year outside this century is a zero value, or history.
	yearExpr = `20\d\d`
	dateExpr = yearExpr + `-\d\d-\d\d`
	timeExpr = `(?:` + yearExpr + `[-/]\d\d[-/]\d\d[T ]` + clockExpr + `|` + yearExpr + `\d{4}T\d{6}|\d\d?[/.]\d\d?[/.]` + yearExpr + `,? ` + clockExpr +
		`|(?:` + dayExpr + `,? )?(?:\d\d? ` + monthExpr + `|` + monthExpr + `  ?\d\d?,?) (?:` + yearExpr + `(?:,| at)? ` + clockExpr + `|` + clockExpr + `(?: [A-Z]{3,4})? ` + yearExpr + `)` +
		`|\d\d:\d\d:\d\d(?:\.\d+)?)` + zoneExpr
	numberExpr = `\d+(?:\.\d+)?(?:[eE]-?\d+)?`
)

var (
	uuidAt     = lazy.Regexp(`^(?i:` + uuidExpr + `)`)
	timeAt     = lazy.Regexp(`^` + timeExpr)
	dateAt     = lazy.Regexp(`^` + dateExpr)
	numberAt   = lazy.Regexp(`^` + numberExpr)
	durationAt = lazy.Regexp(`^` + numberExpr + ` ?(?:[nµum]?s|(?:milli)?sec(?:ond)?s?)\b`)
	partOfTime = lazy.Regexp(dayExpr + `|` + monthExpr + `|[AP]M|[.,]\d+|-\d\d:?\d\d$|\d+`)
)

// timeKind gives a time's form, which is the same at any moment and in any zone.
func timeKind(text string) string {
	return "time " + partOfTime().ReplaceAllStringFunc(strings.ReplaceAll(text, "  ", " "), func(part string) string {
		switch c := part[0]; {
		case c == '.' || c == ',':
			return part[:1] + "0" // some writers drop the last zeros
		case c == '-':
			return "+" + strings.Map(zeroed, part[1:])
		case isDigit(c):
			return strings.Repeat("0", max(2, len(part)))
		case part[1] == 'M':
			return "AM"
		case strings.Contains("Mon Tue Wed Thu Fri Sat Sun", part[:3]):
			return "Day"
		}
		return "Month"
	})
}

func zeroed(r rune) rune {
	if '0' <= r && r <= '9' {
		return '0'
	}
	return r
}

// unixKind gives the unit of a number that could count from 1970 to a time in this century.
func unixKind(text string) string {
	whole, _, fractional := strings.Cut(text, ".")
	unit := map[int]string{10: "s", 13: "ms", 16: "µs", 19: "ns"}[len(whole)]
	switch {
	case unit == "" || whole[0] < '1' || whole[0] > '3' || !only(whole, digits):
		return ""
	case fractional:
		return "unix " + unit + " with a fraction"
	}
	return "unix " + unit
}

func uuidKind(text string) string {
	if text != strings.ToLower(text) {
		return "UUID"
	}
	return "uuid"
}

func isCounter(kind string) bool {
	return strings.HasSuffix("-"+strings.TrimSuffix(kind, orZero), "-id")
}

func isTime(kind string) bool {
	return kind == kindDate || strings.HasPrefix(kind, "time ") || strings.HasPrefix(kind, "unix ")
}

// class returns the expression for a value of the kind, whose form is yet to be checked.
func class(kind string) string {
	switch {
	case kind == "uuid" || kind == "UUID":
		return `[0-9a-fA-F-]{36}`
	case strings.HasPrefix(kind, "time "):
		return timeExpr
	case kind == kindDate:
		return dateExpr
	case isCounter(kind):
		return `\d+`
	case kind == kindDuration || strings.HasPrefix(kind, "unix "):
		return numberExpr
	case kind == kindName || kind == kindSecret:
		return `[\w+/=~@:.-]*[\w=~+-]`
	case strings.HasPrefix(kind, "hex"):
		return `[0-9a-f]+`
	}
	return `[\w-]+`
}

var classes sync.Map

// prefixOf returns the longest start of text that is of the kind's class.
func prefixOf(kind, text string) string {
	longest := 64 // matching takes time by the length that it is offered
	if kind == kindName || kind == kindSecret || strings.HasPrefix(kind, "id") || strings.HasPrefix(kind, "hex") {
		longest = span(text, 0, func(c byte) bool { return c > ' ' && c != '"' && c != ',' })
	}
	expr := class(kind)
	re, ok := classes.Load(expr)
	if !ok {
		re, _ = classes.LoadOrStore(expr, regexp.MustCompile(`^(?:`+expr+`)`))
	}
	return re.(*regexp.Regexp).FindString(text[:min(len(text), longest)])
}

// fits reports whether the whole of text is a value of the kind.
func fits(kind, text string) bool {
	size, _ := strconv.Atoi(strings.TrimLeft(kind, "hexid"))
	switch {
	case text == "" || among("null none nil <nil> undefined nan false true {} []", strings.ToLower(text)):
		return false
	case only(text, "0-") && kind != kindDuration && !strings.HasSuffix(kind, orZero):
		return false
	case kind == kindSecret, kind == kindName:
		return !strings.ContainsAny(text, " \n")
	case size > 0 && redact.DigestOf(text) != "":
		return true // a random id may happen to look like a secret
	case prefixOf(kind, text) != text:
		return false
	case kind == "uuid" || kind == "UUID":
		return uuidAt().MatchString(text) && uuidKind(text) == kind
	case strings.HasPrefix(kind, "time "):
		return timeKind(text) == kind
	case strings.HasPrefix(kind, "unix "):
		// Some writers leave out a fraction that is zero.
		return unixKind(text) == kind || unixKind(text+".0") == kind
	case strings.HasPrefix(kind, "hex"):
		return len(text) == size
	case size > 0:
		const leeway = 2 // a number in base 36 is not always as long
		return size-leeway <= len(text) && len(text) <= size+leeway
	}
	return true
}

func isLocal(kind string) bool { return among("tmp port project", kind) }
