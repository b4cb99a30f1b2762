package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cavaliergopher/cpio"

	"toerail/internal/testbed"
	"toerail/internal/vm"
)

// bareInit ends the machine at once: QEMU exits where it would restart.
const bareInit = `package main
import "syscall"
func main() { syscall.Reboot(syscall.LINUX_REBOOT_CMD_RESTART) }`

func measureVM(s *session) {
	f := smallProject(s)
	run := sandbox{"toerail run --vm", f, []string{testbed.Binary, "run", "--vm", "--kernel", testbed.Kernel(s), "--"}}.timed("true")
	first := run.sample()
	cache := f.Path("~/.cache/toerail/vm")
	kernel, minimal := prepared(s, cache, "kernel"), bareInitrd(s, f)
	bare := vm.Image{Kernel: kernel, Initrd: f.Write(f.Outside+"/bare", minimal)}
	// A later archive's files replace an earlier one's.
	beside := vm.Image{Kernel: kernel, Initrd: f.Write(f.Outside+"/beside", f.Read(prepared(s, cache, "initrd"))+minimal)}
	s.compare(fmt.Sprintf("`true` in a small project, KVM %t", vm.KVMUsable()), "ms",
		bareBoot(s, f, "bare boot", bare), bareBoot(s, f, "bare boot, with toerail's image unpacked", beside), run)
	size := strings.Fields(f.Must(f.Program("du", "--summarize", "--block-size=1MB", cache)))[0]
	fmt.Printf("the first run took %.0f ms, and prepared a guest of %s MB\n", first, size)
}

func bareInitrd(s *session, f *testbed.Fixture) string {
	build := f.Program("go", "build", "-ldflags=-s", "-o", f.Outside+"/init", f.Write(f.Outside+"/init.go", bareInit))
	build.Env = append(build.Env, "CGO_ENABLED=0")
	f.Must(build)
	program := f.Read(f.Outside + "/init")
	var initrd bytes.Buffer
	archive := cpio.NewWriter(&initrd)
	s.check(archive.WriteHeader(&cpio.Header{Name: "init", Mode: cpio.TypeReg | 0o755, Size: int64(len(program))}))
	_, err := archive.Write([]byte(program))
	s.check(err)
	s.check(archive.Close())
	return initrd.String()
}

func prepared(s *session, cache, part string) string {
	files, _ := filepath.Glob(cache + "/guest-" + part + "-*")
	if len(files) != 1 {
		s.Fatalf("want one prepared %s, found %q", part, files)
	}
	return files[0]
}

// bareBoot is the floor: the same machine and kernel, with no boundary around them and no module loaded.
func bareBoot(s *session, f *testbed.Fixture, name string, image vm.Image) contender {
	qemu, _ := vm.Machine{Image: image, KVM: vm.KVMUsable()}.Command(nil)
	args := qemu.Args[1:]
	args[slices.Index(args, "-chardev")+1] = "null,id=channel"
	command := func() *exec.Cmd { return f.Program("qemu-system-x86_64", args...) }
	// QEMU exits as well after a panic.
	if console := f.Must(command()); !strings.Contains(console, "Restarting system") {
		s.Fatalf("the bare init did not run: %s", console)
	}
	return timed(name, f, command)
}
