package pipeline

import (
	"errors"
	"strconv"
	"strings"

	"mirstep/mir/source"
)

// An Option is a command-line flag of a pass, like a cl::opt.
type Option struct {
	Name, Help string
	// ValueName is the placeholder for the value in help. It is empty for a boolean option.
	ValueName string
	Default   string
	// Validate returns an error that completes "-NAME …" if value is invalid.
	Validate func(value string) error
}

// NewBoolOption returns a boolean option with a default value.
func NewBoolOption(name string, defaultValue bool, help string) Option {
	return Option{Name: name, Help: help, Default: strconv.FormatBool(defaultValue), Validate: func(value string) error {
		if _, err := strconv.ParseBool(value); err != nil {
			return errors.New("is true or false")
		}
		return nil
	}}
}

// NewIntOption returns an unsigned 32-bit option with a default value.
func NewIntOption(name string, defaultValue uint32, help string) Option {
	return Option{Name: name, Help: help, ValueName: "N", Default: strconv.FormatUint(uint64(defaultValue), 10), Validate: func(value string) error {
		if _, err := strconv.ParseUint(value, 10, 32); err != nil {
			return errors.New("takes a number")
		}
		return nil
	}}
}

// StringOption returns the value of o, or its default.
func (r *PassContext) StringOption(o Option) string {
	if setting, found := r.settings[o.Name]; found {
		return setting.Value
	}
	return o.Default
}

// BoolOption returns the value of an option from NewBoolOption.
func (r *PassContext) BoolOption(o Option) bool {
	isEnabled, _ := strconv.ParseBool(r.StringOption(o)) // Validate has accepted it
	return isEnabled
}

// IntOption returns the value of an option from NewIntOption.
func (r *PassContext) IntOption(o Option) int {
	number, _ := strconv.Atoi(r.StringOption(o)) // Validate has accepted it
	return number
}

// JoinValues returns the values of settings, separated by commas.
func JoinValues(settings []source.LocatedString) string {
	values := make([]string, len(settings))
	for n, s := range settings {
		values[n] = s.Value
	}
	return strings.Join(values, ",")
}

// CommandLineName is the file name in errors about command-line arguments.
const CommandLineName = "command line"
