// Package sandbox applies a boundary plan with the means of the operating
// system, and runs a command inside.
//
// On Linux there are three processes. The supervisor stays outside, serves the
// network and relays the terminal. It starts this same binary again as process
// 1 of new namespaces, which mounts, confines one thread, and starts the
// command from that thread. When process 1 ends, the kernel ends all the rest.
//
// On macOS the supervisor starts the command through sandbox-exec: see Seatbelt.
package sandbox

import (
	"net"

	"toerail/internal/boundary"
	"toerail/internal/proxy"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

// UsesSeatbelt reports whether this system's boundary is macOS's.
func UsesSeatbelt() bool { return boundary.OnMac() }

// InitCommand is the first argument with which the binary starts itself inside.
const InitCommand = "__init"

// The exit codes that are toerail's own.
const (
	ExitSetup    = 125 // the boundary could not be set up
	ExitNotRun   = 126 // the command cannot be executed
	ExitNotFound = 127
	exitSignal   = 128 // plus the signal's number
)

// Job is a command and its boundary.
type Job struct {
	Plan *boundary.Plan
	Argv []string
	Cwd  string

	Rules     settings.Sandbox // for what only macOS has
	Network   settings.Network
	Proxy     *proxy.Proxy
	Published []net.Listener // on the host, each for the same port inside

	Inbox func(net.Conn) // serves a connection to the plan's inbox, if it has one

	Layers   string // a folder for what is written to warm caches
	HostProc bool   // show the host's /proc where a new one cannot be mounted
	KVM      bool   // the command runs a guest: show it /dev/kvm, and give it GuestUpdates

	Limits Limits
	Trace  bool   // report refused reads too, at a cost to every open
	Lock   string // a file of the user's by which concurrent runs take turns

	Notify func(verdict.Problem)
	Report func(boundary.Incident) // called from one goroutine, and never after Run
}
