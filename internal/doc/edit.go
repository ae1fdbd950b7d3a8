package doc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// An Editor changes values in a TOML or JSON file, and leaves every other byte
// as it is. After a failure it changes nothing more, and Err says why.
type Editor struct {
	Path string

	encoding encoding.Encoding
	// read is the file as it was when it was opened.
	read []byte
	// old and text are decoded, and keep their line ends.
	old, text string
	root      *Node
	err       error
}

// Edit opens a file, which need not exist. It is TOML if its name says so.
func Edit(path string) *Editor {
	e := &Editor{Path: path, encoding: encoding.Nop}
	if _, err := ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		e.err = err
		return e
	}
	data, _ := os.ReadFile(path) // it has just been read, or is not there
	e.read = data
	for mark, enc := range map[string]encoding.Encoding{
		"\ufeff":   unicode.UTF8BOM,
		"\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(data, []byte(mark)) {
			e.encoding = enc
		}
	}
	e.old, e.err = e.encoding.NewDecoder().String(string(data))
	if again, _ := e.encoding.NewEncoder().String(e.old); e.err == nil && again != string(data) {
		e.err = diag.Pos{File: path}.Errorf("the file has bytes that are not text, which an edit would lose")
	}
	e.take(e.old)
	return e
}

func isTOML(file string) bool { return strings.EqualFold(filepath.Ext(file), ".toml") }

func isYAML(file string) bool {
	return strings.EqualFold(filepath.Ext(file), ".yaml") || strings.EqualFold(filepath.Ext(file), ".yml")
}

// parseByName reads text in the language that its file's name gives, which by default is JSON.
func parseByName(file, text string) (root *Node, err error) {
	switch {
	case isTOML(file):
		root, err = ParseTOML(file, text)
	case isYAML(file):
		root, err = ParseYAML(file, strings.ReplaceAll(text, "\r\n", "\n"))
	default:
		root, _, err = ParseJSON(file, text)
	}
	if d := diag.First(err); d != nil {
		d.Source = "" // it may hold a secret
	}
	return root, err
}

// take makes text the file's, if it can be read.
func (e *Editor) take(text string) {
	var root *Node
	if e.err == nil {
		root, e.err = parseByName(e.Path, text)
	}
	if e.err == nil {
		e.text, e.root = text, root
	}
}

// Err returns the first failure to read or to change the file.
func (e *Editor) Err() error { return e.err }

// Root returns the file as it is with the changes so far. It may be nil.
func (e *Editor) Root() *Node { return e.root }

// Texts returns the text of each item of the list at a path of keys.
func (e *Editor) Texts(path ...string) (texts []string) {
	if list := e.find(path); list != nil {
		for _, item := range list.Items {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

func (e *Editor) find(path []string) *Node { return e.root.At(path...) }

// Rewrite lets change edit the text, as with a Splicer. That alone can edit YAML.
func (e *Editor) Rewrite(change func(text string) (string, error)) {
	var text string
	if e.err == nil {
		text, e.err = change(e.text)
	}
	e.take(text)
}

// Set gives the key at a path its value, and makes the mappings on the way.
func (e *Editor) Set(path []string, value *Node) {
	for i := range path {
		if n := e.find(path[:i]); e.err == nil && n != nil && n.Kind != Object && n.Kind != Null {
			e.fail(n, Object)
		}
	}
	switch old := e.find(path); {
	case e.err != nil || old != nil && bytes.Equal(old.JSON(), value.JSON()):
	case isTOML(e.Path):
		e.take(e.source().setTOML(path, value))
	default:
		e.take(e.source().setJSON(path, value))
	}
}

// Append adds text to the list at a path, which it makes if there is none.
func (e *Editor) Append(path []string, text string) {
	switch list := e.find(path); {
	case e.err != nil:
	case list == nil || list.Kind == Null:
		e.Set(path, StrList([]string{text}))
	case list.Kind != List:
		e.fail(list, List)
	case isTOML(e.Path):
		e.take(e.source().appendTOML(path, text))
	default:
		e.take(e.source().appendJSON(path, text))
	}
}

func (e *Editor) fail(n *Node, want Kind) {
	e.err = diag.Pos{File: e.Path, Line: n.Pos.Line}.Errorf("expected %s, found %s", want, n.Kind)
}

// Changed reports whether Save has anything to write.
func (e *Editor) Changed() bool { return e.err == nil && e.text != e.old }

// Diff returns the changes as a unified diff. Its context may hold secrets.
func (e *Editor) Diff() string {
	plain := func(text string) []byte { return []byte(strings.ReplaceAll(text, "\r\n", "\n")) }
	name := filepath.ToSlash(e.Path)
	_, text, _ := strings.Cut(string(diff.Diff(name, plain(e.old), name, plain(e.text))), "\n")
	return text
}

// Writable fails if Save would replace a file that is read-only, or that another program has written since it was opened.
func (e *Editor) Writable() error {
	if !e.Changed() {
		return nil
	}
	if info, err := os.Stat(e.Path); err == nil && info.Mode()&0o222 == 0 {
		return diag.Pos{File: e.Path}.Errorf("the file is read-only").Hintf("make it writable, and run the command again")
	}
	if now, _ := os.ReadFile(e.Path); !bytes.Equal(now, e.read) { // a file that is not there is empty
		return diag.Pos{File: e.Path}.Errorf("another program has just changed the file").Hintf("run the command again")
	}
	return nil
}

// Save writes the file, if it has changed. A link stays a link, and the file its owner's.
// The write is atomic, unless a new file would part it from its hard links.
func (e *Editor) Save() error {
	if !e.Changed() {
		return e.err
	}
	if err := e.Writable(); err != nil {
		return err
	}
	before, _ := os.Stat(e.Path)               // a file that is not there has no owner
	target, _ := filepath.EvalSymlinks(e.Path) // a file that is not there has no other name
	data, err := e.encoding.NewEncoder().Bytes([]byte(e.text))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(e.Path), 0o777)
	}
	switch {
	case err != nil:
	case before != nil && hasOtherNames(before):
		err = overwrite(e.Path, data)
	default:
		err = maybe.WriteFile(cmp.Or(target, e.Path), data, 0o666)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", e.Path, err)
	}
	e.read = data
	if before != nil {
		restoreOwner(e.Path, before)
	}
	return nil
}

// overwrite cuts the file only once it has the data, so that it is never empty.
func overwrite(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err == nil {
		err = f.Truncate(int64(len(data)))
	}
	return errors.Join(err, f.Close())
}

// An editSource is a text that parses, with the line end that it uses.
type editSource struct{ text, newline string }

func (e *Editor) source() editSource {
	if strings.Contains(e.text, "\r\n") {
		return editSource{e.text, "\r\n"}
	}
	return editSource{e.text, "\n"}
}

// A span is the bytes of a text from start up to end.
type span struct{ start, end int }

func (s editSource) replace(at span, text string) string {
	return s.text[:at.start] + strings.ReplaceAll(text, "\n", s.newline) + s.text[at.end:]
}

// indentAt returns the space at the start of the line that holds an offset.
func (s editSource) indentAt(offset int) string {
	line := s.text[strings.LastIndex(s.text[:offset], "\n")+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// addItem puts an item after the last one between two brackets, laid out like
// the others. It gives item the indent of its line, and says if it must fit on one.
func (s editSource) addItem(brackets, last span, trailingComma bool, item func(indent string, oneLine bool) string) string {
	if !strings.Contains(s.text[brackets.start:last.start], "\n") {
		return s.replace(span{last.end, last.end}, ", "+item("", true))
	}
	// It goes below any comment that follows the last item.
	end := len(strings.TrimRight(s.text[:brackets.end-1], " \t\r\n"))
	indent := s.indentAt(last.start)
	line := "\n" + indent + item(indent, false)
	if trailingComma {
		return s.replace(span{end, end}, line+",")
	}
	s.text = s.replace(span{end, end}, line)
	return s.replace(span{last.end, last.end}, ",")
}
