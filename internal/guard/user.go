package guard

import "toerail/internal/verdict"

func (j *judgement) levelOf(rule *Rule) (verdict.Level, verdict.Origin) {
	return rule.Level, verdict.Origin{}
}

func (j *judgement) excepted(*Rule, string) bool { return false }

func (j *judgement) userRules() []verdict.Finding { return nil }
