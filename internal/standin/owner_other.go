//go:build !unix

package standin

func private(string) bool { return false }

func readOnly(string) bool { return false }
