package main

import (
	"fmt"
	"os"
)

// printError is the one way in which an error reaches the terminal.
func printError(err error) {
	fmt.Fprintln(os.Stderr, "mcpbench:", err)
}
