//go:build ignore

package aes

import "math/bits"

// A cipher may come from the host, whose assembly stores each word of the round keys with its bytes reversed.
// Nothing in the cipher says so, and the host may have no such assembly. But the round keys follow from one another in
// only one of the two orders.

func encryptBlock(c *Block, dst, src []byte) {
	if c.isInGoOrder() {
		encryptBlockGeneric(&c.blockExpanded, dst, src)
		return
	}
	own := blockExpanded{rounds: c.rounds}
	for i := range c.roundKeysSize() {
		own.enc[i] = bits.ReverseBytes32(c.enc[i])
	}
	encryptBlockGeneric(&own, dst, src)
}

func decryptBlock(c *Block, dst, src []byte) {
	if c.isInGoOrder() {
		decryptBlockGeneric(&c.blockExpanded, dst, src)
		return
	}
	own := blockExpanded{rounds: c.rounds}
	for i := range c.roundKeysSize() {
		own.dec[i] = bits.ReverseBytes32(c.dec[i])
	}
	decryptBlockGeneric(&own, dst, src)
}

// isInGoOrder reports whether the words that have a round constant in them are as FIPS 197 has them. There are seven or
// more, so reversed words pass for one key in 2^224.
func (b *blockExpanded) isInGoOrder() bool {
	keyWords := b.rounds - 6
	for i, round := keyWords, 0; i < b.roundKeysSize(); i, round = i+keyWords, round+1 {
		if b.enc[i]^b.enc[i-keyWords] != subw(rotw(b.enc[i-1]))^uint32(powx[round])<<24 {
			return false
		}
	}
	return true
}
