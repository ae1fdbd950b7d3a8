//go:build interop

package interop

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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
	return w.followBlocks(blocks(w.t, page)...)
}

func (w workspace) followBlocks(all ...block) (ran int) {
	w.t.Helper()
	// npx finds the pinned packages, and needs no registry.
	w.write(".bin/npx", fmt.Sprintf("#!/bin/sh\ncase $2 in\n"+
		"*/inspector@*) shift 2; exec node %s \"$@\";;\n"+
		"*) package=${2%%@*}; shift 2; exec node %s/$package/dist/index.js \"$@\";;\nesac\n", rig.Module(".bin/mcp-inspector"), rig.Module("")))
	w.write(".bin/python", "#!/bin/sh\nexec "+python()+" \"$@\"\n")
	require.NoError(w.t, errors.Join(os.Chmod(w.path(".bin/npx"), 0o700), os.Chmod(w.path(".bin/python"), 0o700)))
	for _, b := range all {
		if b.file != "" {
			w.write(strings.Replace(b.file, "~/", ".home/", 1), b.text)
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
		require.Regexp(w.t, shownPattern(part), output, command)
	}
}

func shownPattern(shown string) string {
	return regexp.MustCompile(" ?… ?").ReplaceAllString(regexp.QuoteMeta(strings.TrimSpace(shown)), ".*")
}

func TestTheSnapshotsPage(t *testing.T) { newWorkspace(t).follow("docs/snapshots.md") }

func TestTheGuides(t *testing.T) {
	for _, guide := range []string{"gate-in-ci", "failed-call", "govern"} {
		t.Run(guide, func(t *testing.T) {
			t.Parallel()
			newWorkspace(t).follow("docs/guides/" + guide + ".md")
		})
	}
}

// The README shows no project, so each of its readers gets the one from their guide.
func TestTheREADME(t *testing.T) {
	console := slices.DeleteFunc(blocks(t, "README.md"), func(b block) bool { return b.language != "console" })
	require.Len(t, console, 3)
	t.Run("maintainer", func(t *testing.T) {
		t.Parallel()
		newWorkspace(t).followBlocks(blocks(t, "docs/guides/own-server.md")[0], console[0], console[1])
	})
	t.Run("team", func(t *testing.T) {
		t.Parallel()
		w, project := newWorkspace(t), blocks(t, "docs/guides/gate-in-ci.md")
		w.followBlocks(project[0], project[1], console[2])

		// CI has trusted nothing, and has no npx.
		require.NoError(t, errors.Join(os.RemoveAll(w.path(".home")), os.RemoveAll(w.path(".bin"))))
		w.shows("PATH="+rig.Bin("")+" mcpbench run", "PASS 1 scenario")
		w.write(".claude/settings.json", "{}")
		w.shows("mcpbench run  # exits 1", "would now offer `delete_entities`")
	})
}

func TestTheTroubleshootingPageQuotesRealMessages(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	w := newWorkspace(t)
	script := rig.Command(w.dir, "/bin/sh", filepath.Join(rig.Root(), "ci/interop/testdata/troubles.sh"))
	script.Env = append(script.Env, "CLOSED="+closed.Addr().String())
	output := w.run(0, script)

	page, err := os.ReadFile(filepath.Join(rig.Root(), "docs/troubleshooting.md"))
	require.NoError(t, err)
	_, tables, _ := strings.Cut(string(page), "\n## ")
	rows := regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(tables, -1)
	require.NotEmpty(t, rows)
	for _, row := range rows {
		assert.True(t, regexp.MustCompile(shownPattern(row[1])).MatchString(output), "never printed: %s", row[1])
	}
}
