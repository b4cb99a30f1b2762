package launch

import (
	"runtime"

	"toerail/internal/boundary"
	"toerail/internal/verdict"
)

// Supported refuses a run that this system cannot give.
func (o Options) Supported() error { return o.supportedOn(runtime.GOOS, boundary.OnMac()) }

func (o Options) supportedOn(system string, mac bool) error {
	linuxOnly := func(flag, cause string) error {
		return &verdict.Problem{What: flag + " works only on Linux: " + cause, Remedy: "leave it out, or run toerail in a Linux machine"}
	}
	switch {
	case system == "windows":
		return &verdict.Problem{
			What:   "there is no boundary for Windows itself",
			Remedy: "install WSL2 (wsl --install), and use toerail's Linux build there; toerail init gives agents the guard here",
		}
	case !mac:
		return nil
	case o.Docker:
		return linuxOnly("--docker", "the guest boots this machine's Linux kernel")
	case o.VM:
		return linuxOnly("--vm", "the guest boots this machine's Linux kernel")
	case o.Continue != "":
		return linuxOnly("--continue", "a draft is mounted over the workspace")
	case o.Draft:
		return linuxOnly("--draft", "a draft is mounted over the workspace")
	case o.Limits.Memory != 0:
		return linuxOnly("--memory", "macOS cannot bound the memory of a group of processes")
	case o.Trace:
		return linuxOnly("--trace", "it needs seccomp")
	}
	return nil
}
