package redact

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync/atomic"
)

// Bounds on the values that are looked for in all text.
const (
	shortestVariable = gram
	shortestLearnt   = 6
	longestLearnt    = 8 << 10
	mostLearnt       = 3 * 2048 // most finds have three forms
)

// known is the set of values that are secret wherever they stand.
type known struct {
	values []value // sorted by text
	// filter is large, so copies share it until one adds to it and owns its own.
	filter *filter
	owned  atomic.Bool
	learnt int // how many values may be forgotten
	finds  int // how often one was learnt
}

type value struct {
	text string
	// variable names the environment variable that holds exactly this text.
	variable string
	// word marks text that counts only as a whole word, and only under allRules.
	word bool
	// encoded marks the base64 of another value.
	encoded bool
	// seen says when a learnt value was last found. It is zero for one that is
	// never forgotten.
	seen int
}

func newKnown() *known { return &known{filter: baseFilter()} }

func (k *known) clone() *known {
	k.owned.Store(false)
	return &known{values: slices.Clone(k.values), filter: k.filter, learnt: k.learnt, finds: k.finds}
}

func (k *known) mark(text string) {
	if !k.owned.Load() {
		k.owned.Store(true)
		k.filter = new(*k.filter)
	}
	k.filter.add(text)
}

func (k *known) search(text string) (int, bool) {
	return slices.BinarySearchFunc(k.values, text, func(v value, text string) int { return strings.Compare(v.text, text) })
}

func (k *known) holds(text string) bool {
	_, ok := k.search(text)
	return ok
}

func (k *known) variable(text string) string {
	if i, ok := k.search(text); ok {
		return k.values[i].variable
	}
	return ""
}

// match returns the longest value that stands at s[i:], or nil.
func (k *known) match(s string, i int) *value {
	for rest := s[i:]; len(rest) >= gram; {
		n, ok := k.search(rest)
		if ok {
			return &k.values[n]
		} else if n == 0 {
			break
		}
		// Any value that rest starts with also starts the one just before it.
		before, shared := k.values[n-1].text, 0
		for shared < len(before) && before[shared] == rest[shared] {
			shared++
		}
		rest = rest[:shared]
	}
	return nil
}

// cutShort returns the length of the longest start of a value that ends s.
func (k *known) cutShort(s string) int {
	const shortest = 8
	for n := min(len(s), longestLearnt); n >= shortest; n-- {
		tail := s[len(s)-n:]
		if i, _ := k.search(tail); i < len(k.values) && strings.HasPrefix(k.values[i].text, tail) {
			return n
		}
	}
	return 0
}

// learn adds a value that was found, and forgets the older half of those when
// there are too many.
func (k *known) learn(text string) {
	if len(text) < shortestLearnt || len(text) > longestLearnt {
		return
	}
	k.finds++
	k.addForms(value{text: text, seen: k.finds})
	if k.learnt <= mostLearnt {
		return
	}
	var ages []int
	for _, v := range k.values {
		if v.seen > 0 {
			ages = append(ages, v.seen)
		}
	}
	slices.Sort(ages)
	k.values = slices.DeleteFunc(k.values, func(v value) bool { return v.seen > 0 && v.seen <= ages[len(ages)/2] })
	k.filter, k.learnt = baseFilter(), 0
	k.owned.Store(false)
	for _, v := range k.values {
		k.mark(v.text)
		k.learnt += min(v.seen, 1)
	}
}

// addForms adds a value, and the forms of it that the scanner does not decode.
func (k *known) addForms(v value) {
	const shortestLine = 12
	added := k.add(v)
	if !added {
		return
	}
	k.add(value{text: strings.TrimSpace(v.text), seen: v.seen})
	k.add(value{text: strings.ReplaceAll(v.text, " ", "+"), seen: v.seen})
	if len(v.text) >= shortestLearnt || !wordLike(v.text) {
		for _, encoding := range [...]*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			k.add(value{text: encoding.EncodeToString([]byte(v.text)), seen: v.seen, encoded: true})
		}
	}
	if password, ok := passwordInBase64(v.text); ok && len(password) >= shortestLearnt {
		k.add(value{text: password, seen: v.seen})
	}
	if some(v.text, lineEnd) { // logs and failure reasons go by the line
		for line := range strings.Lines(v.text) {
			line = strings.TrimSpace(line)
			if len(line) >= shortestLine && line[0] != '-' && line[0] != '"' {
				k.add(value{text: line, seen: v.seen})
			}
		}
	}
}

func (k *known) add(v value) bool {
	punctuation := strings.Trim(v.text, " \t\r\n\"\\,:.{}[]-=") == ""
	if len(v.text) < shortestVariable || punctuation || termOf(v.text).is(status|stock|typeName) || HasPlaceholder(v.text) {
		return false
	}
	i, ok := k.search(v.text)
	switch {
	case !ok:
		v.word = len(v.text) < shortestLearnt || wordLike(v.text) && len(v.text) < 12
		k.values = slices.Insert(k.values, i, v)
		k.mark(v.text)
		k.learnt += min(v.seen, 1)
	case k.values[i].seen > 0:
		k.values[i].seen, k.values[i].variable = v.seen, v.variable
		k.learnt -= 1 - min(v.seen, 1)
	case k.values[i].variable == "":
		k.values[i].variable = v.variable
	}
	return true
}

// holdsOwnSecret reports whether the value of a variable, whose name has kind k,
// is a secret as a whole. No prose stands there, so nearly any value is.
func holdsOwnSecret(v string, k kind) bool {
	return !isStandIn(v) && !isLocation(v) && (k >= password || !isTicker(v) && !isVersionOrDate(v) && !isAmount(v))
}

// wordLike reports whether v could be a word, a number or a phrase of ordinary text.
func wordLike(v string) bool {
	const longestWord = 15
	return len(v) <= longestWord && (only(v, letter|blank|underscore) && !isRandom(v) || only(v, digit|dot|dash))
}

// addressName is no name that a variable has.
const addressName = "server address"

// Addresses returns, for the env of New, the URLs among a server's URL and the
// words of its command, so that a key in one is known wherever the server repeats it.
func Addresses(words ...string) (env []string) {
	for _, word := range words {
		if strings.Contains(word, "://") {
			env = append(env, addressName+"="+word)
		}
	}
	return env
}

// addEnv comes to know the values of secret-named variables, and the secrets
// inside any variable, such as the password in a DATABASE_URL. No one else has
// r yet.
func (r *Redactor) addEnv(env []string) {
	for _, entry := range env {
		name, text, _ := strings.Cut(entry, "=")
		if name == addressName {
			for _, sp := range r.find(text, (*scanner).endpoint) {
				if sp.learn {
					r.known.addForms(value{text: sp.value})
				}
			}
			continue
		}
		var p place
		switch k := kindOf(name); {
		case r.rules.added(name), k >= token && holdsOwnSecret(text, k):
			p.kind = declared
		case !strings.ContainsAny(text, "=@{ ") && len(text) > maxName:
			continue // as PATH is
		}
		for _, sp := range r.find(text, func(sc *scanner, s string) { sc.content(s, p) }) {
			v := value{text: sp.value}
			if sp.value == text && only(name, identifier) {
				v.variable = name
			}
			if p.kind.secret() || v.variable != "" || sp.learn {
				r.known.addForms(v)
			}
		}
	}
}
