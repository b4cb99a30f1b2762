package guard

var gitRules = []Rule{}
