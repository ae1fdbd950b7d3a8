// Package turns is the file that holds what a model said in each trial of a
// task, with all that it had been shown. docs/tasks.md describes the format.
package turns

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/mcpbench/mcpbench/scenarios/internal/filelock"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
)

// A Key names a trial: its place in the matrix, if there is one, and its number from 1.
type Key struct {
	Cell   string
	Number int
}

// A Trial is one conversation, whole or as far as it got. It does not change once it is in a File.
type Trial struct {
	Key
	Turns []Turn
	// Line is where it starts in the file that it was read from.
	Line int
	// Edited marks one that does not match its checksum.
	Edited bool
	// checksum is the one that it was read with, so that a save does not bless an edit.
	checksum string
}

// A Turn is a message, and for a reply what the model had been offered.
type Turn struct {
	llm.Message
	Offer *llm.Offer
	// Took is how long the reply kept the session waiting, where that could matter.
	Took time.Duration
	Line int
}

// A File is the trials of one scenario. It is safe for concurrent use.
type File struct {
	Path string

	mu     sync.Mutex
	trials map[Key]*Trial
	// changes holds what this process has put or, as nil, dropped.
	changes map[Key]*Trial
	// onDisk is the file as it was last read or written, or nil.
	onDisk fs.FileInfo
	// saving is set while there is a change that the disk lacks.
	saving  *time.Timer
	saveErr error
}

// Trial returns a recorded trial, or nil.
func (f *File) Trial(key Key) *Trial {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.trials[key]
}

// Put adds or replaces a trial. The file is written within a moment, so that a
// process that is killed keeps what it paid for. The error is that of an earlier write.
func (f *File) Put(t *Trial) error {
	t.checksum = checksum(t, offerSums{})
	f.mu.Lock()
	defer f.mu.Unlock()
	if old := f.trials[t.Key]; old != nil && !old.Edited && old.checksum == t.checksum {
		return f.saveErr
	}
	f.change(t.Key, t)
	return f.saveErr
}

// Drop removes a trial.
func (f *File) Drop(key Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.change(key, nil)
}

func (f *File) change(key Key, to *Trial) {
	const moment = 50 * time.Millisecond
	f.changes[key] = to
	f.apply(key)
	if f.saving == nil {
		f.saving = time.AfterFunc(moment, func() { _ = f.Flush() }) // the next Put or Flush returns the error
	}
}

func (f *File) apply(key Key) {
	f.trials[key] = f.changes[key]
	if f.trials[key] == nil {
		delete(f.trials, key)
	}
}

// Trials returns all of them, by cell and number.
func (f *File) Trials() []*Trial {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sorted()
}

// Flush writes the changes, atomically. It keeps the trials that another update has saved meanwhile.
func (f *File) Flush() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.saving == nil {
		return f.saveErr
	}
	f.saving.Stop()
	f.saving = nil
	path := f.Path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	defer filelock.Hold(path)()
	f.catchUp()
	data := f.encode()
	f.saveErr = checkSize(len(data))
	if f.saveErr == nil {
		f.saveErr = maybe.WriteFile(path, data, 0o666)
	}
	if f.saveErr != nil {
		f.saveErr = fmt.Errorf("write the turns to %s: %w", f.Path, f.saveErr)
	}
	f.onDisk, _ = os.Stat(path) // without it, the next flush reads the file again
	return f.saveErr
}

// catchUp takes over what the file has gained, unless it is gone or cannot be read.
func (f *File) catchUp() {
	info, err := os.Stat(f.Path)
	if err != nil || os.SameFile(info, f.onDisk) && info.ModTime().Equal(f.onDisk.ModTime()) && info.Size() == f.onDisk.Size() {
		return
	}
	if now, err := Load(f.Path); err == nil {
		f.trials = now.trials
		for key := range f.changes {
			f.apply(key)
		}
	}
}

// CheckWritable finds, before a model is paid, that its turns could not be kept.
func (f *File) CheckWritable() error {
	probe, err := os.CreateTemp(filepath.Dir(f.Path), ".turns")
	if err != nil {
		return fmt.Errorf("write the turns to %s: %w", f.Path, err)
	}
	probe.Close()
	return os.Remove(probe.Name())
}

func (f *File) sorted() []*Trial {
	return slices.SortedFunc(maps.Values(f.trials), func(a, b *Trial) int { return cmp.Or(cmp.Compare(a.Cell, b.Cell), a.Number-b.Number) })
}
