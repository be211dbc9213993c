// Package pipeline runs built-in passes over functions, and records what they do as timelines of steps with causes.
// It defines what a pass (Pass, PassContext), a target (Target, Subtarget) and a source of states (StateSource) implement.
package pipeline
