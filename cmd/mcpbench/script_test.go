package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpbench/mcpbench/internal/testhome"
)

func TestMain(m *testing.M) {
	testscript.Main(testhome.Wrap(m), map[string]func(){"mcpbench": main, "agent": testAgent, "shop": testShop})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "replace": replace},
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Setenv("HOME", home)
			env.Setenv("MCPBENCH_TEST_ROOT", filepath.Join(env.WorkDir, ".root")) // stands for / in /etc
			// The race detector otherwise sleeps for a second as each program exits.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			// A .git makes the work folder a project, whatever lies above it.
			return errors.Join(os.MkdirAll(home, 0o700), os.Mkdir(filepath.Join(env.WorkDir, ".git"), 0o700))
		},
	})
}

// exits runs a command and checks its exit status: exits STATUS COMMAND [ARG...].
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

// replace edits a file: replace FILE REGEXP TEXT, in which \n is a line end.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	before := ts.ReadFile(args[0])
	after := regexp.MustCompile(args[1]).ReplaceAllLiteralString(before, strings.ReplaceAll(args[2], `\n`, "\n"))
	if after == before {
		ts.Fatalf("%s has no %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(after), 0o600))
}
