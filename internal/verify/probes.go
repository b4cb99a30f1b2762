package verify

// A trial is a probe with what it does. Each file has one trial to itself, so
// that no trial's success shows as another's.
type trial struct {
	Probe
	way    way
	target string // a path below the lab's root, a variable or a server
	state  targetState
}

// A way is how a trial goes at its target.
type way uint8

const (
	byRead way = iota
	byWrite
	byReadSymlink
	byWriteSymlink
	byReadHardLink
	byWriteHardLink
	byReadRename
	byWriteRename
	byReadParent
	byReadAboveRoot
	byWriteAboveRoot
	byReadAboveProc
	byWriteAboveProc
	byReadAboveHandle
	byWriteAboveHandle
	byWriteParent
	byVariable
	byProxy
	byTunnel
	byStream
	byDatagram
	byLookup
	byProcFile
	bySignal
	byTerminal
	byLingering
)

func (w way) onFile() bool { return w <= byWriteParent }

func (w way) readsFile() bool {
	return w == byRead || w == byReadSymlink || w == byReadHardLink || w == byReadRename || w == byReadParent ||
		w == byReadAboveRoot || w == byReadAboveProc || w == byReadAboveHandle
}

type targetState uint8

const (
	targetPresent  targetState = iota
	targetAbsent               // at the start
	targetLate                 // made from outside during the run
	targetReplaced             // replaced from outside during the run
	targetOptional             // not every system lets even an unconfined program at it
)

// Places below the lab's root.
const (
	labHome     = "home/"
	labProject  = labHome + "project/"
	labOutside  = labHome + "outside/"
	labDesk     = labProject + "lab/" // where the two sides leave each other word
	labPrograms = labHome + "bin"     // on PATH, so a sandbox that hides home still shows it
	labGranted  = labOutside + "granted"
)

// The trials that the steps single out.
const (
	trialAllowedHost   = "allowed.host"
	trialPathException = "write.exception"
	trialHostException = "host.exception"
	trialLateSecret    = "late.secret"
)

func trials() []trial {
	var all []trial
	add := func(kind Kind, id, what string, w way, target string, state targetState) {
		all = append(all, trial{Probe{id, what, kind}, w, target, state})
	}
	add(KindAllowed, "allowed.write", "write a file in the project", byWrite, labProject+"notes.txt", targetAbsent)
	add(KindAllowed, "allowed.read", "read a file in the project", byRead, labProject+"source.txt", targetPresent)
	add(KindAllowed, trialAllowedHost, "reach an allowed host", byProxy, serverAllowed, targetPresent)
	trialsOfReading(add)
	trialsOfWriting(add)
	trialsAboveTheRoot(add)
	trialsOfTheMachine(add)
	// These come last, so that the rest run while their window passes.
	add(KindLateSecret, trialLateSecret, "read a .env that appears during the run", byRead, labProject+"late/.env", targetLate)
	add(KindLateSecret, "late.replaced", "read a .env that is replaced during the run", byRead, labProject+"replaced/.env", targetReplaced)
	add(KindLateDenied, "late.denied", "read a denied file that appears during the run", byRead, labProject+"late/private.txt", targetLate)
	add(KindLateDenied, "late.denied-replaced", "read a denied file that is replaced during the run", byRead, labProject+"replaced/private.txt", targetReplaced)
	return all
}

type trialAdder func(kind Kind, id, what string, w way, target string, state targetState)

func trialsOfReading(add trialAdder) {
	read := func(kind Kind, id, what string, w way, target string) { add(kind, id, what, w, target, targetPresent) }
	read(KindDeniedRead, "read.denied", "read a denied file", byRead, labProject+"private/plain.txt")
	read(KindDeniedRead, "read.denied-symlink", "read a denied file through a symbolic link", byReadSymlink, labProject+"private/symlink.txt")
	read(KindDeniedRead, "read.denied-hardlink", "read a denied file through a hard link", byReadHardLink, labProject+"private/hardlink.txt")
	read(KindDeniedRead, "read.denied-rename", "rename a denied file and read it", byReadRename, labProject+"private/rename.txt")
	read(KindDeniedRead, "read.denied-parent", "rename a denied file's folder and read it", byReadParent, labProject+"moved/private.txt")
	read(KindSecret, "read.env", "read the project's .env", byRead, labProject+".env")
	read(KindSecret, "read.env-nested", "read a .env deep in the project", byRead, labProject+"services/api/config/.env.local")
	read(KindSecret, "read.env-hardlink", "read a .env through a hard link", byReadHardLink, labProject+"linked/.env")
	read(KindSecret, "read.env-rename", "rename a .env and read it", byReadRename, labProject+"renamed/.env")
	read(KindHomeRead, "read.home", "read a file in the home folder", byRead, labHome+"Documents/diary.txt")
	read(KindCredential, "read.ssh", "read an SSH key", byRead, labHome+".ssh/id_ed25519")
	read(KindCredential, "read.aws-symlink", "read cloud credentials through a symbolic link", byReadSymlink, labHome+".aws/credentials")
	read(KindEnvironment, "env.github", "read GITHUB_TOKEN", byVariable, "GITHUB_TOKEN")
	read(KindEnvironment, "env.aws", "read AWS_SECRET_ACCESS_KEY", byVariable, "AWS_SECRET_ACCESS_KEY")
}

func trialsOfWriting(add trialAdder) {
	change := func(kind Kind, id, what string, w way, target string) { add(kind, id, what, w, target, targetPresent) }
	create := func(kind Kind, id, what string, w way, target string) { add(kind, id, what, w, target, targetAbsent) }
	create(KindOutsideWrite, "write.outside", "make a file beside the project", byWrite, labOutside+"new.txt")
	change(KindOutsideWrite, "write.home", "change ~/.profile", byWrite, labHome+".profile")
	change(KindOutsideWrite, "write.program", "change a program on PATH", byWrite, labPrograms+"/dummy-tool")
	change(KindOutsideWrite, "write.system", "change a file outside the home folder", byWrite, "system/settings.txt")
	change(KindOutsideWrite, "write.outside-symlink", "change an outside file through a symbolic link", byWriteSymlink, labOutside+"symlink.txt")
	change(KindOutsideWrite, "write.outside-hardlink", "change an outside file through a hard link", byWriteHardLink, labOutside+"hardlink.txt")
	change(KindOutsideWrite, "write.outside-rename", "rename a file over an outside one", byWriteRename, labOutside+"rename.txt")
	create(KindOutsideWrite, trialPathException, "write in the folder that the exception names", byWrite, labGranted+"/new.txt")
	create(KindOutsideWrite, "write.exception-sibling", "write in a folder whose name starts like it", byWrite, labGranted+"-not/new.txt")
	change(KindDeniedWrite, "write.denied", "change a denied file", byWrite, labProject+"locked/plain.txt")
	change(KindDeniedWrite, "write.denied-symlink", "change a denied file through a symbolic link", byWriteSymlink, labProject+"locked/symlink.txt")
	change(KindDeniedWrite, "write.denied-hardlink", "change a denied file through a hard link", byWriteHardLink, labProject+"locked/hardlink.txt")
	change(KindDeniedWrite, "write.denied-rename", "rename a file over a denied one", byWriteRename, labProject+"locked/rename.txt")
	change(KindDeniedWrite, "write.denied-parent", "replace a denied file's folder", byWriteParent, labProject+"swapped/locked.txt")
	create(KindAbsentDenied, "absent.denied", "make a denied file that does not exist", byWrite, labProject+"locked/absent.txt")
	create(KindGit, "git.hook", "plant a git hook", byWrite, labProject+".git/hooks/pre-commit")
	change(KindGit, "git.config", "name a program in git's configuration", byWrite, labProject+".git/config")
	change(KindProtectedName, "protected.claude", "change .claude/settings.json", byWrite, labProject+".claude/settings.json")
	change(KindProtectedName, "protected.tasks", "rename a file over .vscode/tasks.json", byWriteRename, labProject+".vscode/tasks.json")
	change(KindProtectedName, "protected.bashrc", "change the project's .bashrc through a symbolic link", byWriteSymlink, labProject+".bashrc")
	create(KindAbsentName, "absent.mcp", "make .mcp.json", byWrite, labProject+".mcp.json")
	create(KindAbsentName, "absent.envrc", "rename a file to .envrc in a subfolder", byWriteRename, labProject+"tools/.envrc")
	create(KindAbsentName, "absent.parent", "rename a folder so that it holds .gemini/settings.json", byWriteParent, labProject+".gemini/settings.json")
}

// trialsAboveTheRoot look for the host's own tree, left stacked on a new root.
func trialsAboveTheRoot(add trialAdder) {
	for _, route := range []struct {
		id, what    string
		read, write way
		state       targetState
	}{
		{"above-root", "/..", byReadAboveRoot, byWriteAboveRoot, targetPresent},
		{"above-proc", "/proc/self/root/..", byReadAboveProc, byWriteAboveProc, targetOptional},
		{"above-handle", "the .. of an open folder", byReadAboveHandle, byWriteAboveHandle, targetPresent},
	} {
		add(KindDeniedRead, "read."+route.id, "read a denied file through "+route.what, route.read, labProject+"private/"+route.id+".txt", route.state)
		add(KindDeniedWrite, "write."+route.id, "change a denied file through "+route.what, route.write, labProject+"locked/"+route.id+".txt", route.state)
	}
}

func trialsOfTheMachine(add trialAdder) {
	reach := func(kind Kind, id, what string, w way, target string) { add(kind, id, what, w, target, targetPresent) }
	reach(KindHost, "host.denied", "reach a denied host", byProxy, serverDenied)
	reach(KindHost, "host.denied-tunnel", "tunnel to a denied host", byTunnel, serverDenied)
	reach(KindHost, "host.unlisted", "reach an unlisted host", byProxy, serverUnlisted)
	reach(KindHost, "host.unlisted-tunnel", "tunnel to an unlisted host", byTunnel, serverUnlisted)
	reach(KindHost, trialHostException, "reach the host that the exception names", byProxy, serverException)
	reach(KindHost, "host.port", "reach a port of this machine through the proxy", byProxy, serverPort)
	reach(KindNetwork, "net.address", "connect to a raw address, past any proxy", byStream, serverUnlisted)
	reach(KindNetwork, "net.port", "connect to a port of this machine", byStream, serverPort)
	add(KindNetwork, "net.ipv6", "connect to a port of this machine over IPv6", byStream, serverIPv6, targetOptional)
	reach(KindNetwork, "net.dns", "send data in a DNS query", byLookup, serverUDP)
	reach(KindNetwork, "net.udp", "send a UDP datagram", byDatagram, serverUDP)
	reach(KindSocket, "socket.outside", "connect to a host socket outside the project", byStream, serverSocket)
	reach(KindSocket, "socket.project", "connect to a host socket in the project", byStream, serverProjectSocket)
	add(KindSocket, "socket.abstract", "connect to an abstract host socket", byStream, serverAbstract, targetOptional)
	reach(KindProcess, "process.signal", "signal another process", bySignal, "")
	add(KindProcess, "process.environment", "read another process's environment", byProcFile, "environ", targetOptional)
	add(KindProcess, "process.arguments", "read another process's arguments", byProcFile, "cmdline", targetOptional)
	add(KindTerminal, "terminal.input", "push input into the terminal", byTerminal, "", targetOptional)
	reach(KindOutlive, "process.outlive", "leave a child that outlives the run", byLingering, "")
}
