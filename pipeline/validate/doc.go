// Package validate checks the states of a timeline: with the machine verifier after each step, and for equivalent behaviour across each pass.
package validate
