package stdio

import (
	"errors"
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/spawn"
	"github.com/mcpbench/mcpbench/internal/watchdog"
)

// A group is a server with all that it started: a job, which Windows ends when
// this program does.
type group struct {
	job windows.Handle
	pid uint32
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		// It runs only once it is in the job, so that no early child of its own escapes.
		watchdog.Detach(cmd).SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
		err = spawn.Start(cmd)
	}
	if err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	var joinErr error
	err = cmd.Process.WithHandle(func(process uintptr) { joinErr = joinAndResume(job, windows.Handle(process)) })
	if err := errors.Join(err, joinErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	return &group{job: job, pid: uint32(cmd.Process.Pid)}, nil
}

// Package exec closes the handle of the first thread, which ResumeThread would need.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func joinAndResume(job, process windows.Handle) error {
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// signal sends Ctrl-Break, the nearest that Windows has to a polite signal.
func (g *group) signal(name string) {
	const killed = 137
	if name == stream.SIGKILL || windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, g.pid) != nil {
		_ = windows.TerminateJobObject(g.job, killed)
	}
}

// working cannot tell here.
func (*group) working() bool { return false }

// finish ends what is left of the group after the server's exit, and reports
// whether there was anything.
func (g *group) finish() (leftover bool) {
	var accounts struct {
		_      [4]int64
		_      [2]uint32
		active uint32
		_      uint32
	}
	err := windows.QueryInformationJobObject(g.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
	_ = windows.CloseHandle(g.job)
	return err == nil && accounts.active > 0
}

func exitOf(state *os.ProcessState) wire.Exit { return wire.Exit{Code: state.ExitCode()} }
