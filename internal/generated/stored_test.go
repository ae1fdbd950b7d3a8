package generated_test

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/generated"
)

var then, now = time.Date(2030, 3, 14, 9, 26, 53, 0, time.UTC), time.Date(2030, 7, 2, 22, 41, 7, 0, time.UTC)

// at returns a session that took a second from a moment on, or whose time is not known.
func at(moment time.Time, text string) []generated.Call {
	calls := session(text)
	for i := range calls {
		calls[i].During = generated.Span{From: moment, To: moment.Add(time.Second)}
	}
	return calls
}

func TestATimeMayDifferOnlyIfItMovesWithTheClock(t *testing.T) {
	const day = 24 * time.Hour
	for _, layout := range []string{time.RFC3339, time.DateTime, time.RFC1123Z, time.ANSIC, "1/2/2006, 3:04:05 PM", "02.01.2006 15:04:05", "20060102T150405Z", "unix"} {
		answer := func(t time.Time) string {
			if layout == "unix" {
				return `get -> {"at":` + strconv.FormatInt(t.Unix(), 10) + `}`
			}
			return `get -> {"at":"` + t.Format(layout) + `"}`
		}
		// A fixture does not say when it was recorded.
		for _, recorded := range []time.Time{then, {}} {
			differ := func(was, is time.Time) bool {
				return len(differences(at(recorded, answer(was)), at(now, answer(is)))) > 0
			}
			for _, offset := range []time.Duration{0, 90 * time.Second, -20 * time.Minute, 5 * time.Hour, -137 * time.Minute, -7 * day, 365 * day} {
				assert.False(t, differ(then.Add(offset), now.Add(offset)), "%s, %s", layout, offset)
			}
			assert.False(t, differ(then.Truncate(day).Add(-7*day), now.Truncate(day).Add(-7*day)), layout)
			for _, stored := range []time.Time{then.Add(-10 * time.Minute), then.Add(-100 * time.Minute), then.AddDate(-5, 0, 0).Truncate(day)} {
				assert.False(t, differ(stored, stored), "%s, %s", layout, stored)
				assert.True(t, differ(stored, stored.Add(time.Hour)), "%s, %s", layout, stored)
			}
			assert.True(t, differ(then, now.AddDate(-1, 0, 0).Truncate(time.Hour)), layout)
		}
		assert.NotEmpty(t, differences(at(then, answer(then.Add(-100*time.Minute))), at(now, answer(now))), "a stored time became the present")
	}
	zone := time.FixedZone("", -(3*3600 + 1800))
	assert.Empty(t, differences(at(then, "get -> at "+then.In(zone).Format(time.RFC3339)), at(now, "get -> at "+now.In(zone).Format(time.RFC3339))))
	assert.Empty(t, differences(at(time.Time{}, "get -> at "+then.In(zone).Format(time.RFC3339)), at(now, "get -> at "+now.Format(time.RFC3339))), "a laptop's fixture, in UTC")
}

func TestTheResetOfARateLimitIsATime(t *testing.T) {
	limit := func(run time.Time) []generated.Call {
		return at(run, `rate_limit -> {"reset":`+strconv.FormatInt(run.Add(time.Hour).Unix(), 10)+`}`)
	}
	assert.Empty(t, differences(limit(then), limit(now)))
}

func TestATimeFromTheStartOfALongSessionMayBeThePresentOfAShortOne(t *testing.T) {
	var m generated.Matcher
	was := at(then, `status -> {"started":"`+then.Format(time.RFC3339)+`"}`)
	was[0].During.To = then.Add(200 * time.Minute)
	masked := generated.Mask(was)[0]
	m.Recall(masked.Gives[0].Mask(), masked.Gives[0].Text())
	m.Taken = was[0].During.To
	assert.Equal(t, masked.Answer, m.Match(masked.Answer, at(now, `status -> {"started":"`+now.Format(time.RFC3339)+`"}`)[0]))
}

func TestTheDayOfAnEarlierEventMustStayAsItIs(t *testing.T) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		answer := func(run time.Time, daysAgo int) []generated.Call {
			return at(run, `get -> {"created":"`+run.Truncate(24*time.Hour).AddDate(0, 0, -daysAgo).Format(layout)+`"}`)
		}
		assert.NotEmpty(t, differences(answer(then, 13), answer(then, 8)), layout)
		assert.Empty(t, differences(answer(then, 13), answer(now, 13)), layout)
		assert.Empty(t, differences(answer(then, 0), answer(now, 0)), layout)
	}
}

func TestAStoredIDMustStayAsItIs(t *testing.T) {
	differ := func(was, is string, before generated.Stored) bool {
		calls := session(is)
		calls[0].Stored = before
		return len(differences(session(was), calls)) > 0
	}
	assert.True(t, differ(`get -> {"id":"$1"}`, `get -> {"id":"$2"}`, generated.Stored{u2: true}))
	assert.True(t, differ(`create_issue -> {"project_id":"$1"}`, `create_issue -> {"project_id":"$2"}`, generated.Stored{u2: true}))
	assert.False(t, differ(`get -> {"id":"$1"}`, `get -> {"id":"$1"}`, generated.Stored{u1: true}))
	assert.False(t, differ(`get -> {"id":"$1"}`, `get -> {"id":"$2"}`, generated.Stored{u3: true}))
}

func TestTheTimeOfAChangeMustMoveOn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its clock may tick too seldom")
	}
	key := "updated_at"
	run := func(first, second string) []generated.Call {
		return session(`create -> {"id":"$1","` + key + `":"2030-01-01T10:00:01.` + first + `Z"}` + "\n" +
			`update {"id":"$1"} -> {"id":"$1","` + key + `":"2030-01-01T10:00:01.` + second + `Z"}`)
	}
	assert.Empty(t, differences(run("111111", "222222"), run("333333", "444444")))
	assert.NotEmpty(t, differences(run("111111", "222222"), run("333333", "333333")))
	assert.Empty(t, differences(run("111111", "222222"), run("333000", "333000")), "two calls may fall in one millisecond")
	assert.Empty(t, differences(run("111111", "111111"), run("333333", "333333")))
	key = "modified"
	assert.Empty(t, differences(run("111111", "222222"), run("333333", "333333")), "two writes of a file may fall in one tick")
}
