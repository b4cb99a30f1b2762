package sandbox

import "testing"

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"512M": 512 << 20, "512mb": 512 << 20, "4GiB": 4 << 30, "1.5g": 3 << 29, "2 G": 2 << 30, "1T": 1 << 40,
		"65536k": 64 << 20, "33554432": 32 << 20,
		"": 0, "G": 0, "512": 0, "0": 0, "-1G": 0, "1X": 0, "1GG": 0, "NaN": 0, "infG": 0, "1e30": 0, "50%": 0,
	} {
		if got, err := ParseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	f.Add("1.5GiB")
	f.Add("İK")
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := ParseSize(text); err == nil && size < minMemory {
			t.Errorf("%q gave %d", text, size)
		}
	})
}
