package snapshot_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/snapshot"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const day = 24 * time.Hour

var taken = time.Date(2030, 1, 31, 23, 58, 41, 0, time.FixedZone("", 3600))

// diffOver takes a snapshot through its file, and compares it with the answer of a later run.
func diffOver(t *testing.T, was, is string, now time.Time) string {
	return diffBetween(t, was, is, taken, now)
}

func diffBetween(t *testing.T, was, is string, taken, now time.Time) string {
	steps := func(answer string, at time.Time) []snapshot.Step {
		call := &trace.Call{Method: trace.CallTool, Target: "get", Outcome: trace.OK, Result: wire.Object("structuredContent", answer)}
		return []snapshot.Step{{Key: "get", Call: generated.Call{Call: call, During: generated.Span{From: at, To: at.Add(time.Second)}}}}
	}
	path := filepath.Join(t.TempDir(), "a.snap")
	require.NoError(t, snapshot.Save(path, snapshot.Take(steps(was, taken))))
	entries, err := snapshot.Load(path)
	require.NoError(t, err)
	return snapshot.Check(entries, steps(is, now))["get"].Diff
}

func stamp(at time.Time) string { return `{"created_at":"` + at.Format(time.RFC3339) + `"}` }

func TestASnapshotOfTimesThatFollowTheClockHoldsLaterAndElsewhere(t *testing.T) {
	date := func(key string, at time.Time) string { return fmt.Sprintf(`{%q:%q}`, key, at.Format(time.DateOnly)) }
	servers := map[string]func(now time.Time) string{
		"a seed": func(now time.Time) string { return stamp(now.Add(-3*day - 137*time.Minute)) },
		"in text": func(now time.Time) string {
			return `{"a":"Due:\n` + now.Add(95*time.Minute).Format(time.DateTime) + `."}`
		},
		"in a table":   func(now time.Time) string { return `{"a":"bob\t` + now.Format(time.DateOnly) + `"}` },
		"the present":  stamp,
		"a day's end":  func(now time.Time) string { return stamp(now.UTC().Truncate(day).Add(day - time.Second)) },
		"a Unix time":  func(now time.Time) string { return fmt.Sprintf(`{"exp":%d}`, now.Add(150*time.Minute).Unix()) },
		"long ago":     func(now time.Time) string { return stamp(now.Add(-1000 * day)) },
		"a year on":    func(now time.Time) string { return stamp(now.AddDate(1, 0, 0)) },
		"a local date": func(now time.Time) string { return date("created", now.AddDate(0, 0, -60)) },
		"a UTC date":   func(now time.Time) string { return date("expires", now.UTC().AddDate(0, 0, 90)) },
		"next year":    func(now time.Time) string { return date("expires", now.AddDate(1, 0, 0)) },
		"a meeting": func(now time.Time) string {
			return stamp(time.Date(now.Year(), now.Month(), now.Day()+3, 9, 30, 0, 0, now.Location()))
		},
		"stored, in the machine's zone": func(now time.Time) string { return stamp(time.Unix(1600000000, 0).In(now.Location())) },
	}
	for name, answer := range servers {
		for _, later := range []time.Duration{7 * time.Second, 3 * time.Minute, day + 73*time.Minute, 30*day + 11*time.Minute, 400*day + 5*time.Minute} {
			for _, zone := range []*time.Location{taken.Location(), time.FixedZone("", -8*3600), time.FixedZone("", 5*3600+1800), time.UTC} {
				now := taken.Add(later).In(zone)
				assert.Empty(t, diffOver(t, answer(taken), answer(now), now), "%s at %s", name, now)
			}
		}
	}
}

func TestZAndAnOffsetAreAlikeOnlyIfTheMachinesZoneExplainsThem(t *testing.T) {
	here, utc := taken.Add(day), taken.Add(day).UTC()
	assert.Empty(t, diffBetween(t, stamp(taken.UTC()), stamp(here), taken.UTC(), here))
	assert.NotEmpty(t, diffOver(t, stamp(taken.UTC()), stamp(here), here))
	assert.NotEmpty(t, diffOver(t, stamp(taken), stamp(utc), here))
	assert.NotEmpty(t, diffOver(t, stamp(taken), stamp(time.Time{}), utc), "a time that was never set")
	zero := func(at time.Time) string { return strings.Replace(stamp(at.UTC()), "Z", "+00:00", 1) }
	assert.NotEmpty(t, diffOver(t, zero(taken), stamp(utc), utc))
	assert.NotEmpty(t, diffBetween(t, zero(taken), stamp(utc), taken.UTC(), utc))
	assert.NotEmpty(t, diffBetween(t, stamp(taken.UTC()), zero(here), taken.UTC(), here))
}

func TestATimeThatAnEarlierRunLeftMayDiffer(t *testing.T) {
	now := taken.Add(30*day + 17*time.Minute)
	for _, ago := range []time.Duration{0, 10 * time.Minute, 2*day + 7*time.Minute} {
		assert.Empty(t, diffOver(t, stamp(taken.Add(-ago)), stamp(now.Add(-day-200*time.Minute)), now), ago)
	}
}

func TestATimeThatIsCountedFromThePresentKeepsItsDistance(t *testing.T) {
	date := func(at time.Time) string { return `{"created":"` + at.Format(time.DateOnly) + `"}` }
	for _, now := range []time.Time{taken.Add(20 * time.Second), taken.Add(30*day + 17*time.Minute)} {
		for was, is := range map[time.Duration]time.Duration{time.Hour: day, 30 * day: 7 * day, 7 * day: -7 * day, day: 0} {
			assert.NotEmpty(t, diffOver(t, stamp(taken.Add(was)), stamp(now.Add(is)), now), "%s for %s", is, was)
		}
		assert.Empty(t, diffOver(t, stamp(taken.Add(28*day)), stamp(now.Add(31*day+time.Hour)), now), "a month on")
		assert.Empty(t, diffOver(t, date(taken), date(now), now))
		assert.NotEmpty(t, diffOver(t, date(taken), date(now.Add(20*day)), now))
		assert.NotEmpty(t, diffOver(t, date(taken), date(taken.Add(-5*day)), now))
	}
}

func TestAStoredTimeMayNotChange(t *testing.T) {
	for _, later := range []time.Duration{20 * time.Second, 30*day + 17*time.Minute} {
		now := taken.Add(later)
		for _, stored := range []time.Time{taken.Add(-90*day - 137*time.Minute), time.Date(2029, 6, 1, 10, 15, 0, 0, time.UTC)} {
			assert.Empty(t, diffOver(t, stamp(stored), stamp(stored), now))
			for _, wrong := range []time.Time{stored.Add(time.Hour), stored.Add(day), stored.Add(-day), stored.Add(7 * time.Minute), now} {
				assert.NotEmpty(t, diffOver(t, stamp(stored), stamp(wrong), now), "%s for %s", wrong, stored)
			}
		}
		assert.NotEmpty(t, diffOver(t, `{"length":"00:03:27"}`, `{"length":"00:04:11"}`, now))
		assert.NotEmpty(t, diffOver(t, `{"bytes":2147483648}`, `{"bytes":2147483649}`, now))
		assert.NotEmpty(t, diffOver(t, `{"due":"2030-03-01"}`, `{"due":"2030-03-02"}`, now))
	}
}
