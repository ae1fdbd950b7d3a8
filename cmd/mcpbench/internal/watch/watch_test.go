package watch

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARunIsDueForAnEditAndNotForItsOwnOutput(t *testing.T) {
	dir, elsewhere := resolve(t.TempDir()), resolve(t.TempDir())
	write := func(path, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	fixture, source := filepath.Join(elsewhere, "docs.jsonl"), filepath.Join(dir, "src", "server.py")
	write(fixture, "1")
	write(source, "1")
	w, err := New(filepath.Join(dir, "report.scenario.yaml"))
	require.NoError(t, err)
	defer w.Close()
	require.NoError(t, w.Add(dir, fixture))

	// next waits until the watcher has seen the last file that a run wrote.
	next := func(last string, patience time.Duration) string {
		write(last, t.Name())
		require.Eventually(t, func() bool {
			w.mu.Lock()
			defer w.mu.Unlock()
			return w.changed[last]
		}, time.Minute, time.Millisecond)
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		cause, _ := w.Wait(ctx)
		return cause
	}
	for _, name := range []string{"report.scenario.yaml", ".mcpbench/traces.db", "src/__pycache__/a.py", "src/server.py~"} {
		write(filepath.Join(dir, name), "output")
	}
	write(filepath.Join(elsewhere, "other.py"), "not ours")
	assert.Empty(t, next(filepath.Join(dir, "state.json"), 3*settle))
	assert.Equal(t, fixture, next(fixture, time.Minute))
	assert.Equal(t, source, next(source, time.Minute))
	assert.Empty(t, next(source, 3*settle), "each run writes it the same")

	// A file that is edited during a run, and again afterwards, is no output.
	data, stop := filepath.Join(dir, "data.json"), make(chan struct{})
	defer close(stop)
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(lateOutput / 4):
				_ = os.WriteFile(data, nil, 0o600) // the folder may have gone
			}
		}
	}()
	assert.Equal(t, data, next(data, time.Minute))
}
