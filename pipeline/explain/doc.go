// Package explain answers queries about a timeline: the causes behind a register, instruction, block or step, the history of a register,
// the cost of each root copy, the steps that a breakpoint selects, and the differences between two runs.
package explain
