package check

var repoChecks = []Check{}
