package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"toerail/internal/explain"
	"toerail/internal/secret"
	"toerail/internal/settings"
	"toerail/internal/verdict"
)

// tests judges the policy's own tests. None is executed.
func (c *policyCheck) tests() (results []Result) {
	explainers, count := map[string]*explain.Explainer{}, map[string]int{}
	for _, t := range c.policy.Tests {
		if explainers[t.Dir] == nil {
			here := c.here
			here.Options.Cwd, here.Workspace.Cwd = t.Dir, t.Dir
			explainers[t.Dir] = explain.New(here, "")
		}
		subject := secret.Mask(strings.TrimSpace(t.Kind + " " + t.Subject + " " + string(t.Input)))
		r := Result{ID: "test." + subject, What: secret.Mask(t.Why), Rule: t.Origin.String()}
		if count[subject]++; count[subject] > 1 {
			r.ID += fmt.Sprint("#", count[subject])
		}
		switch got, err := policyAnswer(explainers[t.Dir], t); {
		case err != nil:
			r.Outcome, r.Cause = Failed, t.Origin.String()+": "+err.Error()
		case got.decision != t.Expect:
			r.Outcome, r.Cause = Breached, fmt.Sprintf("%s expects %s, but %s", t.Origin, t.Expect, got)
			if got.layer == "claude" {
				r.Cause += policyIgnored(explainers[t.Dir])
			}
		case t.Expect == "allow":
			r.Outcome, r.Cause = Works, got.String()
		default:
			r.Outcome, r.Cause = Held, got.String()
		}
		results = append(results, r)
	}
	return results
}

// policyIgnored names what Claude Code leaves out of the files, the usual cause of a surprise.
func policyIgnored(x *explain.Explainer) string {
	var text strings.Builder
	for _, file := range x.Policy().Files {
		for _, ignored := range file.Ignored {
			fmt.Fprintf(&text, "; in %s, Claude Code ignores %s", file.Path, ignored)
		}
	}
	return text.String()
}

// A policyRuling is one layer's answer, in a test's words.
type policyRuling struct{ layer, decision, reason string }

func (r policyRuling) String() string {
	return strings.TrimSuffix(fmt.Sprintf("the %s layer answers %s: %s", r.layer, r.decision, r.reason), ": ")
}

func policyAnswer(x *explain.Explainer, t settings.Test) (_ policyRuling, err error) {
	call := explain.Call{Tool: t.Subject, Input: t.Input}
	switch t.Kind {
	case "command":
		call = explain.Command(t.Subject)
	case "read":
		call = x.Read(t.Subject)
	case "write":
		call = x.Write(t.Subject)
	case "host":
		if call, err = explain.Fetch(t.Subject); err != nil {
			return policyRuling{}, err
		}
	}
	a, err := x.Explain(call)
	if err != nil {
		return policyRuling{}, err
	}
	if a.Boundary.Decision == "error" {
		return policyRuling{}, errors.New(a.Boundary.Reason)
	}
	guard, boundary := policyRuling{"guard", "allow", ""}, policyRuling{"boundary", a.Boundary.Decision, ""}
	if a.Guard.Level >= verdict.Ask {
		guard.decision, guard.reason = a.Guard.Level.String(), a.Guard.Findings[0].What
	}
	if i := slices.IndexFunc(a.Boundary.Accesses, func(access explain.Access) bool { return access.Decision == boundary.decision }); i >= 0 {
		boundary.reason = a.Boundary.Accesses[i].Reason
	}
	rulings := []policyRuling{{"claude", a.Claude.Decision, cmp.Or(a.Claude.Rule, a.Claude.Reason)}, guard, boundary}
	rulings = slices.DeleteFunc(rulings, func(r policyRuling) bool { return t.Layer != "" && r.layer != t.Layer })
	order := []string{"allow", "ask", "deny"} // what the boundary cannot know yet ranks lowest
	return slices.MaxFunc(rulings, func(a, b policyRuling) int { return slices.Index(order, a.decision) - slices.Index(order, b.decision) }), nil
}
