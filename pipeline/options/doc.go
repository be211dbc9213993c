// Package options parses llc-style flags, from the command line and from the RUN lines of a test.
package options
