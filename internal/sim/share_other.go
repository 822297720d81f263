//go:build !unix

package sim

import (
	"errors"
	"fmt"

	"github.com/weft-gpu/weft/internal/backend"
)

func share(int64) (*backend.Memory, error) {
	return nil, fmt.Errorf("%w: on this system the simulator cannot share memory between processes", errors.ErrUnsupported)
}

// Open implements [backend.Device].
func (d *Device) Open(_ []byte, size int64) (*backend.Memory, error) { return share(size) }
