package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/target"
)

// openCommand opens the server that follows --, in our own folder and environment.
func openCommand(name string, argv []string) (target.Backend, error) {
	return target.Open(target.Live{Name: name, Launch: config.Launch{Argv: argv, Env: os.Environ()}})
}

// openURL opens the server of a --url.
func openURL(name, url string, header http.Header) (target.Backend, error) {
	if url == "" {
		return target.Backend{}, errors.New("--url is empty")
	}
	return target.Open(target.Live{Name: name, Launch: config.Launch{URL: url, Header: header}})
}

// parseHeaders reads the values of --header.
func parseHeaders(texts []string) (http.Header, error) {
	header := http.Header{}
	for i, text := range texts {
		name, value, ok := strings.Cut(text, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("--header number %d is not of the form 'Name: value'", i+1) // its text may be a secret
		}
		header.Add(name, value)
	}
	return header, nil
}

// headerFlag adds --header, whose values parseHeaders takes.
func headerFlag(cmd *cobra.Command, headers *[]string) {
	cmd.Flags().StringArrayVar(headers, "header", nil, "send a `HEADER`, as 'Name: value', with each request to the URL; may be repeated")
}

// nameFlag adds --name, for a server that is given by its command or URL.
func nameFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "name", "", "the server's `NAME` in your configuration (default: the one it reports)")
}
