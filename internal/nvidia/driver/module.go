package driver

import (
	"unsafe"

	"github.com/weft-gpu/weft/internal/nvidia/native"
)

var (
	cuModuleLoadData          = bind("cuModuleLoadData")
	cuModuleGetFunction       = bind("cuModuleGetFunction")
	cuFuncGetAttribute        = bind("cuFuncGetAttribute")
	cuFuncSetAttribute        = bind("cuFuncSetAttribute")
	cuLaunchKernel            = bind("cuLaunchKernel")
	cuLaunchCooperativeKernel = bind("cuLaunchCooperativeKernel")
	cuOccupancy               = bind("cuOccupancyMaxActiveBlocksPerMultiprocessor")
)

// Function is a loaded kernel. It is never unloaded.
type Function struct {
	context *Context
	handle  uintptr
}

// FunctionAttribute names a number that describes a kernel.
type FunctionAttribute uintptr

// The attributes in use. Their names in cuda.h start with CU_FUNC_ATTRIBUTE_.
const (
	FunctionMaxThreads       FunctionAttribute = 0 // MAX_THREADS_PER_BLOCK
	FunctionStaticShared     FunctionAttribute = 1 // SHARED_SIZE_BYTES
	FunctionMaxDynamicShared FunctionAttribute = 8 // MAX_DYNAMIC_SHARED_SIZE_BYTES
)

// Load loads a cubin, which is machine code for one architecture, and finds a kernel in it.
func (c *Context) Load(image []byte, symbol string) (*Function, error) {
	var module uintptr
	err := c.call(cuModuleLoadData, uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&image[0])))
	if err != nil {
		return nil, err
	}

	f := &Function{context: c}
	name := native.CString(symbol)
	err = c.call(cuModuleGetFunction, uintptr(unsafe.Pointer(&f.handle)), module, uintptr(unsafe.Pointer(name)))
	return f, err
}

// The codes with which [Context.Load] refuses an image.
const (
	invalidImage           Result = 200 // CUDA_ERROR_INVALID_IMAGE
	noBinaryForGPU         Result = 209 // CUDA_ERROR_NO_BINARY_FOR_GPU
	invalidPTX             Result = 218 // CUDA_ERROR_INVALID_PTX
	jitCompilerNotFound    Result = 221 // CUDA_ERROR_JIT_COMPILER_NOT_FOUND
	unsupportedPTXVersion  Result = 222 // CUDA_ERROR_UNSUPPORTED_PTX_VERSION
	jitCompilationDisabled Result = 223 // CUDA_ERROR_JIT_COMPILATION_DISABLED
	invalidSource          Result = 300 // CUDA_ERROR_INVALID_SOURCE
)

// RefusesImage reports whether the fault lies with the code that was to be loaded.
func (r Result) RefusesImage() bool {
	switch r {
	case invalidImage, noBinaryForGPU, invalidPTX, jitCompilerNotFound, unsupportedPTXVersion, jitCompilationDisabled,
		invalidSource:
		return true
	}
	return false
}

// Attribute returns one of the kernel's numbers.
func (f *Function) Attribute(a FunctionAttribute) (int, error) {
	var n int32
	err := f.context.call(cuFuncGetAttribute, uintptr(unsafe.Pointer(&n)), uintptr(a), f.handle)
	return int(n), err
}

// SetAttribute changes one of the kernel's numbers.
func (f *Function) SetAttribute(a FunctionAttribute, n int) error {
	return f.context.call(cuFuncSetAttribute, f.handle, uintptr(a), uintptr(n))
}

// ResidentBlocks returns how many blocks one multiprocessor holds at a time, if each has that many threads and
// bytes of dynamic shared memory.
func (f *Function) ResidentBlocks(threads, shared int) (int, error) {
	var n int32
	err := f.context.call(cuOccupancy, uintptr(unsafe.Pointer(&n)), f.handle, uintptr(threads), uintptr(shared))
	return int(n), err
}

// Parameters is the memory that a launch needs. The caller keeps one on the heap and reuses it, so that a launch
// allocates nothing. Being there also keeps Each in place and alive while the driver reads it.
type Parameters struct {
	// Each points to the value of each of the kernel's parameters, of which there is at least one.
	// The driver has copied the values when the launch returns.
	Each []unsafe.Pointer

	call native.Prepared
}

// Launch queues a kernel. Shared is the bytes of dynamic shared memory for each block. In a cooperative launch all
// blocks run at the same time, so that they can wait for each other.
func (s Stream) Launch(f *Function, grid, block *[3]int, shared int, cooperative bool, p *Parameters) error {
	launch := cuLaunchKernel
	if cooperative {
		launch = cuLaunchCooperativeKernel
	}
	p.call.Func = launch.Func
	p.call.Args = [...]uintptr{
		f.handle,
		uintptr(grid[0]), uintptr(grid[1]), uintptr(grid[2]),
		uintptr(block[0]), uintptr(block[1]), uintptr(block[2]),
		uintptr(shared),
		s.Handle,
		uintptr(unsafe.Pointer(&p.Each[0])),
		0, // no extra options; cuLaunchCooperativeKernel lacks this parameter, and does not notice it
	}

	// This is what [Context.callOnHandles] does, with a quicker call.
	if s.context.ruined.Load() == nil && p.call.Call() == success {
		return nil
	}
	return s.context.call(launch, p.call.Args[:]...)
}
