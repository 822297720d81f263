package fuzz

import (
	"log"
	"os"
	"strconv"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// session is one run of a generated program.
type session struct {
	device      *weft.Device
	rounds      int    // the launches of each function
	scratch     string // a folder for the device's files
	differences int
}

// newSession reads the program's arguments: "lli", "sim" or "gpu", and the number of rounds. With another word the
// session has no device, and the kind of program finds its own.
func newSession() *session {
	s := &session{
		rounds:  must(strconv.Atoi(os.Args[2])),
		scratch: must(os.MkdirTemp("", "weft-fuzz-")),
	}
	switch os.Args[1] {
	case "lli":
		s.device = kerneltest.HostIn(s.scratch)
	case "sim":
		s.device = weft.Simulator()
	case "gpu":
		s.device = must(weft.Default())
	}
	return s
}

// exit ends the program, with a failure if there was any difference.
func (s *session) exit() {
	exitOn(os.RemoveAll(s.scratch))
	os.Exit(min(s.differences, 1))
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	exitOn(err)
	return v
}
