package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/wrapper"
)

// wrappedFlags are those of record that an entry in a host's file needs.
type wrappedFlags struct {
	urlVariable, bearerVariable string
	headerVariables             []string
}

func (f *wrappedFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("project", "", "use the store and the redaction rules of the project in `DIR`, whatever the working folder")
	flags.StringVar(&f.urlVariable, "url-env", "", "take the --url from the variable `NAME`")
	flags.StringArrayVar(&f.headerVariables, "header-env", nil, "send a header whose value is in a variable, given as `HEADER=NAME`; may be repeated")
	flags.StringVar(&f.bearerVariable, "bearer-env", "", "send the variable `NAME` as a bearer token")
	cmd.MarkFlagsMutuallyExclusive("url", "url-env")
	for _, name := range []string{strings.TrimPrefix(wrapper.Marker, "--"), "state-home", "config-home"} {
		flags.String(name, "", "")
		flags.Lookup(name).Hidden = true // only wrap writes these
	}
}

// resolve fills in the URL and the headers from the environment, and gives this
// process the user's own folders. It returns the environment as the host gave it.
func (f *wrappedFlags) resolve(cmd *cobra.Command, url *string) (env []string, header http.Header, err error) {
	env, header = os.Environ(), http.Header{}
	var errs []error
	required := func(variable string) string {
		value := strings.TrimSpace(os.Getenv(variable))
		if value == "" {
			errs = append(errs, fmt.Errorf("the variable %s is not set, or is blank", variable))
		}
		return value
	}
	set := func(name, value string) {
		one, err := parseHeaders([]string{name + ":" + value})
		if err != nil {
			errs = append(errs, fmt.Errorf("the header %q has a character that HTTP does not allow", name))
		}
		maps.Copy(header, one)
	}
	if f.urlVariable != "" {
		*url = required(f.urlVariable)
	}
	for _, pair := range f.headerVariables {
		name, variable, ok := strings.Cut(pair, "=")
		if value := os.Getenv(variable); !ok {
			errs = append(errs, errors.New("--header-env is not of the form HEADER=NAME"))
		} else if strings.TrimSpace(value) != "" {
			set(name, value)
		}
	}
	if f.bearerVariable != "" {
		set("Authorization", "Bearer "+required(f.bearerVariable))
	}
	for flag, variable := range wrapper.HomeVariables {
		if dir := cmd.Flags().Lookup(flag); dir.Changed {
			errs = append(errs, os.Setenv(variable, dir.Value.String()))
		}
	}
	return env, header, errors.Join(errs...)
}
