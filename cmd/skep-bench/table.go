//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
)

// A table has a column for each agent, and one for the ratio if Skep ran beside a peer.
type table struct {
	*tabwriter.Writer
	compares bool
}

func newTable(agents []*agent, rounds int) table {
	t := table{tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0), agents[0] == skep && len(agents) > 1}
	fmt.Fprintf(t, "median of %d (range)", rounds)
	for _, a := range agents {
		fmt.Fprintf(t, "\t%s", a.name)
	}
	if t.compares {
		fmt.Fprint(t, "\tskep / best peer")
	}
	fmt.Fprintln(t)
	return t
}

func (t table) add(r row, samples [][]float64) {
	fmt.Fprintf(t, "%s, %s", r.name, r.unit)
	medians := make([]float64, len(samples))
	for i, values := range samples {
		medians[i] = median(values)
		fmt.Fprintf(t, "\t%7.2f (%.1f-%.1f)", medians[i], slices.Min(values), slices.Max(values))
	}
	if t.compares {
		fmt.Fprintf(t, "\t%.2f", medians[0]/slices.Min(medians[1:]))
	}
	fmt.Fprintln(t)
}
