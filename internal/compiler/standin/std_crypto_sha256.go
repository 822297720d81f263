//go:build ignore

package sha256

import "crypto/internal/fips140/sha256"

func Sum256(data []byte) [Size]byte { return sha256.SumInRegisters(data) }
