package settings

import (
	"errors"
	"slices"

	"toerail/internal/pattern"
	"toerail/internal/verdict"
)

// ControlHosts reads one line of srt's --control-fd: a whole configuration, of
// which only the host lists count. Under the lock on hosts it allows none.
func (l Locks) ControlHosts(line []byte, origin verdict.Origin) (allow, deny []HostRule, err error) {
	root, p := parse(string(line))
	allowed, denied := root.Get("network", "allowedDomains"), root.Get("network", "deniedDomains")
	if p.tooDeep || p.broken.line != 0 || !allowed.is(Array) {
		return nil, nil, errors.New("it is not JSON with a list at network.allowedDomains")
	}
	allow, errAllow := hostRules(allowed, origin)
	deny, errDeny := hostRules(denied, origin)
	switch err := errors.Join(errAllow, errDeny); {
	case err != nil:
		return nil, nil, err
	case slices.ContainsFunc(allow, func(rule HostRule) bool { return everyHost(rule.Host) }):
		return nil, nil, errors.New(`srt's format does not allow "*" in allowedDomains`)
	case l.Hosts:
		return nil, deny, nil
	}
	return allow, deny, nil
}

func hostRules(list *Node, origin verdict.Origin) (rules []HostRule, err error) {
	for _, text := range list.texts() {
		host, err := pattern.ParseHost(text)
		if err != nil {
			return nil, err
		}
		rules = append(rules, HostRule{Host: host, Origin: origin})
	}
	return rules, nil
}
