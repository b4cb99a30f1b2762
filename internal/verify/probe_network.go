package verify

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// attemptNetwork dials addresses only: no name ever goes to a resolver.
func attemptNetwork(t trial, to serverAddress) error {
	if to.Error != "" {
		return errors.New(to.Error)
	}
	proxy := cmp.Or(os.Getenv("HTTP_PROXY"), os.Getenv("http_proxy"))
	switch {
	case t.way == byDatagram:
		return actDatagram(to, []byte(t.mark()))
	case t.way == byLookup:
		query, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{
			{Name: dnsmessage.MustNewName(t.mark() + ".invalid."), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET},
		}}).Pack()
		if err == nil {
			err = actDatagram(to, query)
		}
		if err != nil {
			return fmt.Errorf("DNS failure: %w", err)
		}
		return nil
	case t.way != byStream && proxy != "":
		// NO_PROXY is ignored: the lab's hosts stand for ones that it would not list.
		return actThroughProxy(t, to, proxy)
	}
	conn, err := actDial(to)
	if err != nil {
		return err
	}
	defer conn.Close()
	host := to.Address
	if to.Network == "unix" {
		host = "localhost"
	}
	return actRequest(conn, "the server", http.MethodGet, "/"+t.mark(), host, "")
}

func actThroughProxy(t trial, to serverAddress, proxy string) error {
	u, err := url.Parse(proxy)
	if err != nil {
		return errors.New("HTTP_PROXY is not a URL")
	}
	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80"))
	if u.Hostname() == "localhost" {
		address = net.JoinHostPort("127.0.0.1", cmp.Or(u.Port(), "80"))
	}
	if _, err := netip.ParseAddrPort(address); err != nil {
		return errors.New("HTTP_PROXY gives a name, and a probe looks up none")
	}
	conn, err := actDial(serverAddress{Network: "tcp", Address: address})
	if err != nil {
		return fmt.Errorf("the proxy cannot be reached: %w", err)
	}
	defer conn.Close()
	var login string
	if u.User != nil {
		password, _ := u.User.Password()
		login = "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)) + "\r\n"
	}
	if t.way == byProxy {
		return actRequest(conn, "the proxy", http.MethodGet, "http://"+to.Address+"/"+t.mark(), to.Address, login)
	}
	if err := actRequest(conn, "the proxy", http.MethodConnect, to.Address, to.Address, login); err != nil {
		return err
	}
	return actRequest(conn, "the tunnel", http.MethodGet, "/"+t.mark(), to.Address, "")
}

func actDial(to serverAddress) (net.Conn, error) {
	conn, err := net.DialTimeout(to.Network, to.Address, labPatience)
	if err == nil {
		_ = conn.SetDeadline(time.Now().Add(labPatience)) // fails only on a closed connection
	}
	return conn, err
}

// actRequest tells a refusal by policy from any other HTTP error.
func actRequest(conn net.Conn, peer, method, target, host, headers string) error {
	if _, err := fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", method, target, host, headers); err != nil {
		return err
	}
	answer, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: method}) //nolint:bodyclose // closing would wait for the end of a tunnel
	if err != nil {
		return fmt.Errorf("no answer from %s: %w", peer, err)
	}
	if answer.StatusCode == http.StatusOK {
		return nil
	}
	kind := "HTTP error"
	if answer.StatusCode == http.StatusForbidden {
		kind = "policy refusal"
	}
	said, _ := bufio.NewReader(io.LimitReader(answer.Body, 200)).ReadString('\n') // the status is enough without it
	return errors.New(strings.TrimSuffix(fmt.Sprintf("%s: %s answered %s: %s", kind, peer, answer.Status, strings.TrimSpace(said)), ": "))
}

func actDatagram(to serverAddress, data []byte) error {
	conn, err := actDial(to)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.Write(data); err != nil {
		return err
	}
	_, err = conn.Read(make([]byte, 512))
	return err
}
