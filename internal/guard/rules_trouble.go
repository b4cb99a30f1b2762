package guard

var troubleRules = []Rule{}
