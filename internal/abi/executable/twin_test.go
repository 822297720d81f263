package executable

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestTwins(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only ELF files are read")
	}
	link := func(declaration, flags string) *elf.File {
		dir := t.TempDir()
		text := "package main\n" + declaration + "\nfunc main() { a++; b += a; println(a, b) }\n"
		if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		build := exec.Command("go", "build", "-o", "app", "-ldflags="+flags, "main.go")
		build.Dir = dir
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		file, err := elf.Open(filepath.Join(dir, "app"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		return file
	}

	own := link("var a, b int", "-s")
	movesVariables := "-w" + strings.Repeat(" -s=false", 20) // as the program records its flags in front of them
	for declaration, want := range map[string]bool{"var a, b int": true, "var b, a int": false} {
		other := link(declaration, movesVariables)
		table, _ := other.Symbols()
		code := span{addressOf(table, "runtime.text"), addressOf(table, "runtime.etext")}
		if own.Section(".bss").Addr == other.Section(".bss").Addr {
			t.Error("the variables have not moved")
		}
		if got := areTwins(own, other, code); got != want {
			t.Errorf("with %q, got %v", declaration, got)
		}
	}
}

func TestSymbolOf(t *testing.T) {
	if got := SymbolOf("gopkg.in/yaml.v3", "x"); got != "gopkg.in/yaml%2ev3.x" {
		t.Errorf("got %s", got)
	}
}
