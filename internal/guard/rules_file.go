package guard

var fileRules = []Rule{}
