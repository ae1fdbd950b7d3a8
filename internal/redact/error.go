package redact

import "os"

// Error returns err with the built-in rules applied to its text. A diagnostic
// quotes a line of a file, which may hold a secret.
func Error(err error) error {
	return redactedError{Builtin(os.Environ()...).Text(err.Error()), err}
}

type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }
