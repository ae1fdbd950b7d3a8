package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/scaffold"
	"github.com/mcpbench/mcpbench/recorder"
)

// A RetryRequest has the flags of retry that the page offers.
type RetryRequest struct {
	// Arguments is empty if they were not edited.
	Arguments   string `json:"arguments"`
	History     bool   `json:"history"`
	AllowWrites bool   `json:"allow_writes"`
}

// Retried is what a retry showed.
type Retried struct {
	*resend.Retry
	// Stored is the id of the new call, if it was stored.
	Stored int64 `json:"stored"`
	// Answer is the new result or error as text, so that its numbers keep their digits.
	Answer  string `json:"answer"`
	Warning string `json:"warning,omitempty"`
}

// A KeepRequest has the flags of trace export --scenario that the page offers.
type KeepRequest struct {
	File    string `json:"file"`
	History bool   `json:"history"`
}

// Kept is the files of a new test, and the commands to use on it.
type Kept struct {
	Files []scaffold.File `json:"files"`
	// Live marks a test that starts its server, and does not replay it.
	Live     bool     `json:"live"`
	Warnings []string `json:"warnings"`
	Run      string   `json:"run"`
	Update   string   `json:"update"`
}

func decode[T any](r *http.Request) (request T, err error) {
	const largest = 16 * longestPayload
	err = json.NewDecoder(io.LimitReader(r.Body, largest)).Decode(&request)
	return request, err
}

func (s *Server) retry(r *http.Request, store *recorder.Store) (*Retried, error) {
	request, err := decode[RetryRequest](r)
	if err != nil {
		return nil, err
	}
	s.retries.Add(1)
	defer s.retries.Done()
	retried, err := s.Retry(r.Context(), store, number(r.PathValue("id")), request)
	if err != nil {
		return nil, err
	}
	if now := retried.After; now != nil {
		retried.Answer = cut(cmp.Or(string(now.Result), string(now.Error)))
	}
	return retried, nil
}

func (s *Server) keep(r *http.Request, store *recorder.Store) (*Kept, error) {
	request, err := decode[KeepRequest](r)
	if err != nil {
		return nil, err
	}
	s.keeping.Lock()
	defer s.keeping.Unlock()
	request.File = filepath.Clean(strings.TrimSpace(request.File))
	if err := checkNewScenario(request.File); err != nil {
		return nil, err
	}
	kept, err := s.Keep(r.Context(), store, number(r.PathValue("id")), request)
	if err != nil {
		return nil, err
	}
	file := request.File
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	kept.Run, kept.Update = escape.Command("mcpbench", "run", file), escape.Command("mcpbench", "run", "--update", file)
	return kept, nil
}

// checkNewScenario lets the page write only a new scenario, and only below the working folder.
func checkNewScenario(file string) error {
	if !strings.HasSuffix(file, ".scenario.yaml") {
		return fmt.Errorf("%s does not end in .scenario.yaml, so mcpbench run would not find it", file)
	}
	folder, err := os.OpenRoot(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	_, err = folder.Lstat(file)
	switch {
	case err == nil:
		return fmt.Errorf("%s is already there; choose another name", file)
	case !filepath.IsLocal(file) || !os.IsNotExist(err):
		return fmt.Errorf("%s is not a place for a file in the folder where mcpbench ui was started", file)
	}
	return nil
}
