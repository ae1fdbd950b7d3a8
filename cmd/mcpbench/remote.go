package main

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
)

// remoteOf returns the server that a URL and the values of --header describe.
func remoteOf(url string, headers []string) (httpx.Remote, error) {
	remote := httpx.Remote{URL: url, Header: http.Header{}}
	for i, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return remote, fmt.Errorf("--header number %d is not of the form 'Name: value'", i+1) // its text may be a secret
		}
		remote.Header.Add(name, value)
	}
	return remote, remote.Check()
}

// headerFlag adds --header, whose values remoteOf takes.
func headerFlag(cmd *cobra.Command, headers *[]string) {
	cmd.Flags().StringArrayVar(headers, "header", nil, "send a `HEADER`, as 'Name: value', with each request to the URL; may be repeated")
}

// nameFlag adds --name, for a server that is given by its command or URL.
func nameFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "name", "", "the server's `NAME` in your configuration (default: the one it reports)")
}
