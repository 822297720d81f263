package nccl

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Config says which rank a process is, and where the ranks meet.
type Config struct {
	Rank, Size int
	LocalRank  int    // among the ranks of this machine; it usually picks the GPU
	Address    string // host:port, on which rank 0 listens
}

// launchers holds the variables for the rank, the size and the local rank: of torchrun, Open MPI, MPICH and Slurm.
var launchers = [][3]string{
	{"RANK", "WORLD_SIZE", "LOCAL_RANK"},
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
	{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
	{"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"},
}

const defaultPort = 29500

// FromEnvironment reads the variables that torchrun, mpirun or srun set. Without any, the process is the only rank.
//
// The address is WEFT_NCCL_ADDR if that is set. Otherwise its host is MASTER_ADDR, or Slurm's first node, or this
// machine if mpirun has put all ranks on it. Its port is the one after MASTER_PORT, which torchrun itself holds;
// without that variable it is 29501, or under Slurm, one that follows from the job's number.
func FromEnvironment() (Config, error) {
	c := Config{Size: 1}
	i := slices.IndexFunc(launchers, func(names [3]string) bool { return os.Getenv(names[0]) != "" })
	if i < 0 {
		return c, nil
	}
	var errs []error
	number := func(name, otherwise string) int {
		n, err := strconv.Atoi(strings.TrimSpace(cmp.Or(os.Getenv(name), otherwise)))
		if err != nil {
			errs = append(errs, fmt.Errorf("nccl: %s is %q, and must be a number", name, os.Getenv(name)))
		}
		return n
	}
	c.Rank, c.Size, c.LocalRank = number(launchers[i][0], ""), number(launchers[i][1], ""), number(launchers[i][2], "0")
	port := number("MASTER_PORT", strconv.Itoa(defaultPort+number("SLURM_JOB_ID", "0")%3000)) + 1
	host := cmp.Or(os.Getenv("MASTER_ADDR"), firstNode(cmp.Or(os.Getenv("SLURM_STEP_NODELIST"), os.Getenv("SLURM_JOB_NODELIST"))))
	if here := cmp.Or(os.Getenv("OMPI_COMM_WORLD_LOCAL_SIZE"), os.Getenv("MPI_LOCALNRANKS"), os.Getenv("LOCAL_WORLD_SIZE"), "1"); host == "" && here == strconv.Itoa(c.Size) {
		host = "127.0.0.1"
	}
	if c.Address = os.Getenv("WEFT_NCCL_ADDR"); c.Address == "" && host != "" {
		c.Address = net.JoinHostPort(host, strconv.Itoa(port))
	}
	return c, cmp.Or(errors.Join(errs...), c.check())
}

func (c Config) check() error {
	if c.Rank < 0 || c.Rank >= c.Size {
		return fmt.Errorf("nccl: there is no rank %d among %d", c.Rank, c.Size)
	}
	if c.Size > 1 && c.Address == "" {
		return errors.New("nccl: the ranks have no address to meet at; set MASTER_ADDR to the machine of rank 0")
	}
	return nil
}

var nodeRange = regexp.MustCompile(`\[([^,\]-]*)[^\]]*\]`)

// firstNode reads a list of Slurm, such as "gpu[03-05,9],other".
func firstNode(list string) string {
	first, _, _ := strings.Cut(nodeRange.ReplaceAllString(list, "$1"), ",")
	return first
}
