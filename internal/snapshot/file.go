package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/renameio/v2/maybe"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A file is its first line, and then each entry: its key after "== ", its request
// after "-> " if it has one, each origin after "<- ", each unsure value after "= ", when it was taken
// after "@ ", and its answer. An answer is JSON, but that a string is broken after each \n, and goes on in the next line.
const (
	version   = 1
	firstLine = "# mcpbench snapshots, version "
	// maxSize is the most that doc.ReadFile reads.
	maxSize = 16 << 20
)

// ErrDamaged marks a file of snapshots that cannot be read, and can be written afresh.
var ErrDamaged = errors.New("the snapshots are damaged")

// PathFor returns the file that holds the snapshots of a scenario.
func PathFor(scenario string) string {
	return strings.TrimSuffix(strings.TrimSuffix(scenario, filepath.Ext(scenario)), ".scenario") + ".snap"
}

// Load reads a file of snapshots.
func Load(path string) ([]Entry, error) {
	text, err := doc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(path, text string) (entries []Entry, err error) {
	var answers [][]string
	begun, keys := false, map[string]bool{}
	ours := strings.Contains(text, firstLine) // a conflict may take in even the first line
	damaged := func(line int, why string) error {
		return fmt.Errorf("%s:%d: %w: %s; write them again with run --update", path, line, ErrDamaged, why)
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line = strings.TrimSpace(line)
		key, isKey := strings.CutPrefix(line, "== ")
		sign, rest, _ := strings.Cut(line, " ")
		switch last := len(entries) - 1; {
		case !begun && strings.HasPrefix(line, firstLine):
			begun = true
			if written, _, _ := strings.Cut(line[len(firstLine):], "."); written != strconv.Itoa(version) {
				return nil, diag.Pos{File: path, Line: i + 1}.Errorf("the snapshots are of version %.20q, and this mcpbench reads version %d", written, version).Hintf("upgrade mcpbench")
			}
		case line == "" || line[0] == '#':
		case ours && slices.ContainsFunc([]string{"<<<<<<<", "=======", ">>>>>>>"}, func(mark string) bool { return strings.HasPrefix(line, mark) }):
			return nil, damaged(i+1, "a merge has left a conflict")
		case !begun:
			return nil, diag.Pos{File: path, Line: i + 1}.Errorf("this is not a file of snapshots, which starts with %q", firstLine+strconv.Itoa(version)).
				Hintf("move it away, and write the snapshots with run --update")
		case !utf8.ValidString(line):
			return nil, damaged(i+1, "the text is not UTF-8")
		case isKey:
			if strings.HasPrefix(key, `"`) {
				key = gjson.Parse(key).Str
			}
			if keys[key] {
				return nil, damaged(i+1, "an earlier snapshot has this name")
			}
			keys[key], entries, answers = true, append(entries, Entry{Key: key, Line: i + 1}), append(answers, nil)
		case last < 0:
			return nil, damaged(i+1, `a snapshot starts with "== " and its name`)
		case slices.Contains([]string{"->", "<-", "=", "@"}, sign):
			if problem := entries[last].readLine(sign, rest); problem != "" {
				return nil, damaged(i+1, problem)
			}
		default:
			answers[last] = append(answers[last], line)
		}
	}
	for i := range entries {
		entries[i].Answer = strings.ReplaceAll(strings.Join(answers[i], "\n"), "\\n\"\n\"", `\n`)
		if !wire.Valid([]byte(entries[i].Answer)) {
			return nil, damaged(entries[i].Line, "the answer below this line is not JSON")
		}
	}
	return entries, nil
}

// readLine takes in one of the lines before the answer, or says what is wrong with it.
func (e *Entry) readLine(sign, rest string) (problem string) {
	switch sign {
	case "->":
		if !wire.Valid([]byte(rest)) {
			return "the request is not JSON"
		}
		e.Request = rest
	case "<-":
		var origin Origin
		if json.Unmarshal([]byte(rest), &origin) != nil {
			return "the origin of an id is not a JSON object"
		}
		e.Origins = append(e.Origins, origin)
	case "=":
		mask, text, _ := strings.Cut(rest, "> ")
		if !generated.HasMask(mask+">") || text == "" {
			return `"= " is not followed by a mask and its value`
		}
		e.Unsure = append(e.Unsure, Unsure{mask + ">", text})
	case "@":
		taken, err := time.Parse(time.RFC1123Z, rest)
		if err != nil {
			return `"@ " is not followed by a time`
		}
		_, offset := taken.Zone()
		e.Taken = taken.In(time.FixedZone("", offset)) // as Parse prefers this machine's zone
	}
	return ""
}

// Format returns the text of a file, unless it would be too large to read.
func Format(entries []Entry) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "%s%d. Written by mcpbench run --update; <...> stands for a generated value.\n", firstLine, version)
	for _, e := range entries {
		key := e.Key
		if key == "" || key != strings.TrimSpace(key) || key[0] == '"' || strings.ContainsFunc(key, func(r rune) bool { return !strconv.IsPrint(r) }) {
			key = doc.Quote(key)
		}
		b.WriteString("\n== " + key + "\n")
		if e.Request != "" {
			b.WriteString("-> " + compact(e.Request) + "\n")
		}
		for _, o := range e.Origins {
			b.WriteString("<- " + wire.Object("step", doc.Quote(o.Step), "path", doc.Quote(o.Path), "text", doc.Quote(o.Text)) + "\n")
		}
		for _, u := range e.Unsure {
			b.WriteString("= " + u.Mask + " " + u.Text + "\n")
		}
		if !e.Taken.IsZero() {
			b.WriteString("@ " + e.Taken.Format(time.RFC1123Z) + "\n")
		}
		b.WriteString(pretty(e.Answer))
	}
	if b.Len() > maxSize {
		return "", fmt.Errorf("the snapshots are larger than the limit of %d MiB; mask the large values by path", maxSize>>20)
	}
	return b.String(), nil
}

// Save replaces a file whole, or not at all.
func Save(path string, entries []Entry) error {
	text, err := Format(entries)
	if err != nil {
		return err
	}
	target, _ := filepath.EvalSymlinks(path) // a file that is not there is no link
	return maybe.WriteFile(cmp.Or(target, path), []byte(text), 0o666)
}

func compact(text string) string { return gjson.Get(text, "@ugly").Raw }

// pretty writes a value so that each change is a change of few lines.
func pretty(answer string) string {
	var b strings.Builder
	writeValue(&b, gjson.Parse(answer), "\n")
	return b.String() + "\n"
}

func writeValue(b *strings.Builder, v gjson.Result, newline string) {
	const deepest = 200
	inner := newline + "  "
	var members [][2]gjson.Result
	if v.Type == gjson.JSON && len(newline) < deepest {
		for key, value := range v.ForEach {
			members = append(members, [2]gjson.Result{key, value})
		}
	}
	switch {
	case v.Str != "" && !strings.ContainsRune(v.Str, utf8.RuneError): // decoding makes all broken characters look alike
		lead := ""
		for line := range strings.Lines(v.Str) {
			b.WriteString(lead + doc.Quote(line))
			lead = inner
		}
	case len(members) == 0:
		b.WriteString(compact(v.Raw))
	default:
		slices.SortStableFunc(members, func(a, b [2]gjson.Result) int { return strings.Compare(a[0].Str, b[0].Str) })
		lead, end := "[", "]"
		if v.IsObject() {
			lead, end = "{", "}"
		}
		for _, m := range members {
			b.WriteString(lead + inner)
			if v.IsObject() {
				b.WriteString(m[0].Raw + ": ")
			}
			writeValue(b, m[1], inner)
			lead = ","
		}
		b.WriteString(newline + end)
	}
}
