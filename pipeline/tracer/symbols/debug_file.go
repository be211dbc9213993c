package symbols

// This file locates separate debug files, as GDB's manual describes under "Debugging Information in Separate Files".

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"path/filepath"
)

const systemDebugDirectory = "/usr/lib/debug"

// readBuildID returns the GNU build ID in hexadecimal, or "".
func (f *elfFile) readBuildID() string {
	const headerSize = 16 // the name size, the ID size, the type and "GNU\0"
	note := f.readSection(f.Section(".note.gnu.build-id"))
	if len(note) < headerSize {
		return ""
	}
	return hex.EncodeToString(sliceAt(note, headerSize, binary.LittleEndian.Uint32(note[4:])))
}

// findDebugFile returns the debug file of file, which is at path, or nil. It rejects the debug file of another build.
func findDebugFile(file *elfFile, path, debugDirectory string) *elfFile {
	var candidates []string
	buildID := file.readBuildID()
	if buildID != "" {
		candidates = append(candidates, filepath.Join(debugDirectory, ".build-id", buildID[:2], buildID[2:]+".debug"))
	}
	// .gnu_debuglink has a file name, padding, and the CRC-32 of that file.
	link := file.readSection(file.Section(".gnu_debuglink"))
	hasLink := len(link) > crc32.Size
	if hasLink {
		name, directory := string(cutAtNUL(link)), filepath.Dir(path)
		candidates = append(candidates, filepath.Join(directory, name), filepath.Join(directory, ".debug", name), filepath.Join(debugDirectory, directory, name))
	}
	for _, candidate := range candidates {
		debugFile, err := openELF(candidate)
		if err != nil || isSameVersion(debugFile.info, file.info) || debugFile.readBuildID() != buildID {
			continue
		}
		if buildID != "" || hasLink && debugFile.computeChecksum() == binary.LittleEndian.Uint32(link[len(link)-crc32.Size:]) {
			return debugFile
		}
	}
	return nil
}
