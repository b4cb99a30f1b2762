package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"text/tabwriter"
	"time"

	"toerail/internal/testbed"
)

// A contender gives one sample each time it is called.
type contender struct {
	name   string
	sample func() float64
}

// timed samples a command's wall time in milliseconds. The command must succeed.
func timed(name string, f *testbed.Fixture, command func() *exec.Cmd) contender {
	return contender{name, func() float64 {
		cmd := command()
		start := time.Now()
		f.Must(cmd)
		return time.Since(start).Seconds() * 1000
	}}
}

// compare prints each contender's median, and its ratio to the first one's.
// Every round runs them all in a new order, so that load and whatever one leaves
// the kernel to clean up fall on all alike.
func (s *session) compare(title, unit string, contenders ...contender) {
	const warmUps = 2
	samples := make([][]float64, len(contenders))
	random := rand.New(rand.NewPCG(1, 1))
	for round := range warmUps + s.runs {
		for _, i := range random.Perm(len(contenders)) {
			if sample := contenders[i].sample(); round >= warmUps {
				samples[i] = append(samples[i], sample)
			}
		}
	}
	fmt.Printf("\n%s: %s (%d runs)\n", s.name, title, s.runs)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\tmedian %s\tquartiles\tratio\n", unit)
	for i, c := range contenders {
		median := quantile(samples[i], 0.5)
		fmt.Fprintf(table, "%s\t%.1f\t%.1f to %.1f\t%.2f\n", c.name, median,
			quantile(samples[i], 0.25), quantile(samples[i], 0.75), median/quantile(samples[0], 0.5))
	}
	s.check(table.Flush())
}

// quantile interpolates between the two nearest samples.
func quantile(samples []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	at := q * float64(len(sorted)-1)
	below := int(at)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (at-float64(below))*(sorted[above]-sorted[below])
}

func (s *session) check(err error) {
	if err != nil {
		s.Fatalf("%v", err)
	}
}
