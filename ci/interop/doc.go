// Package interop tests mcpbench against real servers, clients and hosts. Run
// it with make interop, which installs them and sets the interop build tag.
package interop
