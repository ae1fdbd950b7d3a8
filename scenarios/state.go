package scenarios

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

const (
	commandTimeout = 10 * time.Minute
	// judgedGrace is how long a server may take to exit if it would fail for staying. A slow machine must not make it seem to.
	judgedGrace = 8 * time.Second
	// keptOutput is how much of the end of a command's output is kept.
	keptOutput = 64 << 10
)

// commands expands the setup and the teardown.
func (c *testCase) commands() (launches []config.Launch, _ error) {
	dir, _ := filepath.Abs(filepath.Dir(c.Pos.File)) // without a working folder, the file could not have been read
	var errs []error
	for _, argv := range slices.Concat(c.Setup, c.Teardown) {
		launch, err := config.Command(argv, dir)
		launches, errs = append(launches, launch), append(errs, err)
	}
	return launches, errors.Join(errs...)
}

// resolveState tells the plan where the commands and the servers stand.
func (c *testCase) resolveState() error {
	for _, argv := range slices.Concat(c.Setup, c.Teardown) {
		c.plan.Commands = append(c.plan.Commands, argv[0].Pos)
	}
	_, err := c.commands()
	return err
}

// placeInWorkspace fills the session's folder and ports into a call to a live server, or says why it cannot.
func (c *conversation) placeInWorkspace(r *callRequest) (obstacle string) {
	if c.workspace == nil || !strings.Contains(r.arguments+r.target, "${MCPBENCH_") || !c.isLive(r.server) {
		return ""
	}
	var inArguments, inTarget error
	r.arguments, inArguments = c.workspace.Fill(r.arguments, func(value string) string { return strings.Trim(wire.Quote(value), `"`) })
	r.target, inTarget = c.workspace.Fill(r.target, filepath.ToSlash)
	if err := errors.Join(inArguments, inTarget); err != nil {
		return err.Error()
	}
	return ""
}

// setUp gives the session a workspace, and runs the setup there until a command
// fails. It returns a note for each command, and whether the session may begin.
func (e *execution) setUp(ctx context.Context) (notes []trace.Note, ok bool) {
	if !e.stateful {
		return nil, true
	}
	e.workspace = &target.Workspace{}
	if e.of.limitsAny("no_leftovers", "clean_protocol") {
		e.workspace.Grace = judgedGrace
	}
	standIn := e.backend
	e.backend = func(s *config.Server, on clock.Clock) (target.Backend, error) {
		if !s.Live() {
			return standIn(s, on)
		}
		return e.openLive(s)
	}
	for i := range e.of.Setup {
		note := e.runCommand(ctx, i, score.SetUp, score.SetupFailed)
		notes = append(notes, note)
		if note.Kind == score.SetupFailed {
			return append(notes, trace.Note{Kind: trace.Aborted, Text: "the setup failed"}), false
		}
	}
	e.of.listAfterSetup(ctx, e.workspace)
	return notes, true
}

// tearDown runs every command of the teardown, once the servers have ended and
// whatever ended them, and then removes the workspace.
func (e *execution) tearDown(ctx context.Context) (notes []trace.Note) {
	if e.workspace == nil {
		return nil
	}
	e.workspace.Stop()
	for i := range e.of.Teardown {
		note := e.runCommand(context.WithoutCancel(ctx), len(e.of.Setup)+i, score.TornDown, score.TeardownFailed)
		if note.Kind == score.TeardownFailed && (ctx.Err() != nil || !e.streamed) { // no result will tell
			e.of.warn(fmt.Errorf("%v: the teardown failed: %s\n%s", e.of.plan.Commands[note.Rule-1], note.Text, gjson.ParseBytes(note.Data).Str))
		}
		notes = append(notes, note)
	}
	if err := e.workspace.Close(); err != nil {
		e.of.warn(err)
	}
	return notes
}

func (c *testCase) warn(err error) {
	if c.suite.opts.Warn != nil {
		c.suite.opts.Warn(redact.Error(errors.New(c.redactor().Text(err.Error()))))
	}
}

// runCommand runs one of the case's commands. The note tells how it ended, and holds its output.
func (e *execution) runCommand(ctx context.Context, i int, succeeded, failed trace.NoteKind) trace.Note {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var output []byte
	launches, _ := e.of.commands() // resolveState has checked them
	launch := launches[i]
	exit, err := e.workspace.Run(ctx, launch, func(data []byte) {
		output = append(output, data...)
		if len(output) > 2*keptOutput { // whole lines go, as half a secret would not be redacted
			_, output, _ = bytes.Cut(output[len(output)-keptOutput:], []byte("\n"))
		}
	})
	redactor, written := e.of.redactor(), e.of.commandAsWritten(i)
	redactor.Argv(launch.Argv) // which teaches it the value after a flag such as --password
	note := trace.Note{Kind: failed, Rule: i + 1, Tool: words.Command(redactor.Argv(written)), Text: exit.String()}
	switch {
	case err != nil:
		note.Text = err.Error()
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		note.Text = "it did not end within " + words.Duration(commandTimeout)
	case exit.Code == 0:
		note.Kind = succeeded
	}
	if len(output) > 0 {
		note.Data = []byte(wire.Quote(strings.ToValidUTF8(withReferences(redactor.Text(string(output)), written), "\uFFFD")))
	}
	return note
}

// commandAsWritten leaves its variables unexpanded: one may hold a secret under any name.
func (c *testCase) commandAsWritten(i int) (argv []string) {
	for _, word := range slices.Concat(c.Setup, c.Teardown)[i] {
		argv = append(argv, word.V)
	}
	return argv
}

// withReferences puts ${NAME} in a command's output wherever it repeats the value
// of a variable that it was given.
func withReferences(output string, argv []string) string {
	const shortest = 6
	var pairs []string
	for _, word := range argv {
		new(config.Expander).Expand(config.Text{V: word}, func(_ *config.Expander, reference string) (string, bool) {
			name, _, _ := strings.Cut(reference, ":-")
			if value := os.Getenv(name); len(value) >= shortest {
				pairs = append(pairs, value, "${"+name+"}")
			}
			return "", true
		})
	}
	return strings.NewReplacer(pairs...).Replace(output)
}
