package proxy

import (
	"fmt"
	"net/netip"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func query(tb testing.TB, name string, kind dnsmessage.Type) []byte {
	packed, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{
		{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET},
	}}).Pack()
	must(tb, err)
	return packed
}

func TestLookups(t *testing.T) {
	config := allowing(t, "*.a.test db.test:5432 198.18.0.2")
	config.Network.Deny = rules(t, "bad.a.test *:22")
	w := newWorld(t, config, echo)
	for _, c := range []struct {
		name string
		kind dnsmessage.Type
		code dnsmessage.RCode
		want string
	}{
		{"x.a.test.", dnsmessage.TypeA, dnsmessage.RCodeSuccess, "198.18.0.3"},
		{"X.A.test.", dnsmessage.TypeA, dnsmessage.RCodeSuccess, "198.18.0.3"},
		{"db.test.", dnsmessage.TypeA, dnsmessage.RCodeSuccess, "198.18.0.4"},
		{"app.localhost.", dnsmessage.TypeA, dnsmessage.RCodeSuccess, "127.0.0.1"},
		{"x.a.test.", dnsmessage.TypeAAAA, dnsmessage.RCodeSuccess, ""},
		{"x.a.test.", dnsmessage.TypeTXT, dnsmessage.RCodeSuccess, ""},
		{"bad.a.test.", dnsmessage.TypeA, dnsmessage.RCodeNameError, ""},
		{"b.test.", dnsmessage.TypeA, dnsmessage.RCodeNameError, ""},
		{"b.test.", dnsmessage.TypeAAAA, dnsmessage.RCodeNameError, ""},
	} {
		var reply dnsmessage.Message
		must(t, reply.Unpack(w.answer(query(t, c.name, c.kind))))
		var got string
		for _, answer := range reply.Answers {
			got += netip.AddrFrom4(answer.Body.(*dnsmessage.AResource).A).String()
		}
		if reply.RCode != c.code || got != c.want {
			t.Errorf("%+v: got %v %q", c, reply.RCode, got)
		}
	}
	if len(w.resolved) != 0 || len(w.refusals) != 2 {
		t.Errorf("resolved %v, reported %v", w.resolved, w.refusals)
	}
}

func TestNameTableIsBounded(t *testing.T) {
	var table nameTable
	first := table.address("first.test", nil)
	for i := range 70_000 {
		name := fmt.Sprintf("n%d.test", i)
		addr := table.address(name, nil)
		if !Gateway().Contains(addr) || addr == Gateway().Addr() || table.host(addr) != name {
			t.Fatalf("%s was given %s", name, addr)
		}
		if i == maxNames && table.host(first) != first.String() {
			t.Fatalf("a forgotten address leads to %s", table.host(first))
		}
	}
	if len(table.byName) != maxNames || len(table.byAddr) != maxNames {
		t.Errorf("holds %d names and %d addresses", len(table.byName), len(table.byAddr))
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(query(f, "x.a.test.", dnsmessage.TypeA))
	p := New(allowing(f, "*.a.test"))
	f.Fuzz(func(t *testing.T, query []byte) {
		if reply := p.answer(query); reply != nil {
			must(t, new(dnsmessage.Message).Unpack(reply))
		}
	})
}
