package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"
	"github.com/muesli/termenv"

	"mirstep/ui/sanitize"
)

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(file.Fd())
}

// detectColorProfile returns the colours that TERM, COLORTERM and NO_COLOR allow.
func detectColorProfile() termenv.Profile {
	profiles := map[colorprofile.Profile]termenv.Profile{colorprofile.TrueColor: termenv.TrueColor, colorprofile.ANSI256: termenv.ANSI256, colorprofile.ANSI: termenv.ANSI}
	if profile, hasColor := profiles[colorprofile.Env(os.Environ())]; hasColor && !termenv.EnvNoColor() {
		return profile
	}
	return termenv.Ascii
}

// A diffColorizer colours whole lines of a diff with the terminal's own palette, which suits its background.
type diffColorizer struct {
	to      io.Writer
	profile termenv.Profile
}

var diffColors = map[byte]termenv.ANSIColor{'+': termenv.ANSIGreen, '-': termenv.ANSIRed, '@': termenv.ANSICyan, '<': termenv.ANSIMagenta, '>': termenv.ANSIBlue}

func (p diffColorizer) Write(text []byte) (int, error) {
	var out strings.Builder
	for line := range strings.Lines(sanitize.String(string(text))) {
		styled := p.profile.String(strings.TrimSuffix(line, "\n"))
		if color, found := diffColors[line[0]]; found {
			styled = styled.Foreground(color)
		} else if line[0] == '*' {
			styled = styled.Bold()
		}
		out.WriteString(styled.String() + "\n")
	}
	_, err := io.WriteString(p.to, out.String())
	return len(text), err
}

// showProgress shows the status of a slow compilation on standard error, if that is a terminal, until hide is called.
func (v *invocation) showProgress(getStatus func() string) (hide func()) {
	terminal := v.rawErr
	if !isTerminal(terminal) {
		return func() {}
	}
	const clearLine = "\r\x1b[K"
	done, cleared := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(cleared)
		for shown := ""; ; shown = clearLine {
			select {
			case <-done:
				fmt.Fprint(terminal, shown)
				return
			case <-time.After(500 * time.Millisecond):
				fmt.Fprintf(terminal, "%smirstep: %.52s (Ctrl-C stops)", clearLine, sanitize.String(getStatus()))
			}
		}
	}()
	return func() {
		close(done)
		<-cleared
	}
}
