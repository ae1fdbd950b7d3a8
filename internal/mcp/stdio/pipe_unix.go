//go:build unix

package stdio

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// An outputPipe reads what a server writes. After stopWaiting it gives what
// the pipe holds and then ends, even if a process that left the group keeps
// the pipe open.
type outputPipe struct {
	file *os.File
	// drained counts the bytes read since stopWaiting.
	drained int
}

func (p *outputPipe) Read(b []byte) (int, error) {
	n, err := p.file.Read(b)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return p.drain(b)
	}
	return n, err
}

// drain reads without waiting, and not for ever from a process that keeps writing.
func (p *outputPipe) drain(b []byte) (int, error) {
	const largestPipe = 1 << 20
	raw, err := p.file.SyscallConn()
	if err != nil || p.drained > largestPipe {
		return 0, io.EOF
	}
	n := 0
	_ = raw.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), b) }) // any failure is the end
	if n <= 0 {
		return 0, io.EOF
	}
	p.drained += n
	return n, nil
}

func (p *outputPipe) stopWaiting() { _ = p.file.SetReadDeadline(time.Now()) }

// readerGone reports, without writing, whether w is a pipe or socket whose other end is closed.
func readerGone(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	poll := []unix.PollFd{{Fd: int32(f.Fd()), Events: unix.POLLOUT}}
	_, _ = unix.Poll(poll, 0) // a failure sets no event
	return poll[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
