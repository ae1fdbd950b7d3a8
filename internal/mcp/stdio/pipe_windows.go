package stdio

import (
	"io"
	"os"
)

// An outputPipe reads what a server writes. No process can leave the job, so
// the pipe ends with it and there is no waiting to stop.
type outputPipe struct{ file *os.File }

func (p *outputPipe) Read(b []byte) (int, error) { return p.file.Read(b) }

func (*outputPipe) stopWaiting() {}

// readerGone cannot tell here: only a write does.
func readerGone(io.Writer) bool { return false }
