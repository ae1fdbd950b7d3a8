package writeguard

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func callOf(definition string) Call {
	return Call{
		Server: "docs", Tool: trace.Tool{Name: "wipe", Definition: []byte(definition)}, Arguments: `{"key":"s3cret"}`,
		Redact: strings.NewReplacer("s3cret", "REDACTED").Replace,
	}
}

const readOnly = `{"annotations":{"readOnlyHint":true}}`

func TestOnlyAReadOnlyToolNeedsNoConsent(t *testing.T) {
	require.NoError(t, Check(callOf(readOnly), NewConsent(false, func(string) bool { panic("nobody is asked") })))
	for _, definition := range []string{"", "{}", `{"annotations":{"readOnlyHint":"true"}}`, `{"annotations":{"destructiveHint":false}}`} {
		assert.Equal(t, ErrRefused, Check(callOf(definition), nil), definition)
		assert.Equal(t, ErrRefused, Check(callOf(definition), NewConsent(false, nil)), definition)
		assert.NoError(t, Check(callOf(definition), NewConsent(true, func(string) bool { panic("nobody is asked") })))
	}
}

func TestAPolicyOutranksTheServersWord(t *testing.T) {
	claimed, silent := callOf(readOnly), callOf("{}")
	claimed.ReadOnly, silent.ReadOnly = func(trace.Tool) bool { return false }, func(trace.Tool) bool { return true }
	assert.Equal(t, []error{ErrRefused, nil}, []error{Check(claimed, nil), Check(silent, nil)})
}

func TestThePersonIsAskedOfEachCallInTurnAndSeesNoSecret(t *testing.T) {
	var questions []string // unguarded, for the race detector to watch
	consent := NewConsent(false, func(question string) bool {
		questions = append(questions, question)
		return len(questions) == 1
	})
	errs := make([]error, 3)
	var calls sync.WaitGroup
	for i := range errs {
		calls.Go(func() { errs[i] = Check(callOf("{}"), consent) })
	}
	calls.Wait()
	assert.ElementsMatch(t, []error{nil, ErrRefused, ErrRefused}, errs)
	assert.Equal(t, `mcp.docs.wipe is not read-only. Send it to the live server with {"key":"REDACTED"}?`, questions[0])
}
