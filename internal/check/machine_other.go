//go:build !linux && !darwin

package check

func machineRoom(string) (room tempRoom, known bool) { return room, false }

func machineSocket(string) bool { return false }
