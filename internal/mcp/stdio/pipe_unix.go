//go:build unix

package stdio

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// An outputPipe reads what a server writes. After stopWaiting it gives what
// the pipe holds and then ends, even if a process that left the group keeps
// the pipe open.
//
// It waits in a thread of its own: the way through Go's poller and scheduler
// is most of what a small message would cost.
type outputPipe struct {
	// Closing stop makes stopped readable.
	data, stopped, stop *os.File
	waitFor             [2]unix.PollFd
	drained             int
}

// newOutputPipe also returns the server's end. Both can be closed after an error.
func newOutputPipe() (p *outputPipe, theirs *os.File, err error) {
	p = &outputPipe{}
	if p.data, theirs, err = unpolledPipe(); err == nil {
		p.stopped, p.stop, err = unpolledPipe()
	}
	for i, f := range []*os.File{p.data, p.stopped} {
		p.waitFor[i] = unix.PollFd{Fd: int32(f.Fd()), Events: unix.POLLIN}
	}
	return p, theirs, err
}

func unpolledPipe() (r, w *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var fds [2]int
	if err := unix.Pipe(fds[:]); err != nil {
		return nil, nil, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "|0"), os.NewFile(uintptr(fds[1]), "|1"), nil
}

func (p *outputPipe) Read(b []byte) (int, error) {
	const largestPipe = 1 << 20
	for {
		if _, err := unix.Poll(p.waitFor[:], -1); err == nil {
			break
		} else if !errors.Is(err, unix.EINTR) {
			return 0, err
		}
	}
	if p.waitFor[0].Revents == 0 || p.drained > largestPipe {
		return 0, io.EOF
	}
	n, err := p.data.Read(b)
	if p.waitFor[1].Revents != 0 {
		p.drained += n
	}
	return n, err
}

func (p *outputPipe) stopWaiting() { closeAll(p.stop) }

func (p *outputPipe) Close() error {
	closeAll(p.data, p.stopped, p.stop)
	return nil
}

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
