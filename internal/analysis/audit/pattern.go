package audit

import (
	"regexp"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// compilePattern also takes JavaScript's look-ahead, which the usual schema of an email address has.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if re, err := regexp.Compile(pattern); err == nil {
		return re, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = 5 * time.Second
	return &backtracking{Regexp: re}, nil
}

// A backtracking pattern that has once run out of time matches nothing, so it costs that time only once.
type backtracking struct {
	*regexp2.Regexp
	timedOut atomic.Bool
}

func (re *backtracking) MatchString(s string) bool {
	if re.timedOut.Load() {
		return false
	}
	matched, err := re.Regexp.MatchString(s)
	if err != nil {
		re.timedOut.Store(true)
	}
	return matched
}
