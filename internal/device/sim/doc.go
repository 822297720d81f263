// Package sim runs kernels on the CPU, by calling the Go function once for each thread. Nothing is compiled for it,
// so a debugger can step through a kernel, and the race detector can check one.
//
// # Workers and fibers
//
// A launch has about one worker for each core. A worker is a goroutine that takes the grid's blocks one after another,
// so memory does not grow with the grid. It is the scheduler of its block, in which only one thread runs at a time:
// until it ends, or has to wait for others. With the option Cluster, a worker takes several blocks at a time, and runs
// each on a goroutine of its own.
//
// To wait in the middle of a Go function, a thread needs a stack of its own, which is called a fiber. A fiber whose
// thread has ended goes on to the next thread. So a kernel that never waits runs on one fiber, as a plain loop.
//
// # Requests and replies
//
// When a thread reaches a barrier or a warp operation, package gpu calls a method of [Thread]. That stores a request
// in the thread, and suspends its fiber. The scheduler then settles the request: it notes where the thread waits, and
// looks whether that was the last one to come. If so, it gives each of them a reply, and makes them ready. It resumes
// the ready threads in turn, and in each the method returns the reply. Take a block of three threads:
//
//	func kernel(t gpu.Thread) {
//		if t.ThreadIdx().X != 1 {
//			t.Sync()
//		}
//	}
//
//	the scheduler        the thread                at the barrier  alive
//	starts fiber A       0 asks for the barrier    0               3
//	starts fiber B       1 ends, and B goes on     0               2
//	                     2 asks for the barrier    0, 2            2
//	sees that all that are alive have come, and makes 0 and 2 ready
//	resumes fiber A      0 ends                                    1
//	resumes fiber B      2 ends                                    0
//
// As on a GPU, nothing waits for a thread that has ended. If threads are alive and none can run, they wait for each
// other in vain, and the scheduler knows so at once. It fails the launch with an error that says who waits where, and
// replies with an order to abort, on which each thread unwinds its stack.
//
// # The race detector
//
// Taking turns would put all accesses of a block in an order, and hide a missing barrier from the race detector.
// So under -race the turns are hidden from it, and it is told only of the order that barriers and warp operations
// give. See fiber_race.go.
//
// # Files
//
//	device.go       the device and its limits
//	memory.go       its memory
//	ipc_*.go        memory that other processes can open
//	queue.go        queues and events
//	launch.go       one launch: its workers and its first failure
//	arguments.go    the Go values of its arguments
//	thread.go       what package gpu calls: requests and replies
//	block.go        the scheduler
//	fiber*.go       switching between threads, without and with the race detector
//	barrier.go      the barriers of a block and of the grid
//	cluster.go      the blocks that run together, their barrier, and each other's memory
//	async.go        asynchronous copies
//	phase.go        the barriers that those and threads arrive at
//	warp.go         warp operations
//	shared.go       shared memory
//	deadlock.go     the errors for threads that wait in vain
//	watchdog.go     noticing a thread that spins
//	stack.go        the Go stacks of panics and of waiting threads
//	loop.go         a loop, which is not simulated: its iterations and their panics
//	loop_*.go       sharing those among goroutines, in chunks or so that the race detector sees most
//	tiles.go        a function of tiles, whose blocks are such a loop
//	callstack       reading a stack quickly
//
// Of Weft, the package imports only device and the packages below abi. Package gpu imports it. Its path is listed in
// [record.HiddenPackage], which keeps its frames out of the stacks that users see.
package sim
