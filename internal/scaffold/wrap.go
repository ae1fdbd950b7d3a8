package scaffold

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Wrapping says how to put the recorder in front of one server.
type Wrapping struct {
	Server string
	Pos    diag.Pos
	Lines  []string
}

// Wrappings returns one for each entry of a live server, in the syntax of the
// file that holds it. None repeats an argument or a URL, which could hold a secret.
func Wrappings(l *lock.Lock) (all []Wrapping) {
	const firstPort = 7801
	var servers []*config.Server
	for _, setup := range l.Setups {
		servers = append(servers, setup.Config().Servers...)
	}
	for i, s := range servers {
		launch, err := s.Launch()
		told := func(w Wrapping) bool { return w.Server == s.Name && w.Pos == s.Pos }
		recorded := slices.Contains(launch.Argv, "record") || s.Gateway() != nil
		if err != nil || !s.Enabled || !s.Live() || launch.Image != "" || recorded || slices.ContainsFunc(all, told) {
			continue
		}
		entry := map[string]string{".json": `"%s": %s`, ".toml": "%s = %s"}[filepath.Ext(s.Pos.File)]
		if entry == "" {
			entry = "%s: %s"
		}
		w := Wrapping{Server: s.Name, Pos: s.Pos}
		if address := fmt.Sprint("127.0.0.1:", firstPort+i); launch.URL != "" {
			w.Lines = []string{
				fmt.Sprintf(entry, "url", wire.Quote("http://"+address+"/mcp")),
				fmt.Sprintf("and keep this running: mcpbench record --name %s --listen %s --url ITS-PRESENT-URL", PlainName(s.Name), address),
			}
		} else {
			args := []string{`"record"`, `"--name"`, wire.Quote(s.Name), `"--"`, wire.Quote(launch.Argv[0]), "…its present args"}
			w.Lines = []string{fmt.Sprintf(entry, "command", `"mcpbench"`), fmt.Sprintf(entry, "args", "["+strings.Join(args, ", ")+"]")}
		}
		all = append(all, w)
	}
	return all
}
