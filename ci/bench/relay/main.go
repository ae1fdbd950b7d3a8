// Command relay runs a command and copies its input and output: the least
// that anything between a client and a server can cost.
package main

import (
	"io"
	"log"
	"os"
	"os/exec"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	// Hiding the files makes exec copy the bytes, as a recorder has to.
	cmd.Stdin, cmd.Stdout = struct{ io.Reader }{os.Stdin}, struct{ io.Writer }{os.Stdout}
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
}
