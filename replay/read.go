package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// maxLine leaves room for the largest message in base64.
const maxLine = 2 * wire.MaxMessage

// Load reads a fixture. The error for a bad one names the line.
func Load(path string) (*Fixture, error) {
	f, err := load(path)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// load returns, beside an error, as much of the fixture as came before it.
func load(path string) (*Fixture, error) {
	file, err := os.Open(path)
	if err != nil {
		return &Fixture{}, doc.FileError(path, err)
	}
	defer file.Close()
	return read(path, file)
}

// A reader builds a fixture line by line.
type reader struct {
	*Fixture
	pos diag.Pos
	// current takes the steps that follow. It began at the line began.
	current *entry
	began   diag.Pos
	// pending holds the comments that wait for the next line, and beforeSession
	// those that wait for a session's first entry.
	pending, beforeSession []byte
}

func read(path string, in io.Reader) (*Fixture, error) {
	r := &reader{Fixture: &Fixture{path: path, comments: comments{at: map[int]entryComments{}}}, pos: diag.Pos{File: path}}
	r.openSession()
	lines := bufio.NewReaderSize(doc.Text(in), 64<<10)
	var bad error
	for {
		r.pos.Line++
		line, err := readLine(lines)
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			return r.Fixture, cmp.Or[error](bad, diag.Pos{File: path, Line: r.pos.Line}.Errorf("the line is longer than the limit of %d MiB", maxLine>>20))
		case err != nil && !errors.Is(err, io.EOF):
			return r.Fixture, doc.FileError(path, err)
		}
		// Past a bad line only comments are read, for the recording that replaces this one.
		line = bytes.TrimSpace(line)
		if bytes.HasPrefix(line, []byte("#")) || bytes.HasPrefix(line, []byte("//")) {
			r.pending = append(append(r.pending, line...), '\n')
		} else if len(line) > 0 && bad == nil {
			bad = r.line(line)
		}
		if err != nil || bad != nil && r.Format == "" {
			r.comments.end = string(r.beforeSession) + string(r.pending)
			return r.Fixture, cmp.Or(bad, r.finish())
		}
	}
}

// readLine returns a line in memory of its own, and stops early past maxLine.
func readLine(r *bufio.Reader) ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := r.ReadSlice('\n')
		size += len(piece)
		if size > maxLine {
			return nil, bufio.ErrTooLong
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(pieces, piece), nil), err
		}
		pieces = append(pieces, bytes.Clone(piece))
	}
}

func (r *reader) finish() error {
	const hint = "write a fixture with mcpbench trace export SESSION -o FILE"
	switch {
	case r.Format == "":
		return diag.Pos{File: r.path, Line: 1}.Errorf("the fixture is empty").Hintf(hint)
	case len(r.entries) == 0:
		return diag.Pos{File: r.path, Line: 1}.Errorf("the fixture holds no request").Hintf(hint)
	}
	return r.closeEntry()
}

func (r *reader) line(line []byte) error {
	object := wire.JSON(line)
	r.pos.Source = object.Raw
	valid := object.IsObject() && wire.Valid(line)
	switch {
	case r.Format == "" && (!valid || object.Get("format").Str != formatName):
		return diag.Pos{File: r.path, Line: r.pos.Line}.Errorf("this is not a fixture: it does not start with a fixture's header").
			Hintf(`the first line is {"format":%q,"version":%d}; mcpbench trace export writes one`, formatName, 1)
	case r.Format == "":
		r.comments.top, r.pending = string(r.pending), nil
		return r.readHeader(object)
	case !valid:
		r.pos.Source = string(line)
		return r.pos.Errorf("the line is not a JSON object%s", syntaxCause(line)).
			Hintf("each line is one whole object; if the file was cut short or badly merged, export it again")
	}
	l, err := r.fields(object)
	switch {
	case err != nil:
		return err
	case l.kind == "session":
		err = r.closeEntry()
		if len(r.entries) > 0 {
			r.openSession()
		}
		r.sessions[len(r.sessions)-1].origin = l.origin
		r.beforeSession, r.pending = append(r.beforeSession, r.pending...), nil
		return err
	case l.kind == "request", l.kind == "notify":
		err = errors.Join(r.closeEntry(), r.readEntry(&l))
		if r.beforeSession != nil || r.pending != nil {
			r.comments.at[r.current.number] = entryComments{session: string(r.beforeSession), before: string(r.pending)}
			r.beforeSession, r.pending = nil, nil
		}
		return err
	case r.pending != nil && r.current.number > 0:
		c := r.comments.at[r.current.number]
		c.inside += string(r.pending)
		r.comments.at[r.current.number], r.pending = c, nil
	}
	return r.readStep(&l)
}

func syntaxCause(line []byte) string {
	value := jsontext.Value(bytes.Clone(line))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](value.Compact()); ok && syntax.Err != nil {
		return ": " + syntax.Err.Error()
	}
	return ""
}

func (r *reader) readHeader(object gjson.Result) error {
	switch version := object.Get("version"); {
	case version.Type == gjson.Number && version.Int() > formatVersion:
		return r.pos.Errorf("the fixture has version %s, which is newer than this mcpbench reads (%d)", version.Raw, formatVersion).
			Hintf("upgrade mcpbench")
	case version.Raw != "1" && version.Raw != "2":
		return r.pos.Errorf("the header has no valid version").Hintf(`write "version":%d`, formatVersion)
	}
	keys := []string{"format", "version", "server", "ignore", "repeat", "redacted", "incomplete"}
	for _, key := range object.Get("@keys").Array() {
		if !slices.Contains(keys, key.Str) {
			return r.pos.Errorf("unknown key %q in the header", key.Str).Suggest(key.Str, keys)
		}
	}
	var h header
	if err := json.Unmarshal([]byte(object.Raw), &h); err != nil {
		return r.pos.Errorf("the header has a key twice, or a value of the wrong type").
			Hintf("ignore is a list of paths, repeat and redacted are true or false, server and incomplete are text")
	}
	if _, err := canon.ParseIgnore(h.Ignore); err != nil {
		if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
			d.Pos = r.pos
		}
		return err
	}
	r.header = h
	return nil
}
