package main

import (
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/weft-gpu/weft/internal/store/shipped"
	"github.com/weft-gpu/weft/internal/tool/generate"
)

// defaultArchs are the GPUs that get machine code unless -arch names others.
const defaultArchs = "sm_75,sm_80,sm_90,sm_100,sm_120"

// gen is "weft gen".
func gen(args []string) error {
	flags := flag.NewFlagSet("weft gen", flag.ExitOnError)
	archList := flags.String("arch", defaultArchs, "the GPUs to make machine code for, with commas; newer ones get PTX")
	check := flags.Bool("check", false, "write nothing, and fail if the generated code is stale")
	embedSource := flags.Bool("embed-source", true,
		"embed the source of the kernels' packages, so that the program itself notices stale code")
	tags := flags.String("tags", "", "build tags, with commas")
	operands, err := parseFlags(flags, args, 1)
	if err != nil {
		return err
	}

	pattern := "."
	if len(operands) > 0 {
		pattern = operands[0]
	}
	archs := strings.Split(*archList, ",")
	for _, arch := range archs {
		if _, err := settingsForArch(arch); err != nil {
			return err
		}
	}

	plan, err := planPackage(pattern, *tags)
	if err != nil {
		return err
	}
	for _, name := range plan.Outdated {
		log.Printf("weft gen: warning: the choices for %s in %s are for other source or options, and are left out; "+
			"record them again with WEFT_AUTOTUNE", name, shipped.ChoicesFile)
	}
	if *check {
		if err := plan.Check(); err != nil {
			return fmt.Errorf("the generated code is stale; run weft gen again:\n%w", err)
		}
		return nil
	}

	if plan.IsEmpty() {
		// Carry on, since writing removes the files that earlier kernels have left.
		log.Print("weft gen: the package has no kernels")
	}
	if err := plan.Compile(archs); err != nil {
		return err
	}
	return plan.Write(archs, *embedSource)
}

// planPackage finds what there is to compile. A kernel that source does not explain is only worth a warning,
// since the program can still compile it as it runs.
func planPackage(pattern, tags string) (*generate.Plan, error) {
	found, err := findKernels(pattern, tags)
	if err != nil {
		return nil, err
	}
	for _, doubt := range found.Unknown {
		if !doubt.IsMistake {
			log.Printf("%v: warning: no code is generated for this kernel: %s", doubt.Pos, doubt.Reason)
		}
	}
	for _, launch := range found.Launches {
		if problem := launch.Mismatch(); problem != "" {
			log.Printf("%v: warning: this launch will fail: %s", launch.Pos, problem)
		}
	}
	plan, err := generate.NewPlan(found)
	for _, in := range plan.NeedSource {
		log.Printf("%v: warning: no code is generated for %s: without source, a program cannot tell its type arguments; "+
			"use each type parameter in the generic function's signature", in.Pos, in.Name())
	}
	return plan, err
}
