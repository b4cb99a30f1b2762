package effect

func dataProgram(string) program { return nil }
