// Package compilation presents a real compiler's run, live or from a log, as one timeline per function with one step per pass.
// It follows instructions across passes, compares two runs, and replays a pass with its built-in implementation.
package compilation
