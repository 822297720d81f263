package host

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/weft-gpu/weft/internal/host/pack"
)

// logsLaunches says that each launch logs what it has compiled and copied.
var logsLaunches, _ = strconv.ParseBool(os.Getenv("WEFT_LOG"))

// maxLoggedParts is how many of the largest parts of its data a launch names.
const maxLoggedParts = 4

// launchLog gathers the line for one launch. Its methods do nothing if it is nil.
type launchLog struct {
	name      string
	start     time.Time
	instances int // that the kernel had at the start
	variants  int

	steps   []string
	what    string // is copied in
	in, out traffic
	running time.Duration
}

type traffic struct {
	bytes int64
	time  time.Duration
}

func newLaunchLog(k *Kernel) *launchLog {
	l := &launchLog{name: k.name, start: time.Now()}
	l.instances, l.variants = k.counts()
	return l
}

func (k *Kernel) counts() (instances, variants int) {
	k.mutex.RLock()
	defer k.mutex.RUnlock()
	return len(k.instances), len(k.compiled)
}

func (l *launchLog) now() (t time.Time) {
	if l != nil {
		t = time.Now()
	}
	return t
}

// prepared notes that the code is ready and the data has been found.
func (l *launchLog) prepared(k *Kernel, d *Device, largest []pack.Part, objects int) {
	l.name += " on " + d.String()
	step := "prepared"
	if instances, variants := k.counts(); d.properties.Simulated && instances > l.instances {
		step = "checked"
	} else if !d.properties.Simulated && variants > l.variants {
		step = fmt.Sprintf("compiled or loaded variant %d", variants)
	}
	l.steps = append(l.steps, fmt.Sprintf("%s in %v", step, rounded(time.Since(l.start))))

	var parts []string
	for _, part := range largest {
		parts = append(parts, part.Path+" "+bytesText(part.Bytes))
	}
	l.what = fmt.Sprintf("objects: %d; %s", objects, strings.Join(parts, ", "))
}

func (l *launchLog) sent(bytes int, start time.Time) {
	if l != nil {
		l.in = traffic{l.in.bytes + int64(bytes), l.in.time + time.Since(start)}
	}
}

func (l *launchLog) received(bytes int, start time.Time) {
	if l != nil {
		l.out = traffic{l.out.bytes + int64(bytes), l.out.time + time.Since(start)}
	}
}

func (l *launchLog) ran(start time.Time) {
	if l != nil {
		l.running = time.Since(start)
	}
}

func (l *launchLog) print(err error) {
	if l == nil {
		return
	}
	if l.in.bytes > 0 {
		l.steps = append(l.steps, fmt.Sprintf("copied in %s in %v (%s)", bytesText(l.in.bytes), rounded(l.in.time), l.what))
	} else {
		l.steps = append(l.steps, "copied in nothing")
	}
	if l.running > 0 {
		l.steps = append(l.steps, fmt.Sprintf("waited %v", rounded(l.running)))
	}
	if l.out.bytes > 0 {
		l.steps = append(l.steps, fmt.Sprintf("copied back %s in %v", bytesText(l.out.bytes), rounded(l.out.time)))
	}
	if err != nil {
		l.steps = append(l.steps, "failed")
	}
	log.Printf("weft: %s: %s; %v in all", l.name, strings.Join(l.steps, "; "), rounded(time.Since(l.start)))
}

// rounded keeps about three digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d > 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}

func bytesText(n int64) string {
	size, units := float64(n), []string{"B", "kB", "MB", "GB", "TB"}
	for len(units) > 1 && size >= 999.5 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}
