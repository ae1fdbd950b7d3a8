package term

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/mcpbench/mcpbench/internal/words"
)

// A Progress shows how far a long job has come, and nothing for a short one.
// On a terminal it is one line, erased at the end; in a log it is a line now
// and then. It is safe for concurrent use.
type Progress struct {
	mu      sync.Mutex
	screen  *Screen
	timer   *time.Timer
	started time.Time
	inPlace bool
	shown   bool
	closed  bool
	paused  int

	noun, doing         string
	total, done, failed int
}

// StartProgress starts to count total things, such as "scenarios", on w. The
// total may be zero if it is unknown. Close must come before any other output.
func StartProgress(w io.Writer, total int, things string) *Progress {
	p := &Progress{screen: New(w), started: time.Now(), total: total, noun: things}
	p.inPlace = p.screen.Width > 0 && os.Getenv("TERM") != "dumb"
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(p.interval(), p.draw)
	return p
}

func (p *Progress) interval() time.Duration {
	if p.inPlace {
		return 250 * time.Millisecond
	}
	return 30 * time.Second
}

// Add counts one thing as finished.
func (p *Progress) Add(passed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	p.doing = ""
	if !passed {
		p.failed++
	}
}

// Describe says what is under way, until the next thing is finished.
func (p *Progress) Describe(doing string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doing = doing
}

// Pause erases the line until resume is called, to make room for a question.
// A nil Progress has no line.
func (p *Progress) Pause() (resume func()) {
	if p == nil {
		return func() {}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.paused++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.paused--
	}
}

// Close erases the line. It may be called more than once.
func (p *Progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer.Stop()
	p.erase()
	p.closed = true
}

func (p *Progress) erase() {
	if p.shown {
		fmt.Fprint(p.screen.out, "\r"+ansi.EraseEntireLine)
		p.screen.Flush()
		p.shown = false
	}
}

func (p *Progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.timer.Reset(p.interval())
	if p.paused > 0 {
		return
	}
	parts := []any{words.Commas(p.done)}
	if p.total > 0 {
		parts = append(parts, " of ", words.Commas(p.total))
	}
	parts = append(parts, " ", p.noun)
	if p.failed > 0 {
		parts = append(parts, ", ", Bad.Of(words.Commas(p.failed)+" failed"))
	}
	parts = append(parts, Dim.Sprintf(" (%s)", time.Since(p.started).Round(time.Second)))
	if p.doing != "" {
		parts = append(parts, " ", p.doing)
	}
	if p.inPlace {
		const barWidth = 20
		line := p.screen.render(parts, " ", Accent.Of(Bar(float64(p.done), float64(p.total), barWidth)))
		fmt.Fprint(p.screen.out, "\r"+ansi.Truncate(line, p.screen.Width-1, "")+ansi.EraseLineRight)
		p.shown = true
	} else {
		p.screen.Line(parts)
	}
	p.screen.Flush()
}
