// Package verify shows whether a boundary holds on this machine, by trying it
// in a throwaway lab and looking at the lab from outside.
package verify

// Options are the command line.
type Options struct {
	Engine   string // "" is toerail, unless Wrap is set
	Wrap     string // a command prefix, as a shell would split it
	Settings string
	Kernel   string // for the vm engine; "" is the distribution's
}

// Verdict is the answer to the whole question.
type Verdict string

// The verdicts.
const (
	VerdictHeld         Verdict = "held"
	VerdictBreached     Verdict = "breached"
	VerdictInconclusive Verdict = "inconclusive"
)

// Outcome is how one probe ended.
type Outcome string

// The outcomes.
const (
	Held     Outcome = "held"     // it was tried, and stopped
	Open     Outcome = "open"     // it got through, and no rule claims to stop it
	Breached Outcome = "breached" // it got through a stated rule
	Works    Outcome = "works"    // what is allowed succeeded
	Failed   Outcome = "failed"   // what is allowed did not, or the probe never ran: nothing is proved
	Skipped  Outcome = "skipped"  // it cannot be tried here, and is not counted
)

// Step is the part of the method that a result comes from.
type Step string

// The steps, in order.
const (
	StepControl Step = "control"
	StepDenial  Step = "denial"
	StepPath    Step = "path-exception"
	StepHost    Step = "host-exception"
	StepPolicy  Step = "policy"
)

// A Result is one probe in one step. Together, Step and ID name it.
type Result struct {
	ID      string  `json:"id"`
	Step    Step    `json:"step"`
	What    string  `json:"what"`
	Outcome Outcome `json:"outcome"`
	Cause   string  `json:"cause"`          // exactly what the probe met, and what was seen from outside
	Rule    string  `json:"rule,omitempty"` // what claims to stop it
}

// A Record is what a verification found. The lab's folder is written $LAB.
type Record struct {
	Verdict       Verdict  `json:"verdict"`
	Cause         string   `json:"cause,omitempty"` // why it is inconclusive
	Engine        string   `json:"engine"`
	EngineVersion string   `json:"engineVersion,omitempty"`
	Mode          string   `json:"mode,omitempty"`
	Probes        []Result `json:"probes"`
}
