package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// interactive reports whether a person is there to answer.
func interactive() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

// confirm asks the person at the terminal. Without one, the answer is no.
func confirm(cmd *cobra.Command, question string) bool {
	if !interactive() || cmd.InOrStdin() != os.Stdin {
		return false
	}
	// The question may quote a server, whose escapes must not redraw it.
	quoted := strconv.QuoteToGraphic(question)
	fmt.Fprint(cmd.ErrOrStderr(), strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`), " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-cmd.Context().Done():
		return false
	case word := <-answer:
		return word == "y" || word == "yes"
	}
}
