// Package snapshot keeps the answers of a scenario's steps in a file beside it,
// with their generated values masked, and compares a run with them.
package snapshot

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/words"
)

// An Entry is the snapshot of one step.
type Entry struct {
	Key string
	// Request is kept if it uses a generated value, so that the answer must be about that very value.
	Request string
	Answer  string
	// Origins say where steps that have no snapshot made the ids of the answer.
	Origins []Origin
	// Unsure are the values of the answer that may as well be stored as generated.
	Unsure []Unsure
	// Taken is when the answer was given. It is kept if the answer has a time that may follow the clock or the zone.
	Taken time.Time
	// Line is where the entry starts, if it was read from a file.
	Line int
}

// Unsure is a mask and the text that it stood for.
type Unsure struct{ Mask, Text string }

// HasUnsureID reports whether the entry needs a call's Stored in order to be checked.
func (e Entry) HasUnsureID() bool {
	return slices.ContainsFunc(e.Unsure, func(u Unsure) bool { return generated.IsID(u.Mask) })
}

// An Origin is a masked text at a path in the answer of a step.
type Origin struct {
	Step string `json:"step"`
	Path string `json:"path"`
	Text string `json:"text"`
}

// A Step is a call of a session, in its order.
type Step struct {
	generated.Call
	// Key is empty for a step that has no snapshot.
	Key string
	// Name is what an Origin calls the step.
	Name string
	// Secrets gives by their digits the values of the answer's placeholders, where they are known.
	Secrets map[string]string
}

// Take returns the snapshots of a session.
func Take(steps []Step) (entries []Entry) {
	all := generated.Mask(portable(steps, nil))
	// loose holds the ids that were made, and that nothing in the file stands for yet.
	loose, unsure := map[string]*generated.Value{}, map[string]*generated.Value{}
	for i, masked := range all {
		for _, v := range masked.Gives {
			if v.Unsure {
				unsure[v.Mask()] = v
			}
		}
		if steps[i].Key == "" {
			for _, v := range masked.Gives {
				if v.Made && steps[i].Name != "" {
					loose[v.Mask()] = v
				}
			}
			continue
		}
		entry := Entry{Key: steps[i].Key, Answer: masked.Answer}
		if len(masked.Uses) > 0 {
			entry.Request = masked.Request
		}
		for _, v := range takeFrom(unsure, masked.Answer) {
			entry.Unsure = append(entry.Unsure, Unsure{v.Mask(), v.Text()})
		}
		if generated.NeedsTaken(entry.Answer, steps[i].Call) || slices.ContainsFunc(entry.Unsure, func(u Unsure) bool { return !generated.IsID(u.Mask) }) {
			entry.Taken = steps[i].During.To.Round(time.Second)
		}
		for _, v := range masked.Uses {
			delete(loose, v.Mask())
		}
		for _, v := range takeFrom(loose, masked.Answer) {
			if path, text := all[v.Call].Origin(v); text != "" {
				entry.Origins = append(entry.Origins, Origin{steps[v.Call].Name, path, text})
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

// takeFrom removes the values that an answer holds, and returns each once.
func takeFrom(values map[string]*generated.Value, answer string) (taken []*generated.Value) {
	for _, v := range generated.In(answer, values) {
		if values[v.Mask()] != nil {
			delete(values, v.Mask())
			taken = append(taken, v)
		}
	}
	return taken
}

// A Verdict is how a step compares with its snapshot.
type Verdict struct {
	// Line is that of the snapshot. It is zero if there is none.
	Line int
	// Diff is empty if the answer matches, and First is otherwise a place at which it does not.
	Diff, First string
	// Hidden marks an answer that differs only in the digits of its placeholders.
	Hidden bool
	// Settled marks a snapshot with Unsure ids, of which the run has shown whether they are stored.
	Settled bool
	// Lost names the step of an Origin, if no earlier step of that name got its answer.
	Lost string
}

// Check compares a session with snapshots that were read from a file. It returns a verdict for each step's key.
func Check(entries []Entry, steps []Step) map[string]Verdict {
	byKey, verdicts, kept := map[string]Entry{}, map[string]Verdict{}, map[string]bool{}
	for _, e := range entries {
		byKey[e.Key] = e
		for _, hidden := range redact.Placeholders(e.Answer) {
			kept[hidden] = true
		}
	}
	origins := map[string][]Origin{}
	for _, step := range steps {
		for _, origin := range byKey[step.Key].Origins {
			origins[origin.Step] = append(origins[origin.Step], origin)
		}
	}
	var m generated.Matcher
	for i, call := range portable(steps, kept) {
		for _, origin := range origins[steps[i].Name] {
			m.MatchAt(origin.Path, origin.Text, call)
		}
		delete(origins, steps[i].Name)
		want, found := byKey[steps[i].Key]
		if !found || steps[i].Key == "" {
			continue
		}
		m.Taken = want.Taken
		m.MatchRequest(want.Request, call)
		for _, u := range want.Unsure {
			m.Recall(u.Mask, u.Text)
		}
		got, v := m.Match(want.Answer, call), Verdict{Line: want.Line}
		want.Answer, v.Settled = m.Unmatched(want.Answer), call.Stored != nil && want.HasUnsureID()
		if differences := canon.Diff(want.Answer, got, canon.Ignore{}, nil); len(differences) > 0 {
			structured := slices.IndexFunc(differences, func(d canon.Difference) bool { return strings.HasPrefix(d.Path, "structuredContent") })
			v.Diff, v.First = unified(want.Answer, got), differences[max(0, structured)].Path
			v.Hidden = canon.Equal(redact.Anonymous(want.Answer), redact.Anonymous(got))
		}
		if lost := slices.IndexFunc(want.Origins, func(o Origin) bool { return origins[o.Step] != nil }); lost >= 0 {
			v.Lost = want.Origins[lost].Step
		}
		verdicts[want.Key] = v
	}
	return verdicts
}

func unified(want, got string) string {
	const mostLines, mostBytes, header = 80, 16 << 10, 3
	lines := strings.Split(strings.TrimSuffix(string(diff.Diff("", []byte(pretty(want)), "", []byte(pretty(got)))), "\n"), "\n")
	lines = lines[min(header, len(lines)):]
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], "… and "+words.Count(len(lines)-mostLines, "more line"))
	}
	return words.Shorten("--- snapshot\n+++ answer\n"+strings.Join(lines, "\n"), mostBytes)
}

var (
	blob = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(data|blob)": ?"[\w+/=]{256}[\w+/=]*"`) })
	// A replay gives the folder of the run that was recorded.
	tempFolder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/(?:[\w.-]+/)*mcpbench-tmp-\d+`) })
)

// portable returns the calls as they read for any user on any machine. A
// placeholder's digits come from its user's key, so they are replaced by what
// else identifies the secret, unless a snapshot has kept those very digits.
func portable(steps []Step, kept map[string]bool) []generated.Call {
	calls, renamed := make([]generated.Call, len(steps)), map[string]string{}
	rename := func(text string, fresh func(hidden string) string) string {
		var pairs []string
		for _, hidden := range redact.Placeholders(text) {
			if renamed[hidden] == "" {
				renamed[hidden] = fresh(hidden)
			}
			pairs = append(pairs, hidden, renamed[hidden])
		}
		return strings.NewReplacer(pairs...).Replace(text)
	}
	sent := 0
	asSent := func(string) string {
		sent++
		return fmt.Sprintf("REDACTED.sent.%012d", sent)
	}
	for i, step := range steps {
		c := generated.WithRequest(step.Call.Call, rename(generated.Request(step.Call.Call), asSent))
		asAnswered := func(hidden string) string {
			const unguessable = 20
			digits := redact.DigestOf(hidden)
			switch secret := step.Secrets[digits]; {
			case kept[hidden]:
			case strings.HasPrefix(hidden, "REDACTED.") && !redact.HidesNumber(hidden) && !strings.HasPrefix(hidden, "REDACTED.escaped."):
				return strings.TrimSuffix(hidden, digits) + strings.Repeat("0", len(digits)) // it is that variable's value
			case len(secret) >= unguessable:
				sum := sha256.Sum256([]byte("mcpbench snapshot " + secret))
				return fmt.Sprintf("REDACTED-%x", sum[:len(digits)/2])
			}
			return hidden
		}
		c.Result, c.Error = withoutBlobs(rename(c.Result, asAnswered)), rename(c.Error, asAnswered)
		calls[i] = step.Call
		calls[i].Call = c
		if strings.Contains(c.Result, "mcpbench-tmp-") {
			calls[i].Local = generated.Local{tempFolder().FindString(c.Result): "tmp"}
			maps.Copy(calls[i].Local, step.Local)
			delete(calls[i].Local, "")
		}
	}
	return calls
}

// withoutBlobs puts its size and digest in place of an image or other binary data.
func withoutBlobs(result string) string {
	if !strings.Contains(result, `"data"`) && !strings.Contains(result, `"blob"`) {
		return result
	}
	return blob().ReplaceAllStringFunc(result, func(member string) string {
		key, data, _ := strings.Cut(member, ":")
		data = strings.Trim(data, ` "`)
		return fmt.Sprintf(`%s:"%d bytes of base64 with sha256 %x"`, key, len(data), sha256.Sum256([]byte(data)))
	})
}
