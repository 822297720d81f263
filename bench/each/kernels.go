package each

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
)

const (
	kernelTarget = 1.05 // the most that a loop should take of its kernel's time
	samples      = 21   // the timed launches of each side

	// batchSize is how many jobs are prepared and compiled side by side. Each may take 4 GiB of the GPU's memory.
	batchSize = 12
)

// Main is that of the program with the loops. Its arguments are the names of the pairs to take.
func Main(sets ...Set) {
	tiny := flag.Bool("tiny", false, "only compare the results, for small inputs")
	flag.Parse()
	log.SetFlags(0)
	scale := pair.Full
	if *tiny {
		scale = pair.Tiny
	}
	if err := compareKernels(sets, flag.Args(), scale); err != nil {
		log.Fatal(err)
	}
}

// duel is a kernel and its loop.
type duel struct {
	pair.Pair
	form Form

	// These are set while the job's buffers are there.
	job          pair.Job
	stream       *weft.Stream
	kernel, loop func() error // each queues one launch

	times ratio
	err   error
}

func compareKernels(sets []Set, names []string, scale pair.Scale) error {
	dev, err := weft.Default()
	if err != nil {
		return err
	}
	all, err := findDuels(sets, names)
	if err != nil {
		return err
	}

	var duels []*duel
	var others string
	for _, d := range all {
		if d.form.Loop != nil {
			duels = append(duels, d)
		} else {
			others += fmt.Sprintf("| %s | %s |\n", d.Name, d.form.Obstacle)
		}
	}
	for batch := range slices.Chunk(duels, batchSize) {
		runBatch(dev, batch, scale)
	}

	var ratios []ratio
	var errs []error
	for _, d := range duels {
		if d.err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", d.Name, d.err))
		} else {
			ratios = append(ratios, d.times)
		}
	}
	fmt.Printf("## Loops beside kernels\n\n%s. %d of %d loops give their kernels' results.\n\n",
		dev, len(ratios), len(duels))
	if scale == pair.Full && ratios != nil {
		printKernelRatios(ratios)
	}
	if others != "" {
		fmt.Printf("| Cannot be a loop | As it calls |\n|---|---|\n%s\n", others)
	}
	return errors.Join(errs...)
}

// findDuels returns one for each pair of those names. Only its job says which kernel a pair has.
func findDuels(sets []Set, names []string) (duels []*duel, err error) {
	for _, set := range sets {
		for _, p := range set.Pairs {
			if !slices.Contains(names, p.Name) {
				continue
			}
			err = errors.Join(err, p.Run(weft.Simulator(), pair.Tiny, func(job pair.Job) error {
				duels = append(duels, &duel{Pair: p, form: set.formOf(job.Kernel)})
				return nil
			}))
		}
	}
	return duels, err
}

func printKernelRatios(ratios []ratio) {
	fmt.Println(table("Kernel", "Each", "By hand", ratios))
	var logs float64
	met := 0
	for _, r := range ratios {
		logs += math.Log(r.value())
		if r.isMet() {
			met++
		}
	}
	fmt.Printf("Times are medians of %d launches. The geometric mean is %.3f, and %d of %d meet the target.\n\n",
		samples, math.Exp(logs/float64(len(ratios))), met, len(ratios))
}

// runBatch prepares, compiles and compares some duels side by side. It then times them while nothing else goes on.
func runBatch(dev *weft.Device, batch []*duel, scale pair.Scale) {
	var compared, freed sync.WaitGroup
	timed := make(chan struct{})
	for _, d := range batch {
		compared.Add(1)
		isCompared := sync.OnceFunc(compared.Done)
		freed.Go(func() {
			defer isCompared() // in case the job cannot be prepared
			d.err = d.Run(dev, scale, func(job pair.Job) error {
				stream, err := dev.NewStream()
				if err != nil {
					return err
				}
				defer stream.Close()
				if err := d.compare(stream, job); err != nil {
					return err
				}
				d.stream = stream
				isCompared()
				<-timed
				return d.err
			})
		})
	}

	compared.Wait()
	for _, d := range batch {
		if d.stream != nil && scale == pair.Full {
			d.err = d.time()
			log.Printf("%-20s %v", d.Name, d.times)
		}
	}
	close(timed)
	freed.Wait()
	for _, d := range batch {
		d.job, d.kernel, d.loop = pair.Job{}, nil, nil
	}
	runtime.GC() // the outputs have held gigabytes of the host's memory
}

// compare runs both sides once, from the same inputs.
func (d *duel) compare(s *weft.Stream, job pair.Job) error {
	kernel, grid := weft.JIT(job.Kernel), job.Shape.Grid()
	loop := d.form.Loop(job.Args, threadsOf(job.Shape))
	d.job = job
	d.kernel = func() error { return s.Launch(kernel, grid, job.Args...) }
	d.loop = func() error { return loop.queue(s) }

	run := func(launch func() error, inspect func(pair.Output) error) error {
		if err := errors.Join(d.reset(s), launch(), s.Wait(context.Background())); err != nil {
			return err
		}
		for i, out := range job.Outputs {
			if err := inspect(out); err != nil {
				return fmt.Errorf("output %d: %w", i, err)
			}
		}
		return nil
	}
	if err := run(d.kernel, pair.Output.Remember); err != nil {
		return fmt.Errorf("the kernel: %w", err)
	}
	return run(d.loop, pair.Output.Compare)
}

// time has the sides take turns, so that a change of the GPU's clock rate affects both alike.
func (d *duel) time() error {
	var loop, kernel [samples]time.Duration
	for i := range samples {
		var kernelErr, loopErr error
		kernel[i], kernelErr = d.timeOne(d.kernel)
		loop[i], loopErr = d.timeOne(d.loop)
		if err := errors.Join(kernelErr, loopErr); err != nil {
			return err
		}
	}
	d.times = ratio{name: d.Name, own: median(loop[:]), peer: median(kernel[:]), target: kernelTarget}
	return d.stream.Wait(context.Background())
}

// timeOne returns how long one launch takes, by the device's clock.
func (d *duel) timeOne(launch func() error) (time.Duration, error) {
	err := launch() // keeps the GPU busy while the timed launch is queued
	if d.job.Restore {
		err = errors.Join(err, d.reset(d.stream))
	}
	begin, beginErr := d.stream.Record()
	launchErr := launch()
	end, endErr := d.stream.Record()
	if err := errors.Join(err, beginErr, launchErr, endErr); err != nil {
		return 0, err
	}
	return end.Since(begin)
}

// reset gives the outputs their first contents again.
func (d *duel) reset(s *weft.Stream) (err error) {
	for _, out := range d.job.Outputs {
		err = errors.Join(err, out.Reset(s))
	}
	return err
}
