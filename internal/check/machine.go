package check

var machineChecks = []Check{}
