package packaging

import "testing"

func TestAppArmorProfile(t *testing.T) {
	for binary, want := range map[string]string{
		"/usr/bin/toerail":         `abi <abi/4.0>, profile toerail "/usr/bin/toerail" flags=(unconfined) { userns, }`,
		"/home/zoë@x/my  bin/tool": `abi <abi/4.0>, profile toerail-local "/home/zoë@x/my  bin/tool" flags=(unconfined) { userns, }`,

		"": "", "toerail": "", "/a/*": "", "/a/@{HOME}": "", `/a"b`: "", "/a'b": "", "/a\nb": "", `/a\b`: "", "/a`b": "", "/a\xff": "",
	} {
		if _, got, ok := AppArmorProfile(binary); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v", binary, got, ok)
		}
	}
}
