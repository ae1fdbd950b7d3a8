package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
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

// peakOf runs a command, which must succeed, and returns the most bytes that it had resident.
func (b *bench) peakOf(argv ...string) float64 {
	return get(strconv.ParseFloat(b.run(append([]string{b.floor("peak")}, argv...)...), 64))
}
