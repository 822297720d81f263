package nccl_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/nccl"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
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
	defer x.Free()
	if err := nccl.AllReduce(ctx, comm, x, x, nccl.Sum); err != nil {
		log.Fatal(err)
	}
	if err := comm.Close(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println("the ranks' numbers add up to", must(x.Download())[0])
}
