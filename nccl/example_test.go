package nccl_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/nccl"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// Each rank runs this, as under torchrun, mpirun or srun. It needs GPUs.
func ExampleAllReduce() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	config := must(nccl.FromEnvironment())
	dev := must(weft.Devices())[config.LocalRank]
	comm := must(nccl.Join(ctx, dev, config))
	x := must(weft.Upload(dev, []int{comm.Rank()}))
	check(nccl.AllReduce(ctx, comm, x, x, nccl.Sum))
	check(comm.Close(ctx))
	fmt.Println("the ranks' numbers add up to", must(x.Download())[0])
	check(x.Free())
}
