package check

import (
	"toerail/internal/agent"
	"toerail/internal/report"
	"toerail/internal/setup"
)

var machineChecks = []Check{
	{ID: "machine.kernel", Severity: report.Info, Summary: "What this kernel gives the boundary, found by trying it.", Run: machineKernel},
	{ID: "machine.no-boundary", Severity: report.Low, Summary: "`toerail run` cannot start a boundary here, and refuses."},
	{ID: "machine.kernel-feature", Severity: report.Low, Summary: "The kernel lacks a feature without which the boundary does less."},
	{ID: "machine.wsl", Severity: report.Info, Summary: "This is WSL1 or WSL2."},
	{ID: "machine.temp", Severity: report.Medium, Summary: "The temp folder is full or cannot be written.", Run: machineTemp},
	{ID: "machine.agent-sandbox", Severity: report.Info, Summary: "An agent's own sandbox is off, cannot start or leaves something out.", Run: machineAgentSandboxes},
	{ID: "machine.hook-missing", Severity: report.Low, Summary: "An installed agent does not run the guard.", Run: machineHooks},
	{ID: "machine.hook-skipped", Severity: report.Medium, Summary: "A hook is installed, but a setting or a fault in its file keeps it from running."},
	{ID: "machine.hook-unapproved", Severity: report.Medium, Summary: "Codex skips a hook that is not approved as it now stands."},
	{ID: "machine.hook-program", Severity: report.Medium, Summary: "A hook's program or script is missing or cannot be executed."},
	{ID: "machine.hook-fails-open", Severity: report.Medium, Summary: "A call goes ahead when its hook crashes, or before the hook answers."},
	{ID: "machine.hook-matcher", Severity: report.Low, Summary: "The guard's hook sees only some tools."},
	{ID: "machine.hook-timeout", Severity: report.Medium, Summary: "A hook's timeout is too short to start in, or near the times that the journal recorded."},
	{ID: "machine.history", Severity: report.Info, Summary: "How long an agent keeps transcripts, which hold all that it has read.", Run: machineHistory},
	{ID: "machine.credential", Severity: report.Info, Summary: "A credential is within an agent's reach outside the boundary.", Run: machineCredentials},
}

// machineAgents lists the agents that are on this machine.
func machineAgents(c *Context) []agent.Installer {
	found, _ := setup.Found(setup.Options{Options: c.Options}) // to have none is no fault
	return found
}

func machineAgentDir(c *Context, in agent.Installer) string {
	return in.Dir(agent.Run{Env: c.Options.Env, Dirs: c.Options.Dirs, Cwd: c.Options.Cwd})
}

func machineReport(c *Context, findings []Finding) {
	for _, f := range findings {
		c.Report(f)
	}
}
