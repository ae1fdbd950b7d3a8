package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/ui"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

func uiCommand() *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Watch your agent's calls on a live web page",
		Long: `Serve a live web page over the store, until Ctrl-C. It shows conversations, calls
as they happen, payloads, stderr, protocol findings and tokens by tool. From a call
you can edit its arguments and retry it, or keep it as a test.

Only this machine can reach the page, and only with the token in the address
that is printed on stderr.`,
		Example: "  mcpbench wrap && mcpbench ui\n  mcpbench ui --listen :7070",
		Args:    cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, store *recorder.Store, _ []string) error {
			for _, err := range store.Sessions(1) { // a file that is no store is refused at once
				if err != nil && !errors.Is(err, recorder.ErrNotFound) {
					return err
				}
			}
			if err := store.Close(); err != nil {
				return err
			}
			socket, err := httpx.ListenLoopback(listen)
			if err != nil {
				return err
			}
			actions := pageActions{run: recorder.OwnRun()}
			server := &ui.Server{Store: store.Path(), Token: rand.Text(), Retry: actions.retry, Keep: actions.keep, Explain: explain}
			fmt.Fprintf(cmd.ErrOrStderr(), "mcpbench: open http://%s/?token=%s\n", socket.Addr(), server.Token)
			return server.Serve(cmd.Context(), socket)
		}),
	}
	cmd.Flags().StringVar(&listen, "listen", ":0", "serve the page at `ADDR`, a port on loopback; :0 is any free one")
	return cmd
}

func explain(err error) string {
	var text strings.Builder
	writeRedacted(&text, "", err)
	return text.String()
}

// pageActions are the commands that the page can run.
type pageActions struct {
	// run makes the retries that are stored one conversation.
	run string
}

// command has no terminal, so it refuses what it would ask about.
func (pageActions) command(ctx context.Context, store *recorder.Store) *cobra.Command {
	cmd := &cobra.Command{}
	cmd.Flags().String("db", store.Path(), "")
	cmd.SetContext(ctx)
	cmd.SetIn(strings.NewReader(""))
	cmd.SetErr(io.Discard)
	return cmd
}

func (a pageActions) keep(ctx context.Context, store *recorder.Store, call int64, request ui.KeepRequest) (*ui.Kept, error) {
	f := exportFlags{history: request.History}
	export, err := f.gather(a.command(ctx, store), store, []string{words.CallID(call)})
	if err != nil {
		return nil, err
	}
	files, err := export.Write(request.File)
	if err != nil {
		return nil, err
	}
	kept := &ui.Kept{Files: files, Live: export.RunsLive(export.Calls[0].Server), Warnings: []string{}}
	for _, err := range surprises(export) {
		kept.Warnings = append(kept.Warnings, explain(err))
	}
	return kept, nil
}

func (a pageActions) retry(ctx context.Context, store *recorder.Store, call int64, request ui.RetryRequest) (*ui.Retried, error) {
	f := retryFlags{arguments: request.Arguments, history: request.History}
	f.target.writes.allowed = request.AllowWrites
	var recording *recorder.Recording
	f.opening = func(from source, opts *resend.Options) {
		recording = store.Begin(trace.Session{Origin: trace.Recorded, Name: from.name}, recorder.Options{Redactor: opts.Redactor, HostRun: a.run})
		opts.Backend.Dial = trace.NewLog(clock.Real(), recording.Write).Tap(opts.Backend.Conn, opts.Backend.Dial, nil)
	}
	retry, err := f.send(a.command(ctx, store), store, []string{words.CallID(call)})
	retried := &ui.Retried{Retry: retry}
	if lacking := f.target.lacking; lacking != nil && err != nil {
		err = errors.Join(err, lacking)
	} else if lacking != nil {
		retried.Warning = explain(lacking)
	}
	if recording == nil {
		return retried, err
	}
	session, storeErr := recording.End(trace.Session{})
	if storeErr == nil && err == nil && retry.After != nil {
		retried.Stored, storeErr = lastCall(store, session)
	}
	if storeErr != nil { // the call was sent, so its answer is still shown
		warn(storeErr)
	}
	return retried, err
}

// lastCall returns the id of a session's last call: of its first round, if it asked for input.
func lastCall(store *recorder.Store, session int64) (int64, error) {
	for c, err := range store.Calls(recorder.Filter{Session: session, Newest: true}) {
		if err != nil {
			return 0, err
		}
		if !c.Continues() {
			return c.ID, nil
		}
	}
	return 0, nil
}
