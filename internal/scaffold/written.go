package scaffold

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
)

// The first line of a starter holds a digest of the rest and the limit on
// tokens, as they were written. What still has them, the user has not edited.
const markFormat = "# From mcpbench init (%s, %d), which brings up to date what you have not edited.\n"

// A written is a starter that is already in the suite.
type written struct {
	path, body, digest string
	definitions        int
	// subject is its configuration, host and profile, and its live server if it has one, whatever the file is called.
	subject string
	// live is the server that it runs, if it runs one.
	live string
	// steps are nil if it has none.
	steps *doc.Node
}

func digestOf(body string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(body, "\r\n", "\n")))
	return fmt.Sprintf("%x", sum[:4])
}

func subjectOf(n *doc.Node) string {
	var parts []string
	for _, key := range []string{"config", "host", "profile"} {
		parts = append(parts, cmp.Or(n.Get(key), &doc.Node{}).Text)
	}
	return strings.Join(append(parts, liveOf(n)), "\x00")
}

func liveOf(n *doc.Node) string {
	if live := cmp.Or(n.Get("live"), &doc.Node{}).Items; len(live) > 0 {
		return live[0].Text
	}
	return ""
}

// hasLiveStarter reports whether init was told that a server is the project's own.
func hasLiveStarter(root, server string) bool {
	all, _ := readStarters(filepath.Join(root, project.SuiteName)) // a suite that cannot be read says nothing
	return slices.ContainsFunc(all, func(w *written) bool { return w.live == server })
}

func readStarters(dir string) (all []*written, err error) {
	entries, _ := os.ReadDir(dir) // a suite that is not there has none
	mark := regexp.MustCompile(`(?m)^# From mcpbench init \((\w+), (\d+)\).*\n`)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".scenario.yaml") {
			continue
		}
		path := project.Shown(filepath.Join(dir, entry.Name()))
		text, err := doc.ReadFile(path)
		if err != nil {
			return nil, err
		}
		found := mark.FindStringSubmatch(text)
		if found == nil {
			continue
		}
		n, err := doc.ParseYAML(path, text)
		if err != nil {
			return nil, err
		}
		w := &written{path: path, body: strings.Replace(text, found[0], "", 1), digest: found[1], subject: subjectOf(n), live: liveOf(n), steps: n.Get("steps")}
		w.definitions, _ = strconv.Atoi(found[2]) // a number too large was not written by init
		all = append(all, w)
	}
	return all, nil
}

func marked(body, digest string, definitions int) string {
	return fmt.Sprintf(markFormat, digest, definitions) + body
}

// expectsClean reports whether the starter, which may be nil, holds its server to the protocol.
func (w *written) expectsClean() bool {
	return w != nil && strings.Contains(w.body, "clean_protocol: true")
}

// hasStep reports whether the starter, which may be nil, has just that step.
func (w *written) hasStep(step *doc.Node) bool {
	return w != nil && w.steps != nil && slices.ContainsFunc(w.steps.Items, func(own *doc.Node) bool { return covers(own, step) && covers(step, own) })
}

func (w *written) edited() bool { return digestOf(w.body) != w.digest }

func (w *written) refresh(body string, definitions int) (File, error) {
	file, digest := File{Path: w.path}, digestOf(body)
	if w.edited() {
		limit := regexp.MustCompile(fmt.Sprintf(`(?m)^([^#\n]*\bdefinitions: *)%d\b`, w.definitions))
		body, digest = w.body, w.digest
		if definitions > 0 {
			body = limit.ReplaceAllString(body, "${1}"+strconv.Itoa(definitions))
		}
		file.Note = "with your edits"
	}
	if body == w.body || !w.edited() && digest == w.digest {
		file.Kept, file.Note = true, cmp.Or(file.Note, "which is up to date")
		return file, nil
	}
	return file, maybe.WriteFile(w.path, []byte(marked(body, digest, definitions)), 0o666)
}
