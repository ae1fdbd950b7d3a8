// Package sandbox turns the launch of a server into a confined one.
package sandbox

import (
	"errors"
	"path"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// Confine limits a local server to the folders that it declares, beside the
// system's own programs and libraries. It is a server's confine key.
type Confine struct {
	Pos   diag.Pos
	Read  []string `key:"read" help:"Files and folders that the server may read."`
	Write []string `key:"write" help:"Files and folders that the server may read and change."`
}

// Container loosens the limits of a server that has an image. It is the
// server's container key, and its zero value is the strictest.
type Container struct {
	Pos          diag.Pos
	Engine       string   `key:"engine" enum:"docker,podman" help:"The program that runs the container. The default is podman if it is installed, and otherwise docker."`
	Mounts       []Mount  `key:"mounts" help:"The files and folders that the container sees."`
	Scratch      []string `key:"scratch" help:"Folders in the container, such as /tmp, that are writable and kept in memory."`
	Network      bool     `key:"network" help:"Whether the container may use the network. The default is false."`
	Hosts        []string `key:"hosts" help:"Entries to add to the container's /etc/hosts, each as name:address."`
	Writable     bool     `key:"writable" help:"Whether the container may write to its root file system. The default is false."`
	Capabilities []string `key:"capabilities" help:"Linux capabilities to grant, such as NET_BIND_SERVICE. The default is none."`
	CPUs         float64  `key:"cpus" help:"How many processors the container may keep busy. The default is 1."`
	Memory       string   `key:"memory" help:"How much memory the container may use, such as 512m. The default is 2g."`
	User         string   `key:"user" help:"The user to run as, in place of the image's."`
}

// A Mount shows a file or folder of this machine inside a container.
type Mount struct {
	Pos   diag.Pos
	From  string `key:"from,required" help:"The file or folder on this machine."`
	To    string `key:"to,required" help:"Its absolute path in the container."`
	Write bool   `key:"write" help:"Whether the container may change it. The default is false."`
}

// UnmarshalNode implements doc.Unmarshaler, and refuses what an engine would
// reject or take for no limit.
func (c *Container) UnmarshalNode(n *doc.Node) error {
	type plain Container
	if err := doc.Decode(n, (*plain)(c)); err != nil {
		return err
	}
	var errs []error
	if cpus := n.Get("cpus"); cpus != nil && c.CPUs < 0.01 {
		errs = append(errs, cpus.Pos.Errorf("cpus must be at least 0.01").Hintf("give a number such as 0.5 or 2"))
	}
	if memory := n.Get("memory"); memory != nil && !isSize(c.Memory) {
		errs = append(errs, memory.Pos.Errorf("memory cannot be %q", c.Memory).Hintf("give a size such as 512m or 4g"))
	}
	inside := func(pos diag.Pos, folder string) {
		if !path.IsAbs(folder) {
			errs = append(errs, pos.Errorf("the path %q in the container is not absolute", folder).Hintf("start it with /"))
		}
	}
	for _, m := range c.Mounts {
		inside(m.Pos, m.To)
	}
	for _, folder := range c.Scratch {
		inside(n.Get("scratch").Pos, folder)
	}
	return errors.Join(errs...)
}

func isSize(s string) bool {
	s = strings.TrimSuffix(strings.ToLower(s), "b")
	if !strings.HasSuffix(s, "m") && !strings.HasSuffix(s, "g") {
		return false
	}
	size, err := strconv.ParseFloat(s[:len(s)-1], 64)
	return err == nil && size > 0
}
