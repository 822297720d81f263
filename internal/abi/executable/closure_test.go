package executable

import "testing"

func TestProbes(t *testing.T) {
	if err := checkProbes(); err != nil {
		t.Error(err)
	}
}
