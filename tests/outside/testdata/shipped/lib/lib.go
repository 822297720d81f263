package lib

const Step = 1

var table = [...]int{10, 11}

func Lookup(i int) int { return table[i] + Step }
