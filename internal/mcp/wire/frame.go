// Package wire is the seam that every MCP connection passes through: a
// two-way stream of raw frames. Live transports, replays and fakes sit behind
// it, taps and faults wrap it, and listeners serve it.
package wire

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
)

// A Sink takes the frames that travel one way. It may be called from several
// goroutines and may block to push back. It may also answer before it returns,
// so a caller holds no lock that the answer needs.
type Sink func(Frame)

// A Dialer opens one connection, which is one MCP session, to a server. The
// server's frames go to toClient, perhaps before the Dialer returns.
//
// The client finishes with an End frame. The server's last frame is always
// one End, whether the client asked for it or not; frames sent to it after
// that are dropped. When ctx ends, a live server is shut down.
type Dialer func(ctx context.Context, toClient Sink) (toServer Sink, err error)

// Kind says what a frame carries.
type Kind uint8

// The kinds of frame. Stores and fixtures keep these values, so they never change.
const (
	// Data is a stdio line, an HTTP body or the data of an SSE event.
	Data Kind = iota
	// Stderr is a piece of the server's standard error.
	Stderr
	// Head opens one side of an HTTP exchange when no body comes with it: a
	// GET or DELETE, or the status and headers of a response.
	Head
	// Aside is the part of an SSE stream that is not data, such as a comment.
	Aside
	// Done ends an HTTP exchange, from either side.
	Done
	// End ends the connection.
	End
)

// A Frame is what travels on a connection. Its contents never change once it
// is sent, so a receiver may keep them.
type Frame struct {
	Kind Kind
	// Data holds the bytes as received, valid JSON or not. A stdio line has
	// lost its final "\n" and kept any "\r".
	Data []byte
	// Partial marks Data that no line end followed: the next Data frame
	// continues it, unless the stream ends first.
	Partial bool
	// Exchange numbers the HTTP exchange within the connection. A server
	// copies it from a request to all that it sends about that request. It is
	// zero on stdio, and for messages that belong to no request.
	Exchange uint64
	// HTTP is set on a Head frame and on the body of an HTTP request.
	HTTP *HTTP
	// Exit is set on the server's End. On the client's it is nil for an
	// orderly close, or names the signal to send at once.
	Exit *Exit
	// Fault names the injected fault that made or altered this frame.
	Fault string
}

// Ending returns how an End frame ended its connection. It is never nil.
func (f *Frame) Ending() *Exit { return cmp.Or(f.Exit, &Exit{}) }

// HTTP holds the facts of a request (Method) or of a response (Status).
type HTTP struct {
	Method string      `json:"method,omitempty"`
	Status int         `json:"status,omitempty"`
	Header http.Header `json:"header,omitempty"`
}

// Exit says how a connection ended.
type Exit struct {
	// Code is the exit status, which after a signal is 128 plus its number.
	Code int `json:"code"`
	// Signal names the signal that ended the server, such as "SIGKILL".
	Signal string `json:"signal,omitempty"`
	// Reason explains an end that was not a process's exit.
	Reason string `json:"reason,omitempty"`
	// Forced marks a server that ignored an orderly close.
	Forced bool `json:"forced,omitempty"`
	// Leftover marks a server whose child processes outlived it and were killed.
	Leftover bool `json:"leftover,omitempty"`
}

// KilledBy returns the exit of a process that the named signal ended, by default SIGKILL.
func KilledBy(signal string) *Exit {
	numbers := map[string]int{"SIGHUP": 1, "SIGINT": 2, "SIGTERM": 15}
	return &Exit{Code: 128 + cmp.Or(numbers[signal], 9), Signal: cmp.Or(signal, "SIGKILL")}
}

// Crashed reports whether a server that was asked to end failed in doing so.
func (e Exit) Crashed() bool {
	sentToIt := slices.Contains([]string{"SIGHUP", "SIGINT", "SIGTERM", "SIGKILL", "SIGPIPE"}, e.Signal)
	return e.Code != 0 && e.Reason == "" && !e.Forced && !sentToIt
}

func (e Exit) String() string {
	switch {
	case e.Reason != "":
		return e.Reason
	case e.Signal != "":
		return "killed by " + e.Signal
	}
	return fmt.Sprintf("exit status %d", e.Code)
}
