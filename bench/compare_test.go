package main

import "testing"

func TestQuantile(t *testing.T) {
	for _, c := range []struct {
		samples []float64
		q, want float64
	}{
		{[]float64{7}, 0.75, 7},
		{[]float64{9, 1, 2}, 0.5, 2},
		{[]float64{4, 1, 2, 100}, 0.5, 3},
		{[]float64{5, 4, 3, 2, 1}, 0.25, 2},
	} {
		if got := quantile(c.samples, c.q); got != c.want {
			t.Errorf("quantile(%v, %v) = %v, want %v", c.samples, c.q, got, c.want)
		}
	}
}
