package check

import (
	"fmt"
	"strings"

	"toerail/internal/report"
	"toerail/internal/sandbox"
)

func machineKernel(c *Context) {
	machineReport(c, kernelFindings(sandbox.Probe(), c.Policy.Sandbox.WeakerNested))
}

func kernelFindings(f sandbox.Features, weakerNested bool) []Finding {
	var found []Finding
	switch f.System.WSL() {
	case 1:
		found = append(found, Finding{
			ID: "machine.wsl", Severity: report.Low, Message: "this is WSL1, where neither the boundary nor Claude Code's own sandbox starts",
			Fix: "convert the distribution with `wsl --set-version NAME 2`",
		})
	case 2:
		found = append(found, Finding{
			ID: "machine.wsl", Message: "this is WSL2: outside a boundary, an agent can reach Windows' drives under /mnt and start Windows programs",
			Fix: "start agents with `toerail run`, in a project outside /mnt",
		})
	}
	if f.Missing != nil {
		return append(found, Finding{ID: "machine.no-boundary", Message: "`toerail run` will refuse: " + f.Missing.What, Fix: f.Missing.Remedy})
	}
	if sandbox.UsesSeatbelt() {
		return found
	}
	if f.Proc != nil && !weakerNested {
		found = append(found, Finding{ID: "machine.no-boundary", Message: "`toerail run` will refuse: " + f.Proc.What, Fix: f.Proc.Remedy})
	}
	has := []string{"user namespaces"}
	feature := func(present bool, name, without, fix string) {
		if present {
			has = append(has, name)
		} else {
			found = append(found, Finding{ID: "machine.kernel-feature", Message: without, Fix: fix})
		}
	}
	feature(f.LandlockUsable(), fmt.Sprintf("Landlock ABI %d", f.Landlock),
		fmt.Sprintf("Landlock is off or too old (ABI %d), so only mounts confine files, and a visible FIFO can be written", f.Landlock),
		"use Linux 5.19 or later, with landlock in its lsm= list")
	if f.LandlockUsable() && !f.LandlockClosesSockets() {
		found = append(found, Finding{
			ID: "machine.kernel-feature", Severity: report.Info, Fix: "use a kernel with Landlock ABI 9 or later",
			Message: fmt.Sprintf("Landlock ABI %d cannot close Unix sockets, so the boundary hides only those that exist when it starts", f.Landlock),
		})
	}
	feature(f.Nftables, "nftables",
		"nftables cannot be used, so programs that ignore the proxy variables reach allowed hosts only on common ports and those that the policy names",
		"run `sudo modprobe -a nf_tables nft_chain_nat nft_redir`")
	feature(f.Overlay, "overlayfs", "overlayfs cannot be mounted, so runs do not start from your warm caches", "run `sudo modprobe overlay`")
	return append(found, Finding{
		ID: "machine.kernel", Fix: "nothing to do",
		Message: fmt.Sprintf("Linux %s gives %s, and %s", f.System.Release, strings.Join(has, ", "), kernelNotification(f.Notification)),
	})
}

func kernelNotification(n sandbox.Notification) string {
	switch n {
	case sandbox.Killable:
		return "seccomp notification with WAIT_KILLABLE_RECV"
	case sandbox.Interruptible:
		return "seccomp notification without WAIT_KILLABLE_RECV, which came in 5.19"
	case sandbox.ListenerTaken:
		return "seccomp notification whose one listener is already taken, as by a container's runtime or WSL2's mirrored networking"
	default:
		return "no seccomp notification"
	}
}
