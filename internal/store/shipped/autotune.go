package shipped

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/weft-gpu/weft/internal/abi"
)

// ChoicesFile is the name of the file in a package's folder from which "weft gen" takes the autotuner's choices.
// It holds a list of [Choice] as JSON.
const ChoicesFile = "weft_choices.json"

// Choice is what the autotuner has found for one kernel, on one model of GPU, for one size class.
type Choice struct {
	Kernel string // the default's name, for people
	Funcs  string `json:",omitzero"` // what its func and interface arguments hold
	Device string // the GPU's product name
	Size   string // the size class of the grid and the arguments

	// Fingerprints has that of the default, and then that of each candidate in the user's list.
	// It is "" for one that cannot be compiled. The disk cache has keys of its own, and leaves these out.
	Fingerprints []abi.Fingerprint

	// The winner is one of those candidates, perhaps with a block or a limit that the autotuner has added.
	Winner       int    // an index of Fingerprints
	Threads      [3]int `json:",omitzero"`
	MaxRegisters int    `json:",omitzero"`

	// A candidate's grid comes from host code, which no fingerprint covers. So the choice holds only while each of
	// them makes the same of the extent that was timed.
	Extent [3]int
	Grids  []string

	// The winner's block and the number of its grid's axes, which "weft gen" compiles a variant for.
	Block [3]int
	Axes  int

	Trials []Trial
}

// Trial is how one candidate has fared.
type Trial struct {
	Name     string
	Time     time.Duration `json:",omitzero"` // the median
	Chosen   bool          `json:",omitzero"`
	Rejected string        `json:",omitzero"` // why it could not be chosen
}

// compare orders choices, and gives 0 for two that answer the same question.
func (c *Choice) compare(other *Choice) int {
	return cmp.Or(
		cmp.Compare(c.Kernel, other.Kernel),
		cmp.Compare(c.Funcs, other.Funcs),
		cmp.Compare(c.Device, other.Device),
		cmp.Compare(c.Size, other.Size),
		slices.Compare(c.Fingerprints, other.Fingerprints),
	)
}

// hasBlocks reports whether the shapes in a choice are ones that a launch can have.
func (c *Choice) hasBlocks() bool {
	isBlock := min(c.Block[0], c.Block[1], c.Block[2]) > 0
	return c.Axes >= 1 && c.Axes <= len(c.Block) && isBlock && (c.Threads == [3]int{} || c.Threads == c.Block)
}

// ReadChoices reads a file of choices. One that does not exist has none.
func ReadChoices(path string) ([]Choice, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var choices []Choice
	if err := json.Unmarshal(text, &choices); err != nil {
		return nil, fmt.Errorf("%s is not a file of choices: %w", path, err)
	}
	for i, c := range choices {
		if c.Winner < 0 || c.Winner >= len(c.Fingerprints) || len(c.Grids) != len(c.Fingerprints) || !c.hasBlocks() {
			return nil, fmt.Errorf("%s: choice %d was not written by Weft", path, i+1)
		}
	}
	return choices, nil
}

// AddChoice adds a choice to a file, in the place of an earlier one for the same kernels, device and size.
func AddChoice(path string, c *Choice) error {
	choices, err := ReadChoices(path)
	if err != nil {
		return err
	}
	choices = slices.DeleteFunc(choices, func(old Choice) bool { return old.compare(c) == 0 })
	choices = append(choices, *c)
	slices.SortFunc(choices, func(a, b Choice) int { return a.compare(&b) })

	text, err := json.MarshalIndent(choices, "", "\t")
	if err != nil {
		return err
	}
	temporary := fmt.Sprintf("%s.%d.tmp", path, os.Getpid()) // so that no reader sees a part of the file
	if err := os.WriteFile(temporary, append(text, '\n'), 0o644); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
