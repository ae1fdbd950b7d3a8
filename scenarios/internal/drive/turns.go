package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

// awaitFirstTurn waits for the host's first request.
func (s *HostSession) awaitFirstTurn(ctx context.Context) {
	limit := hostGrace
	for _, server := range s.opts.Config.Servers {
		limit = max(limit, hostGrace+s.startLimit(server))
	}
	err := s.await(ctx, limit, func(r *model.Request) bool {
		// An agent may first ask its model for something else, such as a title.
		return s.driver.Host != nil || len(r.Tools) > 0 || s.observer.listings() == 0
	})
	if err == nil {
		s.openedAt = s.clock.Now()
		s.log.Note(trace.Note{Kind: trace.Opened})
		return
	}
	for _, server := range s.opts.Config.Servers {
		if v := s.observer.status(server.Name); server.Required && v.Connected && v.Catalog == nil && errors.Is(err, errExited) {
			s.observer.giveUp(server.Name, s.clock.Now(), "the host gave up on it")
			s.aborted = fmt.Sprintf("the required server %s failed, so nothing starts: %s", server.Name, s.observer.status(server.Name).Failure)
			s.log.Note(trace.Note{Kind: trace.Aborted, Server: server.Name, Text: s.aborted})
			return
		}
	}
	s.err = s.hostError(fmt.Sprintf("never called the scripted model: %v", err))
}

var errExited = errors.New("it exited")

// await takes the host's next request that is wanted, and dismisses the others.
func (s *HostSession) await(ctx context.Context, limit time.Duration, wanted func(*model.Request) bool) error {
	expired := time.NewTimer(limit)
	defer expired.Stop()
	faulted := s.faulted
	if s.opts.Patience == 0 {
		faulted = nil
	}
	for {
		select {
		case <-faulted:
			limit, faulted = s.opts.Patience, nil
			expired.Reset(limit)
		case r := <-s.endpoint.Requests():
			s.log.Note(trace.Note{Kind: trace.ModelRequest, Data: r.Body})
			if wanted(r) {
				s.turn = r
				return nil
			}
			r.Answer()
		case <-s.exited:
			return fmt.Errorf("%w (%w)", errExited, cmp.Or(s.exitErr, errors.New("exit status 0")))
		case <-expired.C:
			return fmt.Errorf("it hung: it sent no request for %v", limit)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// answer has the model make calls, which it gives their ids, and reports whether
// the host came back with their outputs.
func (s *HostSession) answer(ctx context.Context, limit time.Duration, calls []model.Call) bool {
	for i := range calls {
		s.lastCallID++
		calls[i].ID = fmt.Sprint("call_mcpbench_", s.lastCallID)
	}
	s.listingsAtTurn = s.observer.listings()
	s.turn.Answer(calls...)
	s.turn = nil
	err := s.await(ctx, limit+hostGrace, func(r *model.Request) bool {
		_, ok := r.Outputs[calls[0].ID]
		return ok
	})
	if err != nil {
		s.err = s.hostError(fmt.Sprintf("did not come back to the scripted model: %v", err))
	}
	return err == nil
}

// awaitsScript reports whether the host waits for the script.
func (s *HostSession) awaitsScript() bool { return s.turn != nil && s.err == nil }

func (s *HostSession) finish(ctx context.Context) {
	s.Catalogs(ctx)
	if !s.awaitsScript() {
		return
	}
	s.turn.Answer()
	if err := s.await(ctx, exitGrace, func(*model.Request) bool { return false }); errors.Is(err, errExited) {
		s.checkExit()
	} else {
		s.failExit("was still running %v after the model's last answer", exitGrace)
	}
	s.checkConnected()
	s.checkExtraCalls()
}
