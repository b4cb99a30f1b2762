package guard

var secretRules = []Rule{}
