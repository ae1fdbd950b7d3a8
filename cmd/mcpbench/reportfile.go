package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/result"
)

// toStdout is the path that stands for standard output.
const toStdout = "-"

// checkReportPath makes the folder for a report, and refuses a path that was
// meant for something else, as when the flag's own value is left out.
func checkReportPath(flag, path string) error {
	if path == toStdout {
		return nil
	}
	ext := strings.ToLower(filepath.Ext(path))
	foreign := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl", ".jsonc", ".toml", ".db", ".lock", ".snap"}, ext)
	info, err := os.Stat(path)
	if flag == "save" && ext == ".json" {
		foreign = err == nil && info.Size() > 0 && !isSavedResult(path)
	}
	if foreign || err == nil && info.IsDir() || strings.HasPrefix(path, "-") {
		return diag.Errorf("--%s will not write to %s", flag, path).Hintf("--%s takes the name of the report to write", flag)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	return nil
}

func isSavedResult(path string) bool {
	_, err := result.Load(path)
	return err == nil
}

// writeReport replaces the file at path with what draw writes.
func writeReport(cmd *cobra.Command, path string, draw func(io.Writer) error) error {
	if path == toStdout {
		return draw(cmd.OutOrStdout())
	}
	var b bytes.Buffer
	if err := draw(&b); err != nil {
		return err
	}
	// A link, a pipe or a device is written through, never replaced.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, b.Bytes(), 0o666)
	}
	return maybe.WriteFile(path, b.Bytes(), 0o666)
}
