// A stand-in for libcuda.so.1, with two GPUs that share 1 GiB of memory. It runs no kernel and fills no memory.
// It copies at once, whatever is queued. A stream is busy while one of its callbacks has yet to return.
//
//	DRIVER_VERSION  what cuDriverGetVersion gives; 13000 by default
//	DRIVER_ARCH     the GPUs' compute capability; 90 by default
//	DRIVER_FAULT    a code that every wait returns once a kernel has been launched
//	DRIVER_IMAGE    a file that gets the last image that was loaded
//	DRIVER_MANAGED  0 if the host must not touch managed memory beside a kernel; then there is none
//
// The functions whose names start with standIn tell a test what the driver holds.
#define _GNU_SOURCE
#include <elf.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { outOfMemory = 2, badImage = 200, notReady = 600, alreadyRegistered = 712, notSupported = 801 };
enum { MiB = 1 << 20, capacity = 1 << 30, queueLength = 1024 };

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }
static void doze(void) { usleep(200); }

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
#define LOCKED(statement) do { pthread_mutex_lock(&mutex); statement; pthread_mutex_unlock(&mutex); } while (0)

// Devices and contexts

int cuDriverGetVersion(int *v) { *v = setting("DRIVER_VERSION", 13000); return 0; }
int cuGetErrorName(int code, const char **s) { *s = "CUDA_ERROR"; return 0; }
int cuGetErrorString(int code, const char **s) { *s = "the driver has refused"; return 0; }
int cuDeviceGetCount(int *n) { *n = 2; return 0; }
int cuDeviceGet(int *d, int i) { *d = i; return 0; }
int cuDeviceGetName(char *name, int n, int d) { snprintf(name, n, "stand-in %d", d); return 0; }
int cuDeviceTotalMem_v2(size_t *n, int d) { *n = capacity; return 0; }

int cuDeviceGetAttribute(int *v, int attribute, int d) {
	switch (attribute) {
	case 5: case 6: case 7: *v = 65535; break; // blocks of a grid
	case 75: *v = setting("DRIVER_ARCH", 90) / 10; break;
	case 76: *v = setting("DRIVER_ARCH", 90) % 10; break;
	case 89: *v = setting("DRIVER_MANAGED", 1); break;
	case 97: *v = 99 << 10; break; // shared memory
	default: *v = 1024;
	}
	return 0;
}

static __thread long current, pushed[16], depth;

int cuDevicePrimaryCtxRetain(long *c, int d) { *c = 100 + d; return 0; }
int cuCtxSetCurrent(long c) { current = c; return 0; }
int cuCtxGetCurrent(long *c) { *c = current; return 0; }
int cuCtxPushCurrent_v2(long c) { pushed[depth++] = current; current = c; return 0; }
int cuCtxPopCurrent_v2(long *c) { if (c) *c = current; current = pushed[--depth]; return 0; }

// Device memory. The pool keeps what is freed until it is trimmed.

static long taken, poolUsed, poolReserved;

struct block { size_t size; int pooled; };
enum { blockRoom = 256 }; // before each allocation, for its struct block

static int allocate(char **p, size_t size, int pooled) {
	pthread_mutex_lock(&mutex);
	long more = pooled ? poolUsed + (long)size - poolReserved : (long)size;
	if (more < 0) more = 0;
	int fits = taken + more <= capacity;
	if (fits) taken += more;
	if (fits && pooled) {
		poolUsed += size;
		poolReserved += more;
	}
	pthread_mutex_unlock(&mutex);

	char *start;
	if (!fits || posix_memalign((void **)&start, blockRoom, size + blockRoom)) return outOfMemory;
	*(struct block *)start = (struct block){size, pooled};
	*p = start + blockRoom;
	return 0;
}

static int release(char *p) {
	struct block *b = (struct block *)(p - blockRoom);
	LOCKED(*(b->pooled ? &poolUsed : &taken) -= b->size);
	free(b);
	return 0;
}

static atomic_int callbacks; // that have yet to return, on all streams
static void awaitDevice(void) { while (callbacks) doze(); }

int cuMemAlloc_v2(char **p, size_t n) { return allocate(p, n, 0); }
int cuMemAllocFromPoolAsync(char **p, size_t n) { return allocate(p, n, 1); }
int cuMemAllocManaged(char **p, size_t n) { return setting("DRIVER_MANAGED", 1) ? allocate(p, n, 0) : notSupported; }
int cuMemFreeAsync(char *p) { return release(p); }
int cuMemPoolCreate(long *pool) { *pool = 1; return 0; }
int cuMemPoolGetAttribute(long pool, int a, long *v) { LOCKED(*v = a == 7 ? poolUsed : poolReserved); return 0; }
int cuMemcpyAsync(void *to, void *from, size_t n) { memmove(to, from, n); return 0; }

int cuMemFree_v2(char *p) {
	if (!((struct block *)(p - blockRoom))->pooled) awaitDevice();
	return release(p);
}

int cuMemPoolTrimTo(long pool, long keep) {
	pthread_mutex_lock(&mutex);
	long spare = poolReserved - (keep > poolUsed ? keep : poolUsed);
	if (spare > 0) {
		poolReserved -= spare;
		taken -= spare;
	}
	pthread_mutex_unlock(&mutex);
	return 0;
}

// Pinned memory

static struct range { char *start; size_t size; struct range *next; } *registered;
static atomic_long pinnedBytes;

long standInPinnedBytes(void) { return pinnedBytes; }
int cuMemHostGetDevicePointer_v2(void **p, void *host) { *p = host; return 0; }

int cuMemHostAlloc(void **p, size_t n) {
	pinnedBytes += n;
	return posix_memalign(p, 256, n) ? outOfMemory : 0;
}

int cuMemHostRegister_v2(char *start, size_t size) {
	pthread_mutex_lock(&mutex);
	struct range *r = registered;
	while (r && !(start < r->start + r->size && r->start < start + size)) r = r->next;
	if (!r) {
		struct range *added = malloc(sizeof *added);
		*added = (struct range){start, size, registered};
		registered = added;
		pinnedBytes += size;
	}
	pthread_mutex_unlock(&mutex);
	return r ? alreadyRegistered : 0;
}

int cuMemHostUnregister(char *start) {
	awaitDevice();
	doze(); // the pages are registered until the call is over

	pthread_mutex_lock(&mutex);
	struct range **link = &registered;
	while ((*link)->start != start) link = &(*link)->next;
	struct range *r = *link;
	*link = r->next;
	pinnedBytes -= r->size;
	pthread_mutex_unlock(&mutex);
	free(r);
	return 0;
}

// Streams and events

struct stream { atomic_int queuedCalls, finishedCalls, waiting; };
struct event { struct stream *stream; int calls; };
struct call { struct stream *stream; int turn; void (*f)(void *); void *argument; };

static atomic_int launched;

int cuStreamCreate(struct stream **s) {
	int fits;
	LOCKED(fits = taken + MiB / 4 <= capacity; if (fits) taken += MiB / 4);
	if (!fits) return outOfMemory;
	*s = calloc(1, sizeof **s);
	return 0;
}

int cuStreamDestroy_v2(struct stream *s) { LOCKED(taken -= MiB / 4); return 0; }

// enqueue takes a place in a stream's queue, and waits if that is full.
static void enqueue(struct stream *s) {
	if (s->finishedCalls < s->queuedCalls && ++s->waiting < queueLength) return;
	while (s->finishedCalls < s->queuedCalls) doze();
	s->waiting = 0;
}

static void *run(void *p) {
	struct call *c = p;
	while (c->stream->finishedCalls < c->turn) doze();
	c->f(c->argument);
	callbacks--;
	c->stream->finishedCalls++;
	free(c);
	return 0;
}

int cuLaunchHostFunc(struct stream *s, void (*f)(void *), void *argument) {
	struct call *c = malloc(sizeof *c);
	*c = (struct call){s, s->queuedCalls++, f, argument};
	callbacks++;
	pthread_t thread;
	return pthread_create(&thread, 0, run, c) || pthread_detach(thread);
}

int cuEventCreate(struct event **e) { *e = calloc(1, sizeof **e); return 0; }

int cuEventRecord(struct event *e, struct stream *s) {
	enqueue(s);
	LOCKED(*e = ((struct event){s, s->queuedCalls}));
	return 0;
}

int cuEventQuery(struct event *e) {
	int busy;
	LOCKED(busy = e->stream && e->stream->finishedCalls < e->calls);
	return busy ? notReady : launched ? setting("DRIVER_FAULT", 0) : 0;
}

int cuEventSynchronize(struct event *e) {
	while (cuEventQuery(e) == notReady) doze();
	return cuEventQuery(e);
}

// Kernels

static atomic_long modules;

long standInModules(void) { return modules; }
int cuFuncGetAttribute(int *v, int attribute) { *v = attribute == 0 ? 1024 : 0; return 0; }

int cuLaunchKernel(long f, int gx, int gy, int gz, int bx, int by, int bz, int shared, struct stream *s) {
	enqueue(s);
	launched = 1;
	return 0;
}

int cuModuleLoadData(long *module, const char *image) {
	size_t size = strlen(image);
	if (!memcmp(image, ELFMAG, SELFMAG)) {
		const Elf64_Ehdr *header = (const void *)image;
		size = header->e_shoff + header->e_shnum * header->e_shentsize;
	}
	if (getenv("DRIVER_IMAGE")) {
		FILE *f = fopen(getenv("DRIVER_IMAGE"), "w");
		fwrite(image, 1, size, f);
		fclose(f);
	}
	if (setting("DRIVER_VERSION", 13000) < 13000 && memmem(image, size, "release 13.", 11)) return badImage;
	if (memmem(image, size, ".version 99.", 12)) return badImage; // PTX that is newer than any driver
	modules++;
	return 0;
}

// The rest succeed, and do nothing.

#define OK(name) int name(void) { return 0; }
OK(cuInit) OK(cuProfilerStart) OK(cuProfilerStop) OK(cuCtxGetLimit) OK(cuCtxSetLimit)
OK(cuStreamBeginCapture_v2) OK(cuStreamEndCapture) OK(cuGraphInstantiateWithFlags) OK(cuGraphExecUpdate_v2)
OK(cuGraphLaunch) OK(cuGraphDestroy) OK(cuGraphExecDestroy)
OK(cuMemPoolSetAttribute) OK(cuMemcpyPeerAsync) OK(cuMemsetD8Async) OK(cuMemsetD16Async) OK(cuMemsetD32Async)
OK(cuIpcGetMemHandle) OK(cuIpcOpenMemHandle_v2) OK(cuIpcCloseMemHandle)
OK(cuModuleGetFunction) OK(cuFuncSetAttribute) OK(cuLaunchCooperativeKernel)
OK(cuOccupancyMaxActiveBlocksPerMultiprocessor) OK(cuTensorMapEncodeTiled)
OK(cuStreamGetCtx) OK(cuStreamWaitEvent) OK(cuEventElapsedTime)
