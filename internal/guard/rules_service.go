package guard

var serviceRules = []Rule{}
