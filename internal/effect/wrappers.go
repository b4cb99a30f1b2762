package effect

func wrapperProgram(string) program { return nil }
