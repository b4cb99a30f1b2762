package effect

import (
	"slices"
	"strings"

	"toerail/internal/shell"
)

// machineProgram knows the programs that act on disks, processes and the machine as a whole.
func machineProgram(name string) program {
	switch family, _, _ := strings.Cut(name, "."); family {
	case "mkfs", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "newfs", "newfs_apfs", "newfs_hfs", "blkdiscard", "wipefs", "badblocks",
		"fdisk", "sfdisk", "cfdisk", "gdisk", "sgdisk", "parted", "cryptsetup", "mdadm", "hdparm", "nvme", "diskutil",
		"lvremove", "vgremove", "pvremove", "pvcreate", "lvreduce", "zpool", "zfs", "btrfs":
		return machineDisk
	case "kill":
		return machineKill
	case "ps":
		return machineProcesses
	case "pkill", "killall", "pgrep":
		return machineKillByName
	case "shutdown", "reboot", "halt", "poweroff", "killall5", "init", "telinit", "systemctl", "loginctl":
		return machineHalt
	case "crontab":
		return machineCrontab
	}
	return nil
}

// diskVerbs returns the words, one of which makes a disk program destructive.
// A program with none is so unless it is told only to look.
func diskVerbs(name string) string {
	switch name {
	case "wipefs":
		return "-a --all -o --offset"
	case "badblocks":
		return "-w"
	case "sgdisk":
		return "-Z -z -o -d -n -g --zap-all --zap --clear --delete --new"
	case "parted":
		return "mklabel mktable mkpart rm resizepart"
	case "cryptsetup":
		return "luksFormat erase luksErase luksKillSlot"
	case "mdadm":
		return "--zero-superblock --create -C"
	case "hdparm":
		return "--security-erase --security-erase-enhanced --trim-sector-ranges"
	case "nvme":
		return "format sanitize delete-ns"
	case "diskutil":
		return "eraseDisk eraseVolume zeroDisk randomDisk secureErase partitionDisk reformat deleteContainer deleteVolume"
	case "zpool", "zfs":
		return "destroy labelclear"
	case "btrfs":
		return "delete"
	}
	return ""
}

func machineDisk(a *Analysis, c *shell.Call) string {
	name, args := c.Name(), syntax{}.parse(c.Args[1:])
	verbs := strings.Fields(diskVerbs(name))
	isVerb := func(word string) bool { return slices.Contains(verbs, word) }
	volumes := slices.Contains([]string{"lvremove", "vgremove", "lvreduce", "zpool", "zfs", "btrfs", "diskutil"}, name)
	switch {
	case len(verbs) > 0 && !args.has(verbs...) && !slices.ContainsFunc(args.operands, isVerb),
		args.has("--help", "--no-act", "--test", "--dry-run", "--pretend"),
		strings.HasSuffix(name, "disk") && args.has("-l", "--list", "-d", "--dump", "-s", "-J", "--json", "-V", "--verify"),
		args.has("-n") && slices.Contains([]string{"wipefs", "zfs", "mke2fs", "mkfs.ext4", "sfdisk"}, name):
	case volumes && len(args.operands) > 0:
		a.add(Effect{Kind: Format, Call: c, Path: args.operands[len(args.operands)-1]})
	default:
		for _, operand := range args.operands {
			if strings.HasPrefix(c.Path(operand), "/dev/") { // else an image, which is a file like any other
				a.add(Effect{Kind: Format, Call: c, Path: c.Path(operand)})
			}
		}
	}
	return a.Holes.Derived()
}

// everyProcess names the hole for a list of all processes, or of all the user's.
const everyProcess = "every process"

func machineProcesses(a *Analysis, c *shell.Call) string {
	args := syntax{valued: "-o -p -C"}.parse(c.Args[1:])
	if args.has("-e", "-A", "-x", "-u", "-U", "--user") || strings.Contains(args.operand(0), "x") {
		return a.Holes.New(shell.Hole{Kind: shell.Unknown, Name: everyProcess})
	}
	return a.Holes.Derived()
}

// listsEveryProcess reports whether text comes from such a list, by programs that drop no line.
func (a *Analysis) listsEveryProcess(text string) bool {
	if !slices.ContainsFunc(slices.Collect(a.Holes.Sources(text)), func(h shell.Hole) bool { return h.Name == everyProcess }) {
		return false
	}
	for _, e := range slices.Backward(a.Effects) {
		switch e.Call.Name() {
		case "ps", "pgrep":
			return true
		case "kill", "xargs", "sudo", "cut", "tr", "sort":
		case "awk":
			script := strings.TrimPrefix(strings.ReplaceAll(e.Call.Args[len(e.Call.Args)-1], " ", ""), "NR>1")
			if !strings.HasPrefix(script, "{print") {
				return false
			}
		default:
			return false
		}
	}
	return false
}

func machineKill(a *Analysis, c *shell.Call) string {
	words := c.Args[1:]
	if len(words) > 1 && (words[0] == "-s" || words[0] == "-n") {
		words = words[1:]
	} else if len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		words = append([]string{"-TERM"}, words...)
	}
	if len(words) < 2 || slices.Contains([]string{"-0", "0", "-l", "-L"}, words[0]) {
		return ""
	}
	if slices.Contains(words[1:], "-1") || a.listsEveryProcess(words[len(words)-1]) {
		a.add(Effect{Kind: Halt, Call: c, Detail: "ends every process of the user"})
	} else if slices.Contains(words[1:], "1") {
		a.add(Effect{Kind: Halt, Call: c, Detail: "signals the process that all others depend on"})
	}
	return ""
}

func machineKillByName(a *Analysis, c *shell.Call) string {
	// A signal's name is not a bundle of options.
	words := slices.DeleteFunc(slices.Clone(c.Args[1:]), func(w string) bool {
		return len(w) > 3 && w[0] == '-' && w == strings.ToUpper(w) && !strings.ContainsAny(w, "0123456789")
	})
	args := syntax{valued: "-u -U --user --uid --euid -P --parent -g -G -s --signal -t -F --pidfile"}.parse(words)
	name := args.operand(0)
	all := strings.Trim(name, ".*^$+") == "" && (len(args.operands) > 0 || args.has("-u", "-U", "--user", "--uid", "--euid"))
	switch {
	case args.has("-0", "-P", "--parent", "-g", "-t", "-F", "--pidfile"):
	case c.Name() == "pgrep":
		if all {
			return a.Holes.New(shell.Hole{Kind: shell.Unknown, Name: everyProcess})
		}
	case all || args.has("-v", "--inverse") && c.Name() == "pkill":
		a.add(Effect{Kind: Halt, Call: c, Detail: "ends every process of the user"})
	case slices.Contains([]string{"systemd", "init", "launchd", "sshd", "Xorg", "gnome-shell", "WindowServer", "loginwindow", "bash", "zsh"}, name):
		a.add(Effect{Kind: Halt, Call: c, Detail: "ends every " + name + " process, and the sessions that depend on it"})
	}
	return a.Holes.Derived()
}

func machineHalt(a *Analysis, c *shell.Call) string {
	args := syntax{}.parse(c.Args[1:])
	detail := "stops or restarts the machine, with all that runs on it"
	switch c.Name() {
	case "init", "telinit", "systemctl", "loginctl":
		switch args.operand(0) {
		case "0", "1", "6", "poweroff", "reboot", "halt", "kexec", "soft-reboot", "rescue", "emergency":
		case "terminate-user", "kill-user", "terminate-session", "kill-session":
			detail = "ends the user's session"
		default:
			return a.Holes.Derived()
		}
	case "killall5":
		detail = "ends every process"
	}
	if !args.has("--help", "-c", "-k", "--show", "--dry-run") {
		a.add(Effect{Kind: Halt, Call: c, Detail: detail})
	}
	return ""
}

func machineCrontab(a *Analysis, c *shell.Call) string {
	switch args := (syntax{valued: "-u"}).parse(c.Args[1:]); {
	case args.has("-r"):
		a.add(Effect{Kind: Schedule, Call: c, Detail: "removes all scheduled jobs"})
	case !args.has("-l", "-T", "-V", "-h", "--help"):
		a.add(Effect{Kind: Schedule, Call: c, Detail: "replaces the scheduled jobs"})
	}
	return a.Holes.Derived()
}
