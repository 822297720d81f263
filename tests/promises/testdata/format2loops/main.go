// This program stands for what users have stored: the files named weft_gen* are what "weft gen" wrote for it, in
// format 2. It has loops, closures that capture, and linked data. No file of the fixture may change, since the
// generated code holds hashes of its lines.
//
// It prints one line for each step, and want.txt has those lines.
package main

import (
	"fmt"
	"log"
)

func main() {
	loops()
	aliased()
	generic()
	methodValues()
	capturedFuncs()
	dynamicData()
	arguments()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func show(step string, results ...any) {
	fmt.Println(append([]any{step + ":"}, results...)...)
}
