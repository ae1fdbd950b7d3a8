// Package watch says when a job should run again for a change to its files, and
// tells those from the files that the job itself writes.
package watch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settle is how long the files must have been quiet, as an editor saves in several steps.
	settle = 150 * time.Millisecond
	// mostInARow bounds the runs that one file causes by changing during each.
	mostInARow = 5
	// lateOutput is how long after a run its output may still be written.
	lateOutput = 2 * time.Second
)

var (
	sourceEndings = strings.Fields(".scenario.yaml .scenario.yml .py .js .mjs .cjs .jsx .ts .mts .tsx .go .rs .rb .java .kt .cs .php .swift .c .cpp .h .sh")
	noiseEndings  = strings.Fields("~ .swp .swx .tmp .log .pyc -journal -wal -shm")
	noiseFolders  = []string{"node_modules", "__pycache__"}
)

// A Watcher follows folders and files. One goroutine uses it.
type Watcher struct {
	// Restless, if set, is told of a source file that has changed during so many runs that it starts no more.
	Restless func(path string)

	events *fsnotify.Watcher
	done   sync.WaitGroup
	// touched gets a token after a change.
	touched chan struct{}

	mu sync.Mutex
	// trees holds the folders in which any file counts, and inputs the files that count wherever they are.
	trees, inputs, ignored map[string]bool
	changed                map[string]bool
	// began is when the last run did.
	began time.Time

	// written holds the files that changed during the last run.
	written map[string]rewrite
	// late is the output whose later change caused that run, if one did.
	late string
}

type rewrite struct {
	digest [sha256.Size]byte
	inARow int
}

// New returns a watcher that passes over the files named, which the job writes.
func New(outputs ...string) (*Watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watch the files: %w", err)
	}
	w := &Watcher{
		events: events, touched: make(chan struct{}, 1), began: time.Now(),
		trees: map[string]bool{}, inputs: map[string]bool{}, ignored: map[string]bool{}, changed: map[string]bool{},
	}
	for _, path := range outputs {
		w.ignored[resolve(path)] = true
	}
	w.done.Go(w.collect)
	return w, nil
}

// Close ends the watch.
func (w *Watcher) Close() {
	_ = w.events.Close() // nothing depends on it any more
	w.done.Wait()
}

// resolve gives a file the one name that its events have.
func resolve(path string) string {
	path, _ = filepath.Abs(path) // without a working folder there is no job
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// Add watches files, and all that is under folders. It passes over what does not exist.
func (w *Watcher) Add(paths ...string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var errs []error
	for _, path := range paths {
		path = resolve(path)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			errs = append(errs, w.addTree(path))
		} else if err == nil && !w.inputs[path] {
			// An editor replaces a file, so it is the folder that must be watched.
			w.inputs[path], errs = true, append(errs, w.events.Add(filepath.Dir(path)))
		}
	}
	return errors.Join(errs...)
}

func (w *Watcher) addTree(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // what cannot be read is no input
		}
		if _, err := os.Stat(filepath.Join(path, "pyvenv.cfg")); w.trees[path] || path != root && (isNoise(path) || err == nil) {
			return fs.SkipDir
		}
		if err := w.events.Add(path); err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("watch %s: %w", path, err)
		}
		w.trees[path] = true
		return nil
	})
}

func isNoise(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".") && name != ".env" || strings.HasPrefix(name, "#") || slices.Contains(noiseFolders, name) || hasEnding(name, noiseEndings)
}

func hasEnding(name string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func (w *Watcher) collect() {
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			w.note(event)
		case <-w.events.Errors: //nolint:errcheck // an overflow comes with events enough
		}
	}
}

func (w *Watcher) note(event fsnotify.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	path := event.Name
	if w.ignored[path] || !w.inputs[path] && (!w.trees[filepath.Dir(path)] || isNoise(path)) {
		return
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		delete(w.trees, path)
	case info.IsDir() && event.Has(fsnotify.Create):
		_ = w.addTree(path) // it may be gone again
	case info.IsDir(), event.Op == fsnotify.Chmod && info.ModTime().Before(w.began):
		return
	}
	w.changed[path] = true
	select {
	case w.touched <- struct{}{}:
	default:
	}
}

// take returns the files that have changed, once they are quiet or have had a second to be.
func (w *Watcher) take(ctx context.Context) []string {
	for quiet, latest := false, time.Now().Add(time.Second); !quiet && time.Now().Before(latest); {
		select {
		case <-w.touched:
		case <-time.After(settle):
			quiet = true
		case <-ctx.Done():
			quiet = true
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	paths := slices.Sorted(maps.Keys(w.changed))
	clear(w.changed)
	return paths
}

func (w *Watcher) isSource(path string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.inputs[path] || hasEnding(path, sourceEndings)
}

// Wait is called after a run, and returns a file for which the next one is due.
// What changed during the run counts only if it is an input or source code, and
// not what the run before also wrote. Any other such file is taken for the job's output, until it changes well after the run.
func (w *Watcher) Wait(ctx context.Context) (cause string, err error) {
	written := map[string]rewrite{}
	for _, path := range w.take(ctx) {
		if !w.isSource(path) {
			written[path] = rewrite{}
			continue
		}
		content, _ := os.ReadFile(path) // one that is gone has none
		before := w.written[path]
		written[path] = rewrite{digest: sha256.Sum256(content), inARow: before.inARow + 1}
		switch {
		case written[path].digest == before.digest:
		case before.inARow < mostInARow:
			cause = path
		case w.Restless != nil:
			w.Restless(path)
		}
	}
	ended, lastLate := time.Now(), w.late
	w.written, w.late = written, ""
	for cause == "" {
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-w.touched:
		}
		for _, path := range w.take(ctx) {
			if _, isOutput := written[path]; !isOutput && cause == "" || w.isSource(path) {
				cause = path
			} else if cause == "" && path != lastLate && time.Since(ended) > lateOutput {
				cause, w.late = path, path // it was a person's edit after all
			}
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.began = time.Now()
	return cause, ctx.Err()
}
