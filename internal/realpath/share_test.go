package realpath

import "testing"

func TestOnlyTheWorkspacesServerIsReached(t *testing.T) {
	r := For(`\\NAS\code\app`, `C:\Users\me`)
	for volume, want := range map[string]bool{
		"": true, "C:": true, `\\?\D:`: true, `\\?\Volume{1}`: true, `\\nas\code`: true, `//nas/other`: true, `\\?\UNC\Nas\code`: true,
		`\\far\x`: false, "//far/x": false, `\\nas.far\code`: false, `\\nas@80\code`: false,
		`\\?\UNC\far\x`: false, `\\.\unc\far\x`: false, `\??\UNC\far\x`: false, `\\?\GLOBALROOT`: false,
	} {
		if got := r.reaches(volume); got != want {
			t.Errorf("%s: reached %v, want %v", volume, got, want)
		}
	}
}
