package generated

import (
	"strconv"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/lazy"
)

var (
	clockIn  = lazy.Regexp(`(\d\d?):(\d\d)(?::(\d\d))?(?:[.,](\d+))?(?:.([AP])M)?`)
	offsetIn = lazy.Regexp(`([+-]\d\d):?(\d\d)$`)
	monthIn  = lazy.Regexp(monthExpr)
	compact  = lazy.Regexp(`^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)`)
)

// readings returns the times that a moment may mean, as it need not say its zone, its day or which number is its month.
// They are in UTC and in the zone of today.
func readings(moment string, today time.Time) (times []time.Time) {
	number := func(text string) int {
		n, _ := strconv.Atoi(text) // a part that is left out is 0
		return n
	}
	if unixKind(moment) != "" {
		return []time.Time{time.Unix(int64(number(moment[:10])), 0).UTC()}
	}
	moment = compact().ReplaceAllString(moment, "$1-$2-${3}T$4:$5:")
	zones, clock := []*time.Location{time.UTC, today.Location()}, clockIn().FindStringSubmatch(moment)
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
