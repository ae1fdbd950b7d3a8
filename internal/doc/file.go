package doc

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// Text turns the bytes of a file, in UTF-8 or marked UTF-16, into UTF-8.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// ReadFile returns the text of a file, with "\n" for its line ends. Bytes that
// are not UTF-8 stay, for the reader of each format to judge.
func ReadFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", FileError(path, err)
	}
	defer f.Close()
	var text strings.Builder
	decoded := transform.NewReader(f, unicode.BOMOverride(transform.Nop))
	n, err := io.CopyBuffer(&text, io.LimitReader(decoded, maxFileSize+1), make([]byte, 4096))
	if err != nil {
		return "", FileError(path, err)
	}
	if n > maxFileSize {
		return "", diag.Pos{File: path}.Errorf("the file is larger than the limit of %d MiB", maxFileSize>>20)
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n"), nil
}

// FileError tells a failure to read path without naming the path twice.
// errors.Is still finds its cause.
func FileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &fs.PathError{Op: "cannot read", Path: path, Err: err}
}
