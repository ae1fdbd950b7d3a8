//go:build interop

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// A block is a fenced block of a Markdown page. One that names a file after
// its language is that file.
type block struct{ language, file, text string }

func blocks(t *testing.T, page string) (all []block) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(rig.Root(), page))
	require.NoError(t, err)
	for _, m := range regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```").FindAllStringSubmatch(string(text), -1) {
		all = append(all, block{m[1], m[2], m[3]})
	}
	return all
}

// follow does as a page says: it writes its files, and runs the commands of its
// console blocks. It returns how many it ran.
func (w workspace) follow(page string) (ran int) {
	w.t.Helper()
	// npx finds the pinned packages, and needs no registry.
	w.write(".bin/npx", fmt.Sprintf("#!/bin/sh\ncase $2 in\n"+
		"*/inspector@*) shift 2; exec node %s \"$@\";;\n"+
		"*) package=${2%%@*}; shift 2; exec node %s/$package/dist/index.js \"$@\";;\nesac\n", rig.Module(".bin/mcp-inspector"), rig.Module("")))
	require.NoError(w.t, os.Chmod(w.path(".bin/npx"), 0o700))
	for _, b := range blocks(w.t, page) {
		if b.file != "" {
			w.write(b.file, b.text)
		}
		for _, session := range strings.Split("\n"+b.text, "\n$ ")[1:] {
			if b.language == "console" {
				command, shown, _ := strings.Cut(session, "\n")
				w.shows(command, shown)
				ran++
			}
		}
	}
	require.Positive(w.t, ran)
	return ran
}

// shows runs a command, which must exit 0 or as its comment says, and print the
// lines shown. In those, … stands for any text and, alone, for any lines.
func (w workspace) shows(command, shown string) {
	w.t.Helper()
	_, comment, _ := strings.Cut(command, "# exits ")
	status, _ := strconv.Atoi(comment)
	output := w.run(status, rig.Command(w.dir, "/bin/sh", "-c", "PATH=$HOME/.bin:$PATH; HOME=$HOME/.home; "+command))
	for part := range strings.SplitSeq("\n"+shown, "\n…\n") {
		pattern := regexp.MustCompile(" ?… ?").ReplaceAllString(regexp.QuoteMeta(strings.TrimSpace(part)), ".*")
		require.Regexp(w.t, pattern, output, command)
	}
}

func TestTheFailedCallPage(t *testing.T) { newWorkspace(t).follow("docs/failed-call.md") }

func TestTheSnapshotsPage(t *testing.T) { newWorkspace(t).follow("docs/snapshots.md") }

func TestTheLockPage(t *testing.T) { newWorkspace(t).follow("docs/lock.md") }

func TestTheREADME(t *testing.T) {
	w := newWorkspace(t)
	w.follow("README.md")

	empty := newWorkspace(t)
	empty.mcpbench(0, "init")
	require.Contains(t, empty.mcpbench(0, "run"), blocks(t, "README.md")[1].text, "the scorecard on the first screen")
}
