//go:build interop

package interop

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A verdict is how the two runs' answers to a question compare.
type verdict string

const (
	agreed verdict = "agreed"
	// listed is one of the differences in docs/hosts.md.
	listed    verdict = "listed"
	unknown   verdict = "unknown"
	disagreed verdict = "disagreed"
)

// A comparison is one setup, as it ran under --host and under --drive.
type comparison struct {
	host string
	// searchesAbove marks a setup in which Claude Code defers tools only above some share of its model's window.
	searchesAbove bool
	// hasTwins marks one with two servers whose names Codex spells alike.
	hasTwins         bool
	imitated, driven observation
}

func compare(t *testing.T, host string, setup *doc.Node) comparison {
	archive := archiveOf(host, setup)
	c := comparison{host: host, searchesAbove: bytes.Contains(setup.JSON(), []byte(`"ENABLE_TOOL_SEARCH":"auto"`)), imitated: observe(t, host, archive, "--host", host)}
	c.hasTwins = bytes.Contains(setup.JSON(), []byte(`"issue-tracker"`)) && bytes.Contains(setup.JSON(), []byte(`"issue_tracker"`))
	if c.imitated.failure == "" {
		c.driven = observe(t, host, archive, "--drive", pinnedHost(t, host))
	}
	return c
}

// questions returns those that either run answered, in order.
func (c comparison) questions() []question {
	all := slices.AppendSeq(slices.Collect(maps.Keys(c.imitated.answers)), maps.Keys(c.driven.answers))
	order := []string{offered, outcome, asked, arrived, elicited, declares, definitionCost, instructionCost, textReachesModel, answerAsTold, resultCost}
	slices.SortFunc(all, func(a, b question) int {
		return cmp.Or(slices.Index(order, a.aspect)-slices.Index(order, b.aspect), strings.Compare(a.subject, b.subject))
	})
	return slices.Compact(all)
}

func (c comparison) verdict(q question) verdict {
	imitated, driven := c.imitated.answers[q], c.driven.answers[q]
	switch {
	case q.aspect == outcome && driven == "" && c.driven.undecided[q.subject] && !c.imitated.undecided[q.subject] && c.imitated.answers[question{asked, q.subject}] == "false":
		return disagreed // the host leaves open a call that its imitation runs unasked
	case imitated == "" || driven == "":
		return unknown
	case imitated == driven:
		return agreed
	case imitated == string(trace.Denied) && driven == string(trace.Unavailable) && !strings.Contains(c.driven.told[q.subject], "mcpbench"):
		return unknown // a server that is down does not show what its host would deny
	case imitated == string(trace.Denied) && driven == string(trace.Error) && c.driven.answers[question{offered, q.subject}] == "":
		return unknown // nor does one whose list the host has dropped
	case c.isListed(q):
		return listed
	}
	return disagreed
}

// cutMark is in what a host tells its model of a result that it has cut.
var cutMark = regexp.MustCompile(`persisted-output|exceeds maximum allowed tokens|tokens truncated`)

// fitsGuess reports whether an answer is the imitated one, in which … ends each text that is only partly known.
func fitsGuess(imitated, driven string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(imitated), `…"`, `[^"]*"`)
	return regexp.MustCompile("^" + pattern + "$").MatchString(omittedAudio.ReplaceAllString(driven, ""))
}

var omittedAudio = regexp.MustCompile(`,\{"text":"audio content omitted[^}]*\}`)

// isListed tells the differences that docs/hosts.md lists. In each, the imitation is the stricter.
func (c comparison) isListed(q question) bool {
	imitated, driven := c.imitated.answers[q], c.driven.answers[q]
	more := gjson.Parse(imitated).Int() - gjson.Parse(driven).Int()
	told, sent := c.driven.told[q.subject], c.driven.sent[q.subject]
	guessed := c.imitated.guessed[q.subject]
	countsLostImage := guessed && strings.Contains(told, "could not be processed")
	if c.imitated.malformed[q.subject] && slices.Contains([]string{outcome, textReachesModel, answerAsTold, resultCost}, q.aspect) {
		return true // the step fails, whatever the host makes of the reply
	}
	switch q.aspect {
	case outcome: // no step on such a tool passes, whatever it expects
		return imitated == string(trace.Error) && driven == string(trace.Denied) && strings.Contains(c.imitated.told[q.subject], "drops the whole list")
	case textReachesModel:
		return imitated == "false" && (cutMark.MatchString(told) || countsLostImage || c.imitated.reviewed[q.subject])
	case answerAsTold: // a step that reads a cut result fails, which textReachesModel shows
		return cutMark.MatchString(told) && c.imitated.answers[question{textReachesModel, q.subject}] == "false" || guessed && fitsGuess(imitated, driven)
	case resultCost:
		return more > 0 && (cutMark.MatchString(told) || countsLostImage || guessed && more <= 100)
	case definitionCost:
		if c.host == "codex" {
			return more > 0 && more <= 12 && c.hasTwins && strings.Contains(sent, `"mcp__issue_tracker__`)
		}
		return more > 0 && (more <= 2 || c.searchesAbove && strings.Contains(sent, "… [truncated]"))
	case instructionCost:
		return more > 0 && c.searchesAbove
	}
	return false
}

func (c comparison) describe(q question) string {
	return fmt.Sprintf("%s of %s\n  --host:  %.2000s  %.2000s\n  --drive: %.2000s  %.2000s\n", q.aspect, q.subject,
		c.imitated.answers[q], c.imitated.evidence(q), c.driven.answers[q], c.driven.evidence(q))
}

// shrink takes from a setup all that it can lose and still fail. It changes the setup.
func shrink(n *doc.Node, fails func() bool) {
	shrinkList(&n.Members, fails)
	shrinkList(&n.Items, fails)
	for _, m := range n.Members {
		shrink(m.Value, fails)
	}
	for _, item := range n.Items {
		shrink(item, fails)
	}
}

// shrinkList tries a list without each half, then without each quarter, and so on.
func shrinkList[T any](list *[]T, fails func() bool) {
	for size := (len(*list) + 1) / 2; size > 0; size /= 2 {
		for at := 0; at < len(*list); {
			whole := *list
			*list = slices.Concat(whole[:at], whole[min(at+size, len(whole)):])
			if !fails() {
				*list, at = whole, at+size
			}
		}
	}
}

func numberFrom(t *testing.T, variable string, fallback int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), strconv.Itoa(fallback)))
	require.NoError(t, err, variable)
	return n
}

// A tally counts the verdicts on each aspect.
type tally struct {
	mu     sync.Mutex
	counts map[string]map[verdict]int
}

func (y *tally) add(aspect string, v verdict) {
	y.mu.Lock()
	defer y.mu.Unlock()
	if y.counts[aspect] == nil {
		y.counts[aspect] = map[verdict]int{}
	}
	y.counts[aspect][v]++
}

// DIFF_FIRST is the first seed, and DIFF_SEEDS how many each host gets. DIFF_SHRINK
// is how many of a host's disagreements are shrunk, which takes a minute or two each.
func TestGeneratedSetupsRunAlikeUnderImitationAndRealHost(t *testing.T) {
	first, seeds := numberFrom(t, "DIFF_FIRST", 1), numberFrom(t, "DIFF_SEEDS", 6)
	for _, host := range []string{"claude", "codex"} {
		t.Run(host, func(t *testing.T) {
			shrinks := make(chan struct{}, numberFrom(t, "DIFF_SHRINK", 1))
			total := &tally{counts: map[string]map[verdict]int{}}
			t.Cleanup(func() {
				all, unseen := 0, 0
				for _, aspect := range slices.Sorted(maps.Keys(total.counts)) {
					t.Logf("%-24s%v", aspect, total.counts[aspect])
					all, unseen = all+total.counts[aspect][agreed]+total.counts[aspect][unknown], unseen+total.counts[aspect][unknown]
				}
				assert.Positive(t, total.counts[offered][agreed], "nothing could be compared")
				assert.Less(t, unseen, all/4, "too much could not be observed")
			})
			for seed := first; seed < first+seeds; seed++ {
				t.Run(strconv.Itoa(seed), func(t *testing.T) {
					t.Parallel()
					trySeed(t, host, seed, total, shrinks)
				})
			}
		})
	}
}

// trySeed fails on a disagreement, and shrinks it if there is room in shrinks.
func trySeed(t *testing.T, host string, seed int, total *tally, shrinks chan<- struct{}) {
	setup, err := generate(host, seed)
	require.NoError(t, err)
	c := compare(t, host, setup)
	if strings.Contains(c.driven.failure, "Auto mode could not check") { // in plan mode, after ten reads
		c.driven.failure = ""
	}
	require.Empty(t, c.imitated.failure+c.driven.failure)
	var disagreements []question
	for _, q := range c.questions() {
		total.add(q.aspect, c.verdict(q))
		if c.verdict(q) == disagreed {
			disagreements = append(disagreements, q)
			t.Error(c.describe(q))
		}
	}
	if disagreements == nil {
		return
	}
	select {
	case shrinks <- struct{}{}:
	default:
		return
	}
	q, tries := disagreements[0], 0
	shrink(setup, func() bool {
		tries++
		smaller := compare(t, host, setup)
		same := smaller.imitated.answers[q] == c.imitated.answers[q] || strings.HasSuffix(q.aspect, "tokens")
		if smaller.verdict(q) != disagreed || !same {
			return false
		}
		c = smaller
		return true
	})
	t.Errorf("shrunk in %d runs to:\n%s\n%s", tries, c.describe(q), txtar.Format(archiveOf(host, setup)))
}
