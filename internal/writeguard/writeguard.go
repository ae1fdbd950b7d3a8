// Package writeguard decides whether a tool call that mcpbench makes may go to
// a live server. One that could change something there needs the user's consent.
package writeguard

import (
	"errors"
	"fmt"
	"sync"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// ErrRefused is why a call may not go.
var ErrRefused = errors.New("the tool is not read-only; pass --allow-writes to send it to a live server")

// A Call is a tool call that is about to go to a live server.
type Call struct {
	Server string
	// Tool is as its server lists it. One without a definition is not read-only.
	Tool      trace.Tool
	Arguments string
	// ReadOnly, if set, judges the tool in place of its server's word, as a policy does.
	ReadOnly func(trace.Tool) bool
	// Redact hides the secrets in the arguments before they are shown.
	Redact func(string) string
}

// Consent says whether a call that is not read-only may go. A nil one says no.
type Consent func(tool, arguments string) bool

// NewConsent agrees to every call if allowed is set, as by --allow-writes.
// Otherwise it puts each to confirm, one at a time. If that is nil, nobody can be asked.
func NewConsent(allowed bool, confirm func(question string) bool) Consent {
	var asking sync.Mutex
	return func(tool, arguments string) bool {
		if allowed || confirm == nil {
			return allowed
		}
		asking.Lock()
		defer asking.Unlock()
		return confirm(fmt.Sprintf("%s is not read-only. Send it to the live server with %s?", tool, arguments))
	}
}

// Check returns nil if the call may go, and otherwise ErrRefused.
func Check(call Call, consent Consent) error {
	readOnly := call.ReadOnly
	if readOnly == nil {
		readOnly = trace.Tool.ReadOnly
	}
	if readOnly(call.Tool) || consent != nil && consent(trace.ToolName(call.Server, call.Tool.Name), call.Redact(call.Arguments)) {
		return nil
	}
	return ErrRefused
}
