// Package loader turns a MIR or IR file and its options into units: it selects the target and the passes, and parses each function.
// It also exports a state as a test that llc can read.
package loader
