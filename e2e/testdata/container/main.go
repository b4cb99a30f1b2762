// Command container is the only file of the image that the Docker tests pull.
// Its arguments are pairs of a verb and an object; it prints a line for each.
package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"
)

func main() {
	for step := range slices.Chunk(os.Args[1:], 2) {
		got, err := do(step[0], step[1])
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			got = "failed"
		}
		fmt.Printf("%s %s: %s\n", step[0], step[1], got)
	}
}

func do(verb, object string) (string, error) {
	switch verb {
	case "read":
		text, err := os.ReadFile(object)
		return strings.TrimSpace(string(text)), err
	case "write":
		return "done", os.WriteFile(object, []byte("from a container"), 0o644)
	case "serve":
		return "", serve(object)
	case "knock": // where a refusal is silent
		_, err := net.DialTimeout("tcp", object, 2*time.Second)
		return "done", err
	}
	conn, err := net.DialTimeout("tcp", object, time.Minute)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(conn, "GET / HTTP/1.0\r\nHost: %s\r\n\r\n", object)
	answer, err := io.ReadAll(conn)
	head, body, _ := strings.Cut(string(answer), "\r\n\r\n")
	if !strings.Contains(head, " 200 ") {
		return "", fmt.Errorf("got %q, %v", answer, err)
	}
	return strings.TrimSpace(body), nil
}

func serve(address string) error {
	listener, err := net.Listen("tcp", address)
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 4096))
			fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\na container\n")
			conn.Close()
		}
	}
	return err
}
