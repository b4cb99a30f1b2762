// Package knockout switches off each protection in turn, and requires verify to
// report exactly that breach. The switches exist only in the binary that these
// tests build.
package knockout

import (
	"testing"

	"toerail/internal/testbed"
)

// switchFile names the protections that are off, below /etc. Unlike a variable,
// it reaches the boundary's first process.
const switchFile = "knocked-out"

const offFunction = `

func off(name string) bool {
	names, _ := os.ReadFile("/etc/` + switchFile + `")
	return strings.Contains(string(names), name+"\n")
}
`

// Without a network of its own, the proxy listens on a free port of the testbed's.
const sharedNetwork = `
var proxyPort int

func sharedNetwork() (netState, []*os.File, error) {
	free := netip.MustParseAddrPort("127.0.0.1:0")
	names, err := bound(unix.SOCK_DGRAM, free)
	if err != nil {
		return netState{}, nil, err
	}
	proxies, err := bound(unix.SOCK_STREAM, free)
	if err != nil {
		return netState{}, nil, err
	}
	at, err := unix.Getsockname(int(proxies.Fd()))
	proxyPort = at.(*unix.SockaddrInet4).Port
	return netState{}, []*os.File{names, proxies}, err
}

func pointAtProxy(env []string) {
	for i := range env {
		env[i] = strings.ReplaceAll(env[i], fmt.Sprint(":", proxy.Port), fmt.Sprint(":", proxyPort))
	}
}

func without(name string, bits uintptr) uintptr {
	if off(name) {
		return bits
	}
	return 0
}
`

func TestMain(m *testing.M) {
	const sandbox, boundary, proxy = "internal/sandbox/", "internal/boundary/", "internal/proxy/"
	in := func(file, after, insert string) testbed.Patch {
		return testbed.Patch{File: file, After: after, Insert: insert}
	}
	testbed.Main(m,
		in(boundary+"off.go", "", `package boundary; import ("os"; "strings")`+offFunction),
		in(proxy+"off.go", "", `package proxy; import ("os"; "strings")`+offFunction),
		in(sandbox+"off.go", "", `package sandbox
			import ("fmt"; "net/netip"; "os"; "strings"; "golang.org/x/sys/unix"; "toerail/internal/proxy")`+offFunction+sharedNetwork),

		in(sandbox+"root_linux.go", "mask(target int, path string) error {", `if off("masks") { return nil }`),
		in(sandbox+"root_linux.go", "cover(kind boundary.Kind, rel string) error {", `if kind == boundary.Freeze && off("freezes") { return nil }`),
		in(sandbox+"root_linux.go", `for !inOneMount(r.fd, unix.AT_FDCWD, "/..") {`, `if off("old-root") { return unix.Unmount(".", unix.MNT_DETACH) }`),
		in(sandbox+"system_linux.go", "if len(r.Plan.Pins) == 0", ` || off("pins")`),
		in(sandbox+"command_linux.go", "func brokerObstacle(s setup) string {", `if off("broker") { return "knocked out" }`),
		in(sandbox+"watch_linux.go", "if len(w.late.Areas)+len(r.parents) == 0", ` || off("watcher")`),
		in(boundary+"host.go", "if b.rules.HomeReadable", ` || off("hidden-home")`),
		in(boundary+"deny.go", "hideStores() {", `if off("stores") { return }`),
		in(sandbox+"root_linux.go", "else if s.Kind == boundary.Show", ` && !off("read-only")`),
		in(boundary+"env.go", "envRemoved(name, value string) bool {", `if off("environment") { return false }`),
		in(boundary+"env.go", "envDenied(name string) bool {", `if off("environment") { return false }`),

		in(sandbox+"landlock_linux.go", "if plan.AllSockets", ` || off("landlock-sockets")`),
		in(sandbox+"hostsockets_linux.go", "if !open && landlockABI() >= abiUnixSockets", ` || off("landlock-sockets")`),
		in(sandbox+"landlock_linux.go", "if attr.HandledAccessFS == 0 {\n\t\treturn ruleset{fd: -1}, nil\n\t}", `
			if off("landlock-writes") { attr.HandledAccessFS &= ll.AccessFSResolveUnix | ll.AccessFSMakeBlock | ll.AccessFSRefer }
			attr.Scoped &^= uint64(without("landlock-signals", ll.ScopeSignal) | without("landlock-abstract", ll.ScopeAbstractUnixSocket))`),

		in(sandbox+"start_linux.go", "unix.CLONE_NEWNET", `&^without("network-namespace", unix.CLONE_NEWNET)`),
		in(sandbox+"network_linux.go", "func openNetwork(spec netSpec, redirect func(spec netSpec, gated bool) error) (netState, []*os.File, error) {",
			`if off("network-namespace") { return sharedNetwork() }`),
		in(sandbox+"command_linux.go", "func startCommand(s setup, tty int) (int, error) {", `if off("network-namespace") { pointAtProxy(s.Plan.Env) }`),
		in(sandbox+"netserve_linux.go", "to.Port() == proxy.Port", ` || off("network-namespace")`),
		in(proxy+"policy.go", "denied(t target) *Refusal {", `if off("deny-list") { return nil }`),
		in(proxy+"policy.go", "check(t target) *Refusal {", `if off("allow-list") { return p.denied(t) }`),
		in(proxy+"policy.go", "classify(addr netip.Addr, own []netip.Addr) string {", `if off("allow-list") { return "" }`),

		in(sandbox+"start_linux.go", "unix.CLONE_NEWPID", `&^without("pid-namespace", unix.CLONE_NEWPID)`),
		in(sandbox+"init_linux.go", "os.Getpid() != 1", ` && !off("pid-namespace")`),
		in(sandbox+"system_linux.go", "case r.HostProc", ` || off("pid-namespace")`),
		// Outside a namespace, clear would kill every process of the user.
		in(sandbox+"init_linux.go", "clear() {", `if off("pid-namespace") { return }`),

		in(sandbox+"seccomp_linux.go", "unix.TIOCSTI", `+uint32(without("terminal-filter", 1<<30))`),
		in(sandbox+"terminal_linux.go", "func terminalStreams() []int {", `if off("own-terminal") { return nil }`),
		in(sandbox+"start_linux.go", "Setsid:    true", ` && !off("own-terminal")`),
	)
}
