package scenarios

import (
	"cmp"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/bridge"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/writeguard"
	"github.com/mcpbench/mcpbench/scenarios/internal/drive"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// load reads the scenarios under paths, and all that they name. It reports
// every mistake that it finds, and starts no server.
func load(paths []string, opts Options) (*suite, error) {
	s, err := newSuite(opts)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	s.paths = paths
	files, err := scenario.Find(paths)
	if err != nil {
		return nil, err
	}
	cases, errs := make([][]*testCase, len(files)), make([]error, len(files))
	inParallel(runtime.GOMAXPROCS(0), len(files), func(i int) { cases[i], errs[i] = s.loadFile(files[i]) })
	if err := joinDistinct(errs); err != nil {
		return nil, err
	}
	s.found = slices.Concat(cases...)
	s.cases, s.shard, err = choose(slices.Clone(s.found), opts)
	if err != nil {
		return nil, err
	}
	if opts.Loaded != nil {
		opts.Loaded(s.inputs())
	}
	var warnings []error
	for _, c := range s.cases {
		if c.untrusted() != nil && opts.Trust != nil {
			if err := opts.Trust(cmp.Or(c.live, c.config)); err != nil {
				return nil, err
			}
			if c.untrusted() == nil {
				return load(paths, opts) // the other cases were loaded before the pins
			}
		}
		if err := c.untrusted(); err != nil {
			return nil, err
		}
		warnings = append(warnings, c.config.Warnings()...)
	}
	if err := s.checkLive(); err != nil {
		return nil, err
	}
	if warning := joinDistinct(warnings); warning != nil && opts.Warn != nil {
		opts.Warn(redact.Error(warning))
	}
	return s, nil
}

func newSuite(opts Options) (s *suite, err error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	s = &suite{opts: opts, subject: harnessSubject{}, consent: writeguard.NewConsent(opts.AllowWrites, opts.Confirm)}
	switch {
	case len(opts.Traces) > 0:
		s.stored, err = trace.Merge(opts.Traces)
		if err != nil {
			return nil, err
		}
	case opts.Drive != "":
		driver, err := drive.New(opts.Drive, []string{cmp.Or(opts.Program, "mcpbench"), bridge.Command})
		if err != nil {
			return nil, err
		}
		s.subject = drivenSubject{driver}
		if driver.Host != nil { // a known host also chooses the files that are read
			s.opts.Host = driver.Host.Name
		}
	}
	s.redact, err = config.RedactRules("", "")
	return s, err
}

// loadFile returns a case for each cell of a file's matrix.
func (s *suite) loadFile(file string) ([]*testCase, error) {
	sc, err := scenario.Load(file)
	if err != nil {
		return nil, err
	}
	var cases []*testCase
	recordedTurns := turnsBeside(file)
	for _, h := range matrixValues(s.opts.Host, sc.Matrix.Host, sc.Host) {
		for _, profile := range matrixValues(s.opts.Profile, sc.Matrix.Profile, sc.Profile) {
			c := &testCase{Scenario: sc, suite: s, name: sc.Name, profile: profile}
			if cell := joinNonEmpty(", ", ifListed(sc.Matrix.Profile, profile), ifListed(sc.Matrix.Host, h)); cell != "" {
				c.name += " [" + cell + "]"
			}
			if err := c.resolve(h.V); err != nil {
				return nil, err
			}
			c.secrets, err = redact.New(s.redact.Merge(c.config.Redact), c.environment())
			if err != nil {
				return nil, err
			}
			if err := c.resolveTask(recordedTurns); err != nil {
				return nil, err
			}
			if c.locked != nil && c.locked.sweep != nil {
				c.locked.sweep.secrets = c.secrets
			}
			cases = append(cases, c)
		}
	}
	return cases, nil
}

// environment returns our own variables, and those that the servers are given.
func (c *testCase) environment() []string {
	env := append(os.Environ(), target.Known(cmp.Or(c.live, c.config))...)
	commands, _ := c.commands() // one that cannot be expanded is never run
	for _, command := range commands {
		env = append(env, command.Known...)
	}
	return env
}

func matrixValues(flag string, matrix []doc.At[string], single doc.At[string]) []doc.At[string] {
	switch {
	case flag != "":
		return []doc.At[string]{{V: flag}}
	case len(matrix) > 0:
		return matrix
	}
	return []doc.At[string]{single}
}

func ifListed(matrix []doc.At[string], value doc.At[string]) string {
	if len(matrix) == 0 {
		return ""
	}
	return value.V
}

// untrusted returns why the case would start a server that is not pinned.
func (c *testCase) untrusted() error {
	var errs []error
	for _, s := range cmp.Or(c.live, c.config).Servers {
		if !s.Trusted && s.Live() && c.needs(s) {
			_, err := s.Launch()
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// checkLive keeps a pass on stand-ins from being taken for one on live servers.
func (s *suite) checkLive() error {
	if !s.opts.Live || s.opts.Update || len(s.cases) == 0 {
		return nil
	}
	anyLive := false
	for _, c := range s.cases {
		anyLive = anyLive || c.locked != nil || c.task != nil // its check or its model is live
		for _, server := range c.config.Servers {
			if c.needs(server) && !server.Live() {
				c.notes = append(c.notes, server.Name+" has no live server behind it, so its stand-in answered")
			}
			anyLive = anyLive || c.needs(server) && server.Live()
		}
	}
	if anyLive || s.shard != nil { // another shard may have them
		return nil
	}
	return s.cases[0].Pos.Errorf("nothing to run live: no stand-in has a live server behind it").Hintf(nameTheConfig)
}

// joinDistinct tells once a mistake in a file that many scenarios share.
func joinDistinct(errs []error) error {
	seen := map[string]bool{}
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool {
		if err == nil || seen[err.Error()] {
			return true
		}
		seen[err.Error()] = true
		return false
	})...)
}

func joinNonEmpty(sep string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), sep)
}
