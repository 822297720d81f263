//go:build ignore

package bytealg

func MakeNoZero(n int) []byte { return make([]byte, n) }

func CompareString(a, b string) int {
	switch {
	case a < b:
		return -1
	case a > b:
		return 1
	}
	return 0
}
