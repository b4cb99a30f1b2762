package proxy

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"

	"toerail/internal/pattern"
)

// From RFC 1928.
const (
	socksVersion = 5
	socksNoAuth  = 0
	socksConnect = 1

	socksIPv4 = 1
	socksName = 3
	socksIPv6 = 4

	socksSucceeded   = 0
	socksNotAllowed  = 2
	socksUnreachable = 4
	socksUnsupported = 7
)

func socksReply(code byte) string {
	return string([]byte{socksVersion, code, 0, socksIPv4, 0, 0, 0, 0, 0, 0})
}

func (s *session) serveSOCKS(ctx context.Context) error {
	_, _ = s.in.Discard(1)
	methods, err := readCounted(s.in)
	if err != nil {
		return err
	}
	if ok, err := s.greetSOCKS(methods); !ok {
		return err
	}
	t, err := readSOCKSRequest(s.in)
	if err != nil {
		s.sayLast(socksReply(socksUnsupported))
		return nil
	}
	err = s.openAndSay(ctx, s.named(t), socksReply(socksSucceeded))
	if err == nil {
		return s.inspect(s.named(t))
	}
	code := byte(socksUnreachable)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		s.config.Refused(*refusal)
		code = socksNotAllowed
	}
	s.sayLast(socksReply(code))
	return nil
}

// named undoes the lookup of a client that resolved the name by itself.
func (p *Proxy) named(t target) target {
	if addr := t.addr(); addr.IsValid() {
		t.host = p.names.host(addr)
	}
	return t
}

func readSOCKSRequest(in *bufio.Reader) (target, error) {
	head, err := readBytes(in, 4)
	if err != nil || head[0] != socksVersion || head[1] != socksConnect {
		return target{}, errMalformed
	}
	var host []byte
	switch head[3] {
	case socksIPv4:
		host, err = readBytes(in, 4)
	case socksIPv6:
		host, err = readBytes(in, 16)
	case socksName:
		host, err = readCounted(in)
	default:
		err = errMalformed
	}
	if err != nil {
		return target{}, err
	}
	if head[3] != socksName {
		addr, _ := netip.AddrFromSlice(host)
		host = addr.AppendTo(nil)
	}
	port, err := readBytes(in, 2)
	if err != nil || binary.BigEndian.Uint16(port) == 0 {
		return target{}, errMalformed
	}
	name, err := pattern.NormalizeHost(string(host))
	return target{name, binary.BigEndian.Uint16(port)}, err
}

func readBytes(in io.Reader, n int) ([]byte, error) {
	data := make([]byte, n)
	_, err := io.ReadFull(in, data)
	return data, err
}

func readCounted(in *bufio.Reader) ([]byte, error) {
	n, err := in.ReadByte()
	if err != nil {
		return nil, err
	}
	return readBytes(in, int(n))
}
