package drive

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// Only one API can mark an output as an error, so its words must do. The first two
// patterns are for the output of plainWords.
var (
	failureWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(\w*(error|exception)s?|fail(s|ed|ure)?|traceback|time(d | )?out|un(available|reachable|authorized|successful)|invalid|` +
			`denied|refused|rejected|declined|forbidden|blocked|cancell?ed|aborted|crashed|killed|exited|disconnected|malformed|expired|eof|econn\w+|epipe|` +
			`broken pipe|went wrong|too many requests|rate limited|(limit|deadline) exceeded|unknown tool|unable to|cannot|(could|can)( not|n t| t)|` +
			`(connection|stream|transport|pipe)( was| is)? (closed|reset|lost|ended|broke)|(closed|lost)( the)? connection|no (such|response|reply|answer)|` +
			`(not|\w+n t) (found|available|connected|running|responding|respond|answer|reply|complete|finish|succeed|work|allowed|permitted|valid)|` +
			`(server|process)( has| is| was)? (ended|died|dead|down|gone|stopped|closed|terminated)|exit (status|code) [1-9]\d*|not a valid|` +
			`(ok|success) false|(http|status)( code)? [45]\d\d)\b`)
	})
	successOpening = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((all|status|result) )?(ok|done|success|successful|successfully|succeeded)\b`)
	})
	// deniedFailure finds the words of a failure where they say that all went well.
	deniedFailure = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(\b(no|not|never|0|zero|without|nothing|none|sin|sem|sans|aucune?|ningún|kein\w*|ohne)|n't)( (any|an?|has|was|been))* ` +
			`(error|fail|exception|time(d |-| )?out|crash|block|den|reject|refus|cancel|abort|invalid|went wrong)\w*|\b(error|failure)[- ]free|` +
			`\w*(error|fail|exception|time_?d?_?out|cancel)\w*( count)?\\?["']?\s*[:=]\s*(false|null|none|0\b|""|''|\[\]|\{\})`)
	})
	deniedSuccess = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(ok|success) false\b`) })
)

// claimsSuccess reports whether an output is a JSON object whose own flag says that the call worked. No word inside outweighs that.
func claimsSuccess(told string) bool {
	if !gjson.Valid(told) {
		return false
	}
	members, claims := gjson.Parse(told).Map(), false
	for flag, good := range map[string]gjson.Type{"ok": gjson.True, "success": gjson.True, "isError": gjson.False, "is_error": gjson.False} {
		if members[flag].IsBool() && members[flag].Type != good {
			return false
		}
		claims = claims || members[flag].Type == good
	}
	return claims || slices.Contains([]string{"ok", "success"}, strings.ToLower(members["status"].Str))
}

// tellsOfFailure reports whether a text says that a call failed. The words that it
// only quotes say nothing, and those are the call's own and the earlier results.
func tellsOfFailure(told string, c *trace.Call, results []string) bool {
	quoted := append(slices.Clone(results), c.Target, c.Server)
	for _, argument := range gjson.Parse(c.Arguments()).ForEach {
		quoted = append(quoted, argument.Raw)
	}
	rest := plainWords(told)
	for _, text := range quoted {
		switch words := plainWords(text); {
		case words == "":
		case words == rest:
			return false
		case strings.Contains(words, " "):
			rest = strings.TrimSpace(strings.ReplaceAll(" "+rest+" ", " "+words+" ", " "))
		default: // one word at the start is the agent's own, as in "Error: ..."
			rest = strings.TrimSpace(strings.ReplaceAll(rest+" ", " "+words+" ", " "))
		}
	}
	return failureWords().MatchString(rest) && (!successOpening().MatchString(rest) || deniedSuccess().MatchString(rest))
}

// plainWords returns a text's words in lower case, but for those that deny a failure.
func plainWords(text string) string {
	text = deniedFailure().ReplaceAllString(strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(text), "")
	return strings.Join(wordsOf(strings.ToLower(text)), " ")
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
