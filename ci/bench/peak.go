package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// residentPeak returns the most bytes that a running process has had resident,
// or zero if it has ended. Linux's rusage would not do: it starts from the size
// of the parent.
func residentPeak(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes * 1024
}

// peakOf runs a command, which must succeed, and returns its last residentPeak.
func (b *bench) peakOf(argv ...string) (peak float64) {
	cmd := b.command(argv...)
	must(cmd.Start())
	for now := residentPeak(cmd.Process.Pid); now > 0; now = residentPeak(cmd.Process.Pid) {
		peak = now
		time.Sleep(time.Millisecond)
	}
	must(cmd.Wait())
	return peak
}
