//go:build ignore

package sig

// The original does nothing either. It is in assembly so that tools find its bytes in an executable.
func StandardCrypto() {}
