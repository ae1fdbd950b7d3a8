package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"sync"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/reports/otlp"
	"github.com/mcpbench/mcpbench/scenarios"
)

// A runStore stores the sessions of one run as they happen, and exports each at
// its end. A store that fails is reported once.
type runStore struct {
	store     *recorder.Store
	opts      recorder.Options
	keptRuns  int
	telemetry *otlp.Exporter
	failed    sync.Once
}

func newRunStore(store *recorder.Store, configFile string, capture recorder.Capture, telemetry *otlp.Exporter) (*runStore, error) {
	keptRuns, err := runsToKeep(store.Path(), configFile)
	s := &runStore{store: store, keptRuns: keptRuns, telemetry: telemetry}
	s.opts = recorder.Options{Capture: capture, Run: recorder.NewRun(), Failed: s.fail}
	return s, err
}

// runsToKeep returns the largest number that the run's own files, the working
// folder's project or the database's project asks for. A fault in a file that the
// run does not otherwise need stops only the deleting.
func runsToKeep(db, configFile string) (int, error) {
	runs, err := config.KeptRuns("", configFile)
	if err != nil {
		return 0, err
	}
	target, _ := filepath.EvalSymlinks(db) // a database yet to be made has nothing to lose
	for _, dir := range []string{"", filepath.Dir(db), filepath.Dir(cmp.Or(target, db))} {
		asked, err := config.KeptRuns(dir, "")
		if err != nil {
			warn(fmt.Errorf("%w\n  store.keep_runs cannot be read, so no old run is deleted", err))
			return math.MaxInt, nil
		}
		runs = max(runs, asked)
	}
	return cmp.Or(runs, config.DefaultKeptRuns), nil
}

func (s *runStore) open(session scenarios.Session, redactor *scenarios.Redactor) scenarios.Sink {
	opts := s.opts
	opts.Redactor = redactor
	recording := s.store.Begin(session, opts)
	return scenarios.Sink{
		Write: recording.Write,
		Close: func(session scenarios.Session) int64 {
			id, _ := recording.End(session) // Failed has reported it
			return id
		},
		Ended: func(t *trace.Trace) {
			s.telemetry.Export(&trace.Trace{Session: asCaptured(t.Session, opts.Capture), Events: t.Events}, redactor)
		},
	}
}

func (s *runStore) close() {
	if err := errors.Join(s.store.Expire(s.keptRuns), s.store.Close()); err != nil {
		s.fail(err)
	}
}

func (s *runStore) fail(err error) {
	s.failed.Do(func() { warn(fmt.Errorf("%w\n  the scores are not affected", err)) })
}
