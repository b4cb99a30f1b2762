package main

import (
	"fmt"
	"os"
	"text/tabwriter"

	"toerail/bench/soak"
)

func measureSoak(s *session) {
	stages := []int{0, 5_000, 45_000, 50_000}
	samples := soak.Run(s, stages...)
	fmt.Printf("\n%s: what one run holds, after so many connections and new files\n", s.name)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "rounds\tsupervisor KiB\tdescriptors\tthreads\tprocess 1 KiB\tdescriptors\tthreads")
	rounds := 0
	for i, sample := range samples {
		rounds += stages[i]
		fmt.Fprint(table, rounds)
		for _, u := range []soak.Usage{sample.Supervisor, sample.Init} {
			fmt.Fprintf(table, "\t%d\t%d\t%d", u.KiB, u.Descriptors, u.Threads)
		}
		fmt.Fprintln(table)
	}
	s.check(table.Flush())
}
