package scaffold

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Wrapping says how to put the recorder in front of one server.
type Wrapping struct {
	Server string
	Pos    diag.Pos
	Lines  []string
}

// Wrappings returns one for each live server of cfg, which may be nil, in the
// syntax of the file that declares it. None repeats an argument or a URL,
// which could hold a secret.
func Wrappings(cfg *config.Config) (all []Wrapping) {
	if cfg == nil {
		return nil
	}
	const firstPort = 7801
	for i, s := range cfg.Servers {
		launch, err := s.Launch()
		if err != nil || !s.Enabled || !s.Live() || launch.Image != "" || slices.Contains(launch.Argv, "record") {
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
