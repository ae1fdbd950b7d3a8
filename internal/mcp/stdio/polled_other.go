//go:build !linux

package stdio

import "io"

// Polled returns in. On Linux it returns a reader that waits in Go's poller.
func Polled(in io.Reader) io.Reader { return in }
