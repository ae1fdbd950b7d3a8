package recorder

import (
	"os"

	"github.com/mcpbench/mcpbench/internal/redact"
)

// Options say how a session is stored. The zero value is safe.
type Options struct {
	// Redactor hides secrets. If it is nil, the default rules apply, with the
	// secrets in this process's environment.
	Redactor *redact.Redactor
	Capture  Capture
	// Run, if set, is the run that the session is part of. It lets Store.Expire
	// delete the session if that is simulated.
	Run Run
	// HostRun, if set, names the run of the host that started the session. The
	// sessions with the same one are a conversation.
	HostRun string
	// Provoked marks every failure of the session as Expected, for one that seeks failures.
	Provoked bool
	// Failed, if set, is told at once when a Recording stops because the store
	// failed. It is called at most once, on the writer's goroutine or by Close.
	Failed func(error)
}

func orBuiltin(r *redact.Redactor) *redact.Redactor {
	if r == nil {
		return redact.Builtin(os.Environ()...)
	}
	return r
}

// Capture says how much of each message is kept.
type Capture uint8

// The levels of capture.
const (
	// Full keeps every byte but secrets.
	Full Capture = iota
	// Summary keeps ids, methods, names and outcomes, with a digest and a size
	// in place of each payload. Such a session cannot be replayed.
	Summary
)
