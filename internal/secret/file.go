// Package secret recognises secrets.
package secret

type Kind uint8

const (
	NotSecret Kind = iota
	Maybe
	Secret
)

func FileName(name string) Kind        { return NotSecret }
func HoldsPrivateKey(head []byte) bool { return false }
func Variable(name, value string) bool { return false }
func Setting(key, value string) bool   { return false }
func Stores() []string                 { return nil }
