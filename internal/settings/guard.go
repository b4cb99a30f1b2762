package settings

// Guard is what the policy asks of the guard.
type Guard struct{}
