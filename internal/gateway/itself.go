package gateway

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
)

// servingVariable tells a server's processes which configurations are being served above them.
const servingVariable = "MCPBENCH_SERVING"

// LeaveItselfOut turns off each server that is a gateway on the same files, as a
// host's file that the configuration imports may list. Where a script hides
// that, it is the second gateway that gets an error here.
func LeaveItselfOut(cfg *config.Config, load func(config.Options) (*config.Config, error)) error {
	own, above := digestOfFiles(cfg), strings.Fields(os.Getenv(servingVariable))
	if slices.Contains(above, own) {
		return diag.Errorf("serve was started by a server of the configuration that it is to serve, which would never end").
			Hintf("turn that server off with serve --disable NAME")
	}
	for _, s := range cfg.Servers {
		s.HostEnv = append(slices.Clip(s.HostEnv), servingVariable+"="+strings.Join(append(slices.Clip(above), own), " "))
		if inner := s.Gateway(); inner != nil && s.Enabled {
			served, err := load(inner.Options)
			s.Enabled = err != nil || digestOfFiles(served) != own
		}
	}
	return nil
}

func digestOfFiles(cfg *config.Config) string {
	var paths []string
	for _, f := range cfg.Files {
		paths = append(paths, f.Path)
	}
	slices.Sort(paths)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(paths, "\x00"))))
}
