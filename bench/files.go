package main

import (
	"fmt"

	"toerail/internal/testbed"
)

// fileCalls prints the microseconds that one open and close takes, on average.
const fileCalls = `
const fs = require("fs"), creating = process.argv[2] === "create", calls = 2000;
const dir = fs.mkdtempSync("src/part0/calls"), start = process.hrtime.bigint();
for (let i = 0; i < calls; i++) {
  fs.closeSync(creating ? fs.openSync(dir + "/file" + i, "w") : fs.openSync("src/part1/file10.js", "r"));
}
console.log(Number(process.hrtime.bigint() - start) / 1000 / calls);
fs.rmSync(dir, {recursive: true});
`

func measureFiles(s *session) {
	f := smallProject(s)
	node, script := testbed.Need(s, "node"), f.Write("calls.js", fileCalls)
	perCall := func(b sandbox, call string) contender {
		return contender{b.name, func() (microseconds float64) {
			_, err := fmt.Sscan(f.Must(b.command(node, script, call)), &microseconds)
			s.check(err)
			return microseconds
		}}
	}
	for _, call := range []string{"create", "read"} {
		s.compare("open and close, to "+call+" a file", "µs", perCall(outside(f), call), perCall(toerail("inside", f), call))
	}
}
