//go:build unix

package main

import (
	"testing"

	. "github.com/weft-gpu/weft/internal/kerneltest"
)

func TestProduct(t *testing.T) { OK(t, run(GPU(t), 100)) }
