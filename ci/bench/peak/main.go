//go:build linux

// Command peak runs a command and prints the most bytes that it had resident.
// Linux's count starts from the size of the parent, so the parent must be small.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
	fmt.Print(int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024) //nolint:unconvert // it has 32 bits on some machines
}
